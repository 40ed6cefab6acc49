// Builds and reads the descriptor of a fixed-size filter.
#include "bloomery/detail/fixed/fixed_descriptor.hpp"

#include <utility>

#include "bloomery/detail/fixed/stored_full_counts.hpp"

namespace bloomery::detail {

descriptor describe_fixed(descriptor type, seed salt, const slice_descriptor& only_slice,
                          std::span<const word> full_count_entries) {
  type.hash_seed = salt;
  type.capacity = only_slice.capacity;
  type.error_rate = only_slice.error_rate;
  if (only_slice.shape.cells != 0) type.slices.push_back(only_slice);
  if (!full_count_entries.empty()) {
    const std::vector<word> entries(full_count_entries.begin(), full_count_entries.end());
    stored_full_counts{{entries}}.describe(type);
  }
  return type;
}

std::vector<word> full_counts_of_fixed(const descriptor& stored) {
  stored_full_counts::check_nothing_follows(stored);
  if (stored.parameters.empty() || stored.slices.empty()) return {};
  return std::move(stored_full_counts::of(stored).slices.front());
}

}  // namespace bloomery::detail

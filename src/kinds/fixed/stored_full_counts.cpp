// Reads and writes the counts of full counters in a descriptor's parameters.
#include "bloomery/detail/fixed/stored_full_counts.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "bloomery/detail/fields.hpp"
#include "bloomery/error.hpp"
#include "bloomery/policy/cell.hpp"

namespace bloomery::detail {
namespace {

/// Begins the counts. A scalable counting filter's other parameters, which are counts of pending
/// erases and notes, cannot begin with these bytes.
constexpr std::array<std::uint32_t, 3> full_counts_marker{~0U, ~0U, ~0U};

}  // namespace

stored_full_counts stored_full_counts::of(const descriptor& stored) {
  stored_full_counts result{std::vector<std::vector<word>>(stored.slices.size())};
  field_reader fields(stored.parameters);
  if (stored.cell_bits == cell::counter::bits &&
      fields.rest().size() >= sizeof full_counts_marker &&
      std::memcmp(fields.rest().data(), full_counts_marker.data(), sizeof full_counts_marker) ==
          0) {
    fields.take_bytes(sizeof full_counts_marker);
    for (std::vector<word>& entries : result.slices) {
      const auto count = fields.take<std::uint32_t>();
      while (entries.size() < count) entries.push_back(fields.take<word>());
    }
    if (std::ranges::all_of(result.slices, std::ranges::empty))
      fail<format_error>("the list of full counters is empty");
  }
  result.rest = fields.rest();
  return result;
}

void stored_full_counts::check_nothing_follows(const descriptor& stored) {
  if (stored.parameters.empty() || of(stored).rest.empty()) return;
  fail<format_error>("a ", kind_name(stored), " filter has no further parameters");
}

descriptor stored_full_counts::removed_from(descriptor stored) {
  const auto rest = static_cast<std::ptrdiff_t>(of(stored).rest.size());
  stored.parameters.erase(stored.parameters.begin(), stored.parameters.end() - rest);
  return stored;
}

void stored_full_counts::describe(descriptor& result) const {
  if (std::ranges::all_of(slices, std::ranges::empty)) return;
  for (const std::uint32_t part : full_counts_marker) append_field(result.parameters, part);
  for (const std::vector<word>& entries : slices) {
    append_field(result.parameters, static_cast<std::uint32_t>(entries.size()));
    for (const word entry : entries) append_field(result.parameters, entry);
  }
}

}  // namespace bloomery::detail

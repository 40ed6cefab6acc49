// Builds a ribbon: sorts the digests by position and drops repeats, solves a layer, and goes on
// with the keys that this layer bumped until none is left. layer.hpp defines the terms.
#include "bloomery/detail/static/ribbon_builder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "bloomery/detail/static/layer.hpp"
#include "solver.hpp"

namespace bloomery::detail {
namespace ribbons {
namespace {

/// Sorts `positions`, whose top `equal_bits` bits are all the same, with a most-significant-digit
/// radix sort. That is four times as fast as `std::sort`. `scratch` must be as long as `positions`.
void radix_sort(std::span<word> positions, word* scratch, unsigned equal_bits) {
  if (positions.size() <= 32 || equal_bits >= word_bits) {
    return std::sort(positions.begin(), positions.end());
  }
  // A list that fits the CPU's cache is split in one pass, into more bins than it has elements. A
  // larger list is split into 1,024 bins first.
  constexpr std::size_t max_size_in_cache = 1 << 16;
  const auto digit_bits = positions.size() < max_size_in_cache
                              ? static_cast<unsigned>(std::bit_width(positions.size()))
                              : 10;
  const auto bin_of = [=](word position) {
    return position << equal_bits >> (word_bits - digit_bits);
  };
  // The size of each bin, then its start, and after the scatter its end.
  std::vector<std::size_t> offsets(std::size_t{1} << digit_bits);
  for (const word position : positions) ++offsets[bin_of(position)];
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), std::size_t{0});
  for (const word position : positions) scratch[offsets[bin_of(position)]++] = position;
  std::copy_n(scratch, positions.size(), positions.begin());

  std::size_t first = 0;
  for (const std::size_t end : offsets) {
    if (end - first > 1) {
      radix_sort(positions.subspan(first, end - first), scratch, equal_bits + digit_bits);
    }
    first = end;
  }
}

void sort_and_deduplicate(position_list& positions) {
  radix_sort(positions, position_list(positions.size()).data(), 0);
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
}

/// Guesses from a sample of 4 sqrt(n) of the n positions whether deduplicating is worth its time.
/// If half of the positions are repeats, the sample is expected to have eight repeats (birthday
/// paradox).
bool has_many_repeats(const position_list& positions) {
  const auto stride =
      static_cast<std::size_t>(std::sqrt(static_cast<double>(positions.size())) / 4) + 1;
  position_list sample;
  for (std::size_t i = 0; i + stride <= positions.size(); i += stride) {
    sample.push_back(positions[i + mix(i, {}).value % stride]);
  }
  const std::size_t sample_size = sample.size();
  sort_and_deduplicate(sample);
  return sample_size - sample.size() > 2;
}

/// Solves a layer for `positions`, appends it to `bytes`, and returns the positions that it bumps.
/// A small layer that bumps keys is retried with up to five more groups, since those take less
/// memory than another layer.
std::vector<word> append_layer(const position_list& positions, unsigned slot_bits,
                               std::vector<std::byte>& bytes) {
  const std::size_t layer_start = bytes.size();
  const std::uint64_t planned_groups = groups_for_keys(positions.size());
  const std::uint64_t max_groups =
      planned_groups <= 2 * groups_per_bucket ? planned_groups + 5 : planned_groups;
  for (std::uint64_t groups = planned_groups;; ++groups) {
    bytes.resize(layer_start + layer_bytes(groups, slot_bits));
    std::vector<word> bumped = solve_layer(positions, groups, slot_bits, &bytes[layer_start]);
    if (bumped.empty() || groups == max_groups) return bumped;
    bytes.resize(layer_start);
  }
}

}  // namespace
}  // namespace ribbons

ribbon_builder::ribbon_builder(double error_rate, std::size_t expected_keys)
    : error_rate_(error_rate) {
  static_cast<void>(static_settings::plan(1, error_rate));  // Refuses a bad rate before any key.
  positions_.reserve(expected_keys);
}

void ribbon_builder::add(std::span<const digest> digests) {
  if (const std::size_t capacity = positions_.capacity();
      positions_.size() + digests.size() > capacity) {
    if (ribbons::has_many_repeats(positions_)) ribbons::sort_and_deduplicate(positions_);
    // Unless deduplicating freed half of the list, the list grows by a quarter. The old list and
    // the new one then take 18 bytes a key together.
    if (positions_.size() + digests.size() > capacity / 2) {
      positions_.reserve(capacity + capacity / 4 + digests.size());
    }
  }
  for (const digest hashed : digests) positions_.push_back(ribbons::position_of(hashed));
}

ribbon_builder::solution ribbon_builder::solve() {
  using namespace ribbons;
  sort_and_deduplicate(positions_);
  solution result{static_settings::plan(positions_.size(), error_rate_), {}};
  position_list rehashed;
  const position_list* unplaced = &positions_;
  // Each layer rehashes its keys, so no set of digests is bumped forever.
  for (std::uint64_t next_layer = 1; !unplaced->empty(); ++next_layer) {
    const std::vector<word> bumped =
        append_layer(*unplaced, result.settings.slot_bits, result.bytes);
    rehashed.clear();
    for (const word position : bumped) {
      rehashed.push_back(position_of(rehash_for_layer(next_layer, digest_at(position))));
    }
    sort_and_deduplicate(rehashed);
    unplaced = &rehashed;
  }
  result.settings.size_bytes = result.bytes.size();
  return result;
}

}  // namespace bloomery::detail

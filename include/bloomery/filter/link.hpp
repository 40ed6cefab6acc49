// A slice as a member of a chain, and the questions that are asked of several at once.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/core/descriptor.hpp"
#include "bloomery/filter/slice.hpp"
#include "bloomery/kernel/table.hpp"

namespace bloomery::detail {

template <class Slice>
struct link {
  using access = typename Slice::access_type;

  Slice cells;
  std::uint64_t capacity;
  double error_rate;
  /// See `slice_descriptor::load`. Writers contend for it, so it has a cache line to itself.
  alignas(access::concurrent ? cache_line_bytes : sizeof(word)) word load;

  /// The load is read after the cells, so that it covers every key in them.
  template <class Other>
  [[nodiscard]] static link copy_of(const link<Other>& other) {
    return {Slice(other.cells), other.capacity, other.error_rate,
            Other::access_type::load(other.load)};
  }

  [[nodiscard]] slice_descriptor describe() const {
    return {cells.shape(), capacity, error_rate, access::load(load)};
  }
};

/// Newest first: that is where most of the keys are.
template <class Slice>
[[nodiscard]] bool any_contains(std::span<const link<Slice>> links, digest hashed) {
  return std::any_of(links.rbegin(), links.rend(),
                     [hashed](const link<Slice>& each) { return each.cells.contains(hashed); });
}

/// The digests of a chunk that no slice has matched so far, and where each stood in the chunk.
class unmatched {
 public:
  explicit unmatched(std::span<const digest> chunk);

  template <class Slice>
  void drop_matches(std::span<const link<Slice>> links) {
    std::array<bool, kernel::chunk_size> matches;
    for (auto each = links.rbegin(); each != links.rend() && count_ != 0; ++each) {
      each->cells.contains(digests(), matches.data());
      drop(matches.data());
    }
  }

  /// Drops, or keeps only, the digests whose element of `flags` is set.
  void drop(const bool* flags) { compact(flags, false); }
  void keep(const bool* flags) { compact(flags, true); }

  /// Answers `value` for the digests that are left and its opposite for the rest of the chunk,
  /// unless `answers` is null.
  void answer(bool value, bool* answers) const;

  [[nodiscard]] std::span<const digest> digests() const { return {digests_.data(), count_}; }
  [[nodiscard]] std::size_t position(std::size_t index) const { return positions_[index]; }

 private:
  void compact(const bool* flags, bool wanted);

  alignas(cache_line_bytes) std::array<digest, kernel::chunk_size> digests_;
  std::array<word, kernel::chunk_size> positions_;
  std::size_t chunk_size_;
  std::size_t count_;
};

/// A slice's words, whatever its storage and access.
struct slice_cells {
  geometry shape;
  std::span<const word> words;
};

/// The distinct keys in some slices. Those of one geometry are judged together, so that a key in
/// several of them counts once.
template <cell_policy Cell, access_policy Access>
[[nodiscard]] double distinct_keys(std::vector<slice_cells> slices) {
  double total = 0;
  for (auto first = slices.begin(); first != slices.end();) {
    const geometry shape = first->shape;
    const auto last = std::partition(first, slices.end(),
                                     [&](const slice_cells& each) { return each.shape == shape; });
    const auto occupied = [](std::span<const slice_cells> group) {
      const std::span<const word> front = group.front().words;
      if constexpr (!Access::concurrent) {
        if (group.size() <= 2)
          return kernel::sweep<Cell>().count_occupied(front, group.back().words);
      }
      std::uint64_t count = 0;
      for (std::size_t at = 0; at < front.size(); ++at) {
        word any = 0;
        for (const slice_cells& each : group) any |= Access::load(each.words[at]);
        count += static_cast<unsigned>(std::popcount(Cell::occupied(any)));
      }
      return count;
    };
    // Laid over each other, many slices leave too few clear cells to judge by.
    constexpr std::uint64_t enough_clear_cells = 16;
    const std::uint64_t together = occupied({first, last});
    if (together + enough_clear_cells <= shape.cells) {
      total += keys_for_occupancy(shape, together);
      first = last;
    }
    for (; first != last; ++first) total += keys_for_occupancy(shape, occupied({first, first + 1}));
  }
  return total;
}

}  // namespace bloomery::detail

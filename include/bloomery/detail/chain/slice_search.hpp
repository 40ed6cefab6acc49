// Lookups across the slices of a chain, for one digest and for a chunk of digests. Both probe the
// newest slice first, since a growing chain has most of its keys there.
#pragma once

#include <array>
#include <cstddef>
#include <ranges>
#include <span>

#include "bloomery/detail/chain/sized_slice.hpp"
#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::detail {

/// Returns one plus the index of the newest slice that matches `hashed`, or zero if none does.
template <std::ranges::bidirectional_range Slices>
[[nodiscard, gnu::always_inline]] inline std::size_t newest_match(Slices slices, digest hashed) {
  using slice_type = decltype(slices.back().cells);
  std::size_t count = slices.size();
  if constexpr (linkable_slice<slice_type>) {
    // A single slice is probed directly. Several are searched in one call of the kernel.
    if (count <= 1) return count == 1 && slices.back().cells.contains(hashed) ? 1 : 0;
    const auto& calls =
        kernel::entry_points<kernel::blocked_calls<typename slice_type::cell_type>>();
    return calls.newest_match(&slices.back().link, count, sizeof slices.back(), hashed);
  } else {
    while (count != 0 && !slices[count - 1].cells.contains(hashed)) --count;
    return count;
  }
}

template <std::ranges::bidirectional_range Slices>
[[nodiscard]] bool any_contains(Slices slices, digest hashed) {
  return newest_match(slices, hashed) != 0;
}

/// A subset of the digests of a chunk, each with its position in the chunk. It starts as the whole
/// chunk and shrinks as slices match, so that each slice is probed only for the digests left.
class digest_selection {
 public:
  explicit digest_selection(std::span<const digest> chunk);

  /// Removes every digest that one of `slices` matches.
  template <std::ranges::bidirectional_range Slices>
  void remove_matches(Slices slices) {
    std::array<bool, kernel::chunk_size> matches;
    for (auto slice = slices.rbegin(); slice != slices.rend() && count_ != 0; ++slice) {
      slice->cells.contains(digests(), matches.data());
      keep_where(matches.data(), false);
    }
  }

  /// Keeps `digests()[i]` only if `flags[i] == value`.
  void keep_where(const bool* flags, bool value);

  /// Writes an answer for each digest of the whole chunk: `value` for those still selected, and
  /// `!value` for those removed. Does nothing if `answers` is null.
  void write_answers(bool value, bool* answers) const;

  /// Returns the selected digests, in the order of the chunk.
  [[nodiscard]] std::span<const digest> digests() const { return {digests_.data(), count_}; }
  /// Returns the position of `digests()[index]` in the chunk.
  [[nodiscard]] std::size_t position(std::size_t index) const { return positions_[index]; }

 private:
  alignas(cache_line_bytes) std::array<digest, kernel::chunk_size> digests_;
  std::array<word, kernel::chunk_size> positions_;
  std::size_t chunk_size_;
  std::size_t count_;
};

/// Sets `answers[i]` to false if one of `slices` matches `digests[i]`. Does nothing if `answers` is
/// null. An insert uses this to report a key as not new when an older generation holds it.
template <class Slice>
void clear_answers_of_matches(std::span<const sized_slice<Slice>> slices,
                              std::span<const digest> digests, bool* answers) {
  if (answers == nullptr) return;
  digest_selection new_digests(digests);
  new_digests.keep_where(answers, true);
  new_digests.remove_matches(slices);
  new_digests.write_answers(true, answers);
}

}  // namespace bloomery::detail

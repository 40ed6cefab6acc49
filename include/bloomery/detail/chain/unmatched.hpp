// Asking one slice after another about a digest, or a chunk of them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <ranges>
#include <span>

#include "bloomery/detail/chain/slice_list.hpp"
#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::detail {

/// The number of slices up to and including the newest that matches, or zero if none does. The
/// newest are asked first, since they hold most of the keys.
template <std::ranges::bidirectional_range Slices>
[[nodiscard, gnu::always_inline]] inline std::size_t newest_match(Slices all, digest hashed) {
  using slice_type = decltype(all.back().cells);
  std::size_t count = all.size();
  if constexpr (linkable_slice<slice_type>) {
    if (count <= 1) return count == 1 && all.back().cells.contains(hashed) ? 1 : 0;
    const auto& calls = kernel::single<kernel::blocked_calls<typename slice_type::cell_type>>();
    return calls.newest_match(&all.back().link, count, sizeof all.back(), hashed);
  } else {
    while (count != 0 && !all[count - 1].cells.contains(hashed)) --count;
    return count;
  }
}

template <std::ranges::bidirectional_range Slices>
[[nodiscard]] bool any_contains(Slices all, digest hashed) {
  return newest_match(all, hashed) != 0;
}

/// Sets `bit` in each of `sets` whose flag is set.
void add_where(std::span<word> sets, std::span<const bool> flags, word bit) noexcept;

/// The digests of a chunk that no slice has matched so far, and where each stood in the chunk.
class unmatched {
 public:
  explicit unmatched(std::span<const digest> chunk);

  template <std::ranges::bidirectional_range Slices>
  void drop_matches(Slices all) {
    std::array<bool, kernel::chunk_size> matches;
    for (auto each = all.rbegin(); each != all.rend() && count_ != 0; ++each) {
      each->cells.contains(digests(), matches.data());
      keep_where(matches.data(), false);
    }
  }

  /// Keeps only the digests whose element of `flags` is `wanted`.
  void keep_where(const bool* flags, bool wanted);

  /// Answers `value` for the digests that are left and its opposite for the rest of the chunk,
  /// unless `answers` is null.
  void answer(bool value, bool* answers) const;

  [[nodiscard]] std::span<const digest> digests() const { return {digests_.data(), count_}; }
  [[nodiscard]] std::size_t position(std::size_t index) const { return positions_[index]; }

 private:
  alignas(cache_line_bytes) std::array<digest, kernel::chunk_size> digests_;
  std::array<word, kernel::chunk_size> positions_;
  std::size_t chunk_size_;
  std::size_t count_;
};

/// Clears the answer of each digest that one of the slices matches, unless `answers` is null.
template <class Slice>
void clear_where_found(std::span<const sized_slice<Slice>> all, std::span<const digest> digests,
                       bool* answers) {
  if (answers == nullptr) return;
  unmatched fresh(digests);
  fresh.keep_where(answers, true);
  fresh.drop_matches(all);
  fresh.answer(true, answers);
}

}  // namespace bloomery::detail

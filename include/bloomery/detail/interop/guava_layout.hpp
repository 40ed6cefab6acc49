// Guava's layout policy, which gives a key's bit positions by double hashing over a 128-bit digest,
// and the accelerator through which a slice probes that layout.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>

#include "bloomery/detail/interop/guava_hasher.hpp"
#include "bloomery/detail/kernel/accelerator.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/interop/guava_strategy.hpp"
#include "bloomery/mix.hpp"

namespace bloomery {
namespace detail::interop {

class guava_layout {
 public:
  using digest_type = guava_digest;
  static constexpr std::string_view name = "guava";

  guava_layout() = default;
  /// `shape` must come from `fit`. Throws `std::invalid_argument` for an unknown strategy.
  explicit guava_layout(const geometry& shape,
                        guava_strategy strategy = guava_strategy::murmur128_mitz_64);

  /// Rounds the cells up to whole 64-bit words. Throws `std::length_error` for 2^31 words or more,
  /// and `std::invalid_argument` for an invalid geometry or more than 255 probes.
  [[nodiscard]] static geometry fit(geometry shape, unsigned cell_bits = 1);
  /// Returns the geometry that `BloomFilter.create` chooses. As in Guava, a small filter does not
  /// reach a very low false-positive rate.
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double rate, unsigned cell_bits = 1);
  /// Returns the textbook false-positive rate, (fraction of bits set)^probes, so that a filter's
  /// estimate equals Guava's `expectedFpp`.
  [[nodiscard]] static double error_rate(const geometry& shape, double keys);

  [[nodiscard]] std::uint32_t probes() const noexcept { return probes_; }
  [[nodiscard]] guava_strategy strategy() const noexcept { return strategy_; }

  /// Throws `std::invalid_argument`, naming both strategies, if they differ.
  void check_same_strategy(const guava_layout& other) const;

  /// Returns the cell of the digest's probe number `index`, counted from 0. Both strategies take
  /// `hash1 + i * hash2`, make it non-negative as a Java integer, and reduce it modulo the cells.
  [[nodiscard]] std::uint64_t cell_of(guava_digest hashed, std::uint32_t index) const noexcept {
    if (strategy_ == guava_strategy::murmur128_mitz_64) [[likely]] {
      return modulo_cells((hashed.low + index * hashed.high) & (~std::uint64_t{0} >> 1));
    }
    // The older strategy splits the low half into its two hashes, and counts i from 1.
    const auto combined = static_cast<std::int32_t>(hashed.low + (index + 1) * (hashed.low >> 32));
    return modulo_cells(static_cast<std::uint32_t>(combined < 0 ? ~combined : combined));
  }

  /// Calls `visit` with each of the digest's cells until it returns false. Returns whether every
  /// call returned true.
  template <std::predicate<std::uint64_t> Visit>
  [[gnu::always_inline]] bool probe(guava_digest hashed, Visit visit) const {
    // A local copy stays in registers while `visit` writes to memory.
    const guava_layout copy = *this;
    for (std::uint32_t index = 0; index < copy.probes_; ++index) {
      if (!visit(copy.cell_of(hashed, index))) return false;
    }
    return true;
  }

  friend bool operator==(const guava_layout&, const guava_layout&) = default;

 private:
  /// Returns `value % cells_` for a value below 2^63, exactly and without a division (Granlund and
  /// Montgomery, "Division by invariant integers using multiplication", theorem 4.2).
  [[nodiscard]] std::uint64_t modulo_cells(std::uint64_t value) const noexcept {
    return value - (detail::scale(value, reciprocal_) >> shift_) * cells_;
  }

  std::uint64_t cells_ = 0;
  std::uint64_t reciprocal_ = 0;  ///< 2^(64 + shift_) / cells_, rounded up.
  std::uint32_t shift_ = 0;       ///< The largest n for which 2^n < cells_.
  std::uint32_t probes_ = 0;
  guava_strategy strategy_ = guava_strategy::murmur128_mitz_64;
};

/// Looks up or inserts one chunk of at most 1,024 digests. The code is scalar, and so the same on
/// every CPU.
struct guava_batches {
  /// Sets `answers[i]` to whether `digests[i]` tests present.
  static void contains(const guava_layout& layout, std::span<const word> words,
                       std::span<const guava_digest> digests, bool* answers);
  /// Sets `answers[i]` to whether `digests[i]` was new, unless `answers` is null.
  static void insert(const guava_layout& layout, std::span<word> words,
                     std::span<const guava_digest> digests, bool* answers);
};

/// Sets a cell's bit. Returns the mask of that bit if it was clear, or zero if it was set already.
[[gnu::always_inline]] inline word set_cell(word* words, std::uint64_t cell) noexcept {
  const word before = words[cell / word_bits];
  const word after = before | word{1} << cell % word_bits;
  words[cell / word_bits] = after;
  return before ^ after;
}

}  // namespace detail::interop

/// What a slice calls for Guava's layout, in place of its reference loops.
template <>
struct kernel::accelerator<detail::interop::guava_layout, cell::bit> {
  using layout_type = detail::interop::guava_layout;
  using digest_type = layout_type::digest_type;

  static detail::interop::guava_batches batch() noexcept { return {}; }

  /// Returns whether all of the digest's bits are set. The first three are tested without a branch:
  /// half of a full filter's bits are set, so a branch on each would often be mispredicted.
  [[gnu::always_inline]] static bool contains(const layout_type& layout, const word* words,
                                              digest_type hashed) noexcept {
    constexpr unsigned probes_before_branch = 3;
    word all_set = 1;
    layout.probe(hashed, [&all_set, words, tested = 0U](std::uint64_t cell) mutable {
      all_set &= words[cell / word_bits] >> cell % word_bits;
      return ++tested < probes_before_branch || all_set != 0;
    });
    return all_set != 0;
  }

  /// Sets the digest's bits, and returns whether any was clear. Inlined, so that a caller who
  /// ignores the result does not pay for it.
  [[gnu::always_inline]] static bool insert(const layout_type& layout, word* words,
                                            digest_type hashed) noexcept {
    word changed = 0;
    layout.probe(hashed, [&changed, words](std::uint64_t cell) {
      changed |= detail::interop::set_cell(words, cell);
      return true;
    });
    return changed != 0;
  }
};

}  // namespace bloomery

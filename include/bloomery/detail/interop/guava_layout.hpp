// Guava's layout: double hashing over a 128-bit digest, and its own sizing.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>

#include "bloomery/detail/kernel/accelerator.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/mix.hpp"

namespace bloomery {

/// Guava's `BloomFilterStrategies`, by the number that a stream stores. Guava creates only the
/// second, and still reads the first.
enum class guava_strategy : std::uint8_t { murmur128_mitz_32 = 0, murmur128_mitz_64 = 1 };

namespace detail::interop {

/// The two halves of a key's MurmurHash3 x64_128.
struct guava_digest {
  std::uint64_t low;
  std::uint64_t high;
  friend constexpr bool operator==(guava_digest, guava_digest) = default;
};

class guava_layout {
 public:
  using digest_type = guava_digest;
  static constexpr std::string_view name = "guava";

  guava_layout() = default;
  explicit guava_layout(const geometry& shape,
                        guava_strategy strategy = guava_strategy::murmur128_mitz_64);

  /// Whole words, fewer than 2^31 of them, and at most 255 probes.
  [[nodiscard]] static geometry fit(geometry shape, unsigned cell_bits = 1);
  /// What `BloomFilter.create` chooses. A small filter misses a small rate.
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double rate, unsigned cell_bits = 1);
  /// The textbook formula, so that a filter's estimate is Guava's `expectedFpp`.
  [[nodiscard]] static double error_rate(const geometry& shape, double keys);

  [[nodiscard]] std::uint32_t probes() const noexcept { return probes_; }
  [[nodiscard]] guava_strategy strategy() const noexcept { return strategy_; }

  /// Throws `std::invalid_argument`, naming both, if the strategies differ.
  void check_same_strategy(const guava_layout& other) const;

  /// The cell of a digest's probe number `round`, from 0.
  [[nodiscard]] std::uint64_t cell_of(guava_digest hashed, std::uint32_t round) const noexcept {
    if (strategy_ == guava_strategy::murmur128_mitz_64) [[likely]] {
      return remainder((hashed.low + round * hashed.high) & (~std::uint64_t{0} >> 1));
    }
    const auto sum = static_cast<std::int32_t>(hashed.low + (round + 1) * (hashed.low >> 32));
    return remainder(static_cast<std::uint32_t>(sum < 0 ? ~sum : sum));
  }

  template <std::predicate<std::uint64_t> Visit>
  [[gnu::always_inline]] bool probe(guava_digest hashed, Visit visit) const {
    // A copy stays in registers while `visit` writes to memory.
    const guava_layout probing = *this;
    for (std::uint32_t round = 0; round < probing.probes_; ++round) {
      if (!visit(probing.cell_of(hashed, round))) return false;
    }
    return true;
  }

  friend bool operator==(const guava_layout&, const guava_layout&) = default;

 private:
  /// `value % cells_` for a value below 2^63, exactly and without a division (Granlund and
  /// Montgomery, "Division by invariant integers using multiplication", theorem 4.2).
  [[nodiscard]] std::uint64_t remainder(std::uint64_t value) const noexcept {
    return value - (detail::scale(value, reciprocal_) >> shift_) * cells_;
  }

  std::uint64_t cells_ = 0;
  std::uint64_t reciprocal_ = 0;
  std::uint32_t shift_ = 0;
  std::uint32_t probes_ = 0;
  guava_strategy strategy_ = guava_strategy::murmur128_mitz_64;
};

/// Scalar code, the same under every kernel.
struct guava_batches {
  static void contains(const guava_layout& probing, std::span<const word> words,
                       std::span<const guava_digest> digests, bool* answers);
  static void insert(const guava_layout& probing, std::span<word> words,
                     std::span<const guava_digest> digests, bool* answers);
};

/// Sets a cell, and returns zero if it was set already.
[[gnu::always_inline]] inline word set_cell(word* words, std::uint64_t cell) noexcept {
  const word before = words[cell / word_bits];
  const word after = before | word{1} << cell % word_bits;
  words[cell / word_bits] = after;
  return before ^ after;
}

}  // namespace detail::interop

template <>
struct kernel::accelerator<detail::interop::guava_layout, cell::bit> {
  using layout_type = detail::interop::guava_layout;
  using digest_type = layout_type::digest_type;

  static detail::interop::guava_batches batch() noexcept { return {}; }

  /// Half of the cells are set, so a branch on each of the first ones would be a toss of a coin.
  [[gnu::always_inline]] static bool contains(const layout_type& probing, const word* words,
                                              digest_type hashed) noexcept {
    constexpr unsigned before_branch = 3;
    word all = 1;
    probing.probe(hashed, [&all, words, seen = 0U](std::uint64_t cell) mutable {
      all &= words[cell / word_bits] >> cell % word_bits;
      return ++seen < before_branch || all != 0;
    });
    return all != 0;
  }

  /// Inlined, so that a caller who ignores the answer does not pay for it.
  [[gnu::always_inline]] static bool insert(const layout_type& probing, word* words,
                                            digest_type hashed) noexcept {
    word changed = 0;
    probing.probe(hashed, [&changed, words](std::uint64_t cell) {
      changed |= detail::interop::set_cell(words, cell);
      return true;
    });
    return changed != 0;
  }
};

}  // namespace bloomery

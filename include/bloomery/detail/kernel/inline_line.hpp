// The probe of one cache line of bits that a single-key call inlines. It is the same code whatever
// -march says: NEON on Arm, and on x86 assembly for AVX2 that runs only behind `inline_blocks`.
#pragma once

#include <cstdint>
#include <utility>

#include "bloomery/detail/kernel/assembly.hpp"
#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/detail/kernel/line_neon.hpp"

namespace bloomery::kernel {

/// The number of a slice's blocks if `inline_line` suits both them and the CPU, and else zero. One
/// that was moved from is zero too, so a single test also stands for that of an unallocated slice.
class inline_blocks {
 public:
  inline_blocks() = default;
  explicit inline_blocks(const layout::blocked& probing) noexcept {
    const bool has_vectors = cpu_at_hand.load(std::memory_order_relaxed) != cpu::portable;
    if (has_vectors && probing.only_block_lane_cells == word_bits) count_ = probing.blocks;
  }
  inline_blocks(const inline_blocks&) = default;
  inline_blocks(inline_blocks&& other) noexcept : count_(std::exchange(other.count_, 0)) {}
  inline_blocks& operator=(const inline_blocks&) = default;
  inline_blocks& operator=(inline_blocks&& other) noexcept {
    count_ = other.count_;
    other.count_ = 0;  // Also in a move to itself, which may cost a storage its words.
    return *this;
  }
  ~inline_blocks() = default;

  explicit operator bool() const noexcept { return count_ != 0; }

  [[nodiscard]] std::uint64_t first_word(digest hashed) const noexcept {
    return detail::scale(hashed.value, count_) * layout::blocked::lanes;
  }

 private:
  std::uint32_t count_ = 0;
};

/// As `vector_line`, through the table of the CPU at hand.
template <cell_policy Cell>
struct called_line {
  static constexpr word pattern_bits = ~word{0};

  static bool test(const word* block, word pattern) noexcept {
    return single<blocked_calls<Cell>>().test_line(block, pattern);
  }
  static bool raise(word* block, word pattern) noexcept {
    return single<blocked_calls<Cell>>().raise_line(block, pattern);
  }
  static bool raise(word* block, word pattern, spill to) noexcept {
    return single<blocked_calls<Cell>>().raise_line(block, pattern, to.words, to.table);
  }
};

#ifdef __x86_64__

/// As `vector_line`. The shifts go through memory, which was quicker than a broadcast and shuffles.
/// Each statement reads the block, which may not exist, so none can move ahead of the test.
struct inline_line {
  static constexpr word pattern_bits = 0x3f3f3f3f3f3f3f3f;

  [[gnu::always_inline]] static bool test(const word* block, word pattern) noexcept {
    return all_set<true>(block, reinterpret_cast<const half_word*>(&pattern));
  }

  /// The test is a statement of its own, which the compiler drops if the answer is not used.
  [[gnu::always_inline]] static bool raise(word* block, word pattern) noexcept {
    static constexpr word top = word{1} << 63;
    auto* const halves = reinterpret_cast<half*>(block);
    const auto* const shifts = reinterpret_cast<const half_word*>(&pattern);
    const bool present = all_set<false>(block, shifts);
    scratch a, b, c, d;
    // clang-format off
    asm inline(
        BLOOMERY_MOVE("vpmovzxbq", "t[a]", "[low_shifts]")
        BLOOMERY_MOVE("vpmovzxbq", "t[b]", "[high_shifts]")
        BLOOMERY_MOVE("vpbroadcastq", "t[c]", "[top]")
        BLOOMERY_APPLY("vpsrlvq", "t[a]", "t[c]", "t[a]")
        BLOOMERY_APPLY("vpsrlvq", "t[b]", "t[c]", "t[b]")
        BLOOMERY_APPLY("vpor", "t[a]", "t[a]", "[low]")
        BLOOMERY_APPLY("vpor", "t[b]", "t[b]", "[high]")
        BLOOMERY_MOVE("vmovdqu", "[low]", "t[a]")
        BLOOMERY_MOVE("vmovdqu", "[high]", "t[b]")
        "vzeroupper"
        : BLOOMERY_SCRATCH, [low] "+m"(halves[0]), [high] "+m"(halves[1])
        : [top] "m"(top), [low_shifts] "m"(shifts[0]), [high_shifts] "m"(shifts[1])
        : BLOOMERY_OTHER_VECTORS);
    // clang-format on
    return present;
  }

 private:
  using scratch [[gnu::vector_size(16)]] = word;
  using half [[gnu::vector_size(32), gnu::aligned(8)]] = word;

  /// Only the `Last` statement of a probe needs `vzeroupper`.
  template <bool Last>
  [[gnu::always_inline]] static bool all_set(const word* block, const half_word* shifts) noexcept {
    const auto* const halves = reinterpret_cast<const half*>(block);
    scratch a, b, c, d;
    unsigned signs = 0;
    // clang-format off
    asm inline(
        BLOOMERY_MOVE("vpmovzxbq", "t[a]", "[low_shifts]")
        BLOOMERY_MOVE("vpmovzxbq", "t[b]", "[high_shifts]")
        BLOOMERY_MOVE("vmovdqu", "t[c]", "[low]")
        BLOOMERY_MOVE("vmovdqu", "t[d]", "[high]")
        BLOOMERY_APPLY("vpsllvq", "t[a]", "t[c]", "t[a]")
        BLOOMERY_APPLY("vpsllvq", "t[b]", "t[d]", "t[b]")
        BLOOMERY_APPLY("vpand", "t[a]", "t[a]", "t[b]")
        BLOOMERY_MOVE("vmovmskpd", "[signs]", "t[a]")
        ".if %c[last]\n\tvzeroupper\n\t.endif"
        : BLOOMERY_SCRATCH, [signs] "=r"(signs)
        : [low] "m"(halves[0]), [high] "m"(halves[1]), [low_shifts] "m"(shifts[0]),
          [high_shifts] "m"(shifts[1]), [last] "n"(int{Last})
        : BLOOMERY_OTHER_VECTORS);
    // clang-format on
    return signs == 0b1111;
  }
};

#elif defined(__aarch64__)
using inline_line = neon::line<cell::bit>;
#else
using inline_line = called_line<cell::bit>;
#endif

}  // namespace bloomery::kernel

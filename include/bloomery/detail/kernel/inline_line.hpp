// The probe of one cache line of blocked bits that a single-key call inlines. It is the same code
// whatever -march says: NEON on Arm, and on x86 AVX2 assembly that may run only if
// `can_inline_probe` allows. Each struct here has `pattern_bits`, `test` and `raise`, which
// src/kernel/loops/line.hpp describes.
#pragma once

#include <atomic>

#include "bloomery/detail/kernel/assembly.hpp"
#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/detail/kernel/line_neon.hpp"

namespace bloomery::kernel {

/// Returns whether `inline_line` suits a slice of bits: the active kernel has vectors, and each key
/// has one block, which fills a cache line.
[[nodiscard]] inline bool can_inline_probe(const layout::blocked& probing) noexcept {
  const bool has_vectors = active_cpu.load(std::memory_order_relaxed) != cpu::portable;
  return has_vectors && probing.only_block_lane_cells == word_bits;
}

/// Probes a line by a call to the active CPU's entry point, where the probe cannot be inlined.
template <cell_policy Cell>
struct called_line {
  static constexpr word pattern_bits = ~word{0};

  static bool test(const word* block, word pattern) noexcept {
    return entry_points<blocked_calls<Cell>>().test_line(block, pattern);
  }
  static bool raise(word* block, word pattern) noexcept {
    return entry_points<blocked_calls<Cell>>().raise_line(block, pattern);
  }
  static bool raise(word* block, word pattern, counter_sink sink) noexcept {
    return entry_points<blocked_calls<Cell>>().raise_line(block, pattern, sink.words, sink.counts);
  }
};

#ifdef __x86_64__

/// Each byte of a pattern is the shift that takes a lane's bit to its sign. The shifts go through
/// memory, which was faster than a broadcast and shuffles. No asm statement needs `volatile`: each
/// reads the block, whose address may be invalid off the fast path, so the compiler cannot move it
/// ahead of the caller's test for that path.
struct inline_line {
  static constexpr word pattern_bits = 0x3f3f3f3f3f3f3f3f;

  [[gnu::always_inline]] static bool test(const word* block, word pattern) noexcept {
    return all_set<true>(block, reinterpret_cast<const half_word*>(&pattern));
  }

  /// Sets the pattern's bits, and returns whether all were set before. The test is an asm statement
  /// of its own, which the compiler drops if the result is not used.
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

  /// Returns whether all of the pattern's bits are set. Only the `Last` asm statement of a probe
  /// needs `vzeroupper`.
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

// The sum of a key's slots in a static filter, eight bits at a time, on the CPU's vectors.
#pragma once

#ifdef __aarch64__
#include <arm_neon.h>
#endif

#include <cstddef>
#include <cstdint>

#include "bloomery/detail/kernel/assembly.hpp"
#include "bloomery/digest.hpp"

namespace bloomery::kernel {

inline constexpr unsigned vector_columns = 8;

/// `first` and `second` each have eight columns of 32 bits, at any alignment. Bit i of the result
/// is the parity of the bits that `chosen` names in column i of both. Not for `cpu::portable`.
[[gnu::always_inline]] inline word sum_of_columns([[maybe_unused]] const std::byte* first,
                                                  [[maybe_unused]] const std::byte* second,
                                                  [[maybe_unused]] word chosen) noexcept {
  word sums = 0;
#ifdef __x86_64__
  using scratch [[gnu::vector_size(16)]] = word;
  struct [[gnu::may_alias]] columns {
    std::byte bytes[32];
  };
  // The low half of each byte; the parity of each half; what adds up a column's four in its sign.
  alignas(32) static constexpr word table[3][4]{
      {0x0f0f0f0f0f0f0f0f, 0x0f0f0f0f0f0f0f0f, 0x0f0f0f0f0f0f0f0f, 0x0f0f0f0f0f0f0f0f},
      {0x0100000100010100, 0x0001010001000001, 0x0100000100010100, 0x0001010001000001},
      {0x8080808080808080, 0x8080808080808080, 0x8080808080808080, 0x8080808080808080}};
  const auto vector_at = [](const void* bytes) { return static_cast<const columns*>(bytes); };
  scratch a, b, c, d;
  // Volatile, so that it cannot move ahead of the caller's test of the CPU.
  // clang-format off
  asm volatile inline(
      BLOOMERY_MOVE("vmovq", "x[a]", "[chosen]")
      BLOOMERY_MOVE("vmovshdup", "x[b]", "x[a]")
      BLOOMERY_MOVE("vpbroadcastd", "t[a]", "x[a]")
      BLOOMERY_MOVE("vpbroadcastd", "t[b]", "x[b]")
      BLOOMERY_APPLY("vpand", "t[a]", "t[a]", "[first]")
      BLOOMERY_APPLY("vpand", "t[b]", "t[b]", "[second]")
      BLOOMERY_APPLY("vpxor", "t[a]", "t[a]", "t[b]")
      BLOOMERY_APPLY("vpsrld", "t[b]", "t[a]", "[four]")
      BLOOMERY_APPLY("vpxor", "t[a]", "t[a]", "t[b]")
      BLOOMERY_APPLY("vpand", "t[a]", "t[a]", "[halves]")
      BLOOMERY_MOVE("vmovdqa", "t[b]", "[parities]")
      BLOOMERY_APPLY("vpshufb", "t[a]", "t[b]", "t[a]")
      BLOOMERY_APPLY("vpmulld", "t[a]", "t[a]", "[adder]")
      BLOOMERY_MOVE("vmovmskps", "k[sums]", "t[a]")
      "vzeroupper"
      : BLOOMERY_SCRATCH, [sums] "=r"(sums)
      : [chosen] "r"(chosen), [first] "m"(*vector_at(first)), [second] "m"(*vector_at(second)),
        [four] "n"(4), [halves] "m"(*vector_at(table[0])), [parities] "m"(*vector_at(table[1])),
        [adder] "m"(*vector_at(table[2]))
      : BLOOMERY_OTHER_VECTORS);
  // clang-format on
#elif defined(__aarch64__)
  const auto masked = [](const std::byte* bytes, word mask) {
    return vreinterpretq_u32_u8(vld1q_u8(reinterpret_cast<const std::uint8_t*>(bytes))) &
           vdupq_n_u32(static_cast<std::uint32_t>(mask));
  };
  const auto counts = [&](std::size_t at) {
    const uint32x4_t both = masked(first + at, chosen) ^ masked(second + at, chosen >> 32);
    return vpaddlq_u8(vcntq_u8(vreinterpretq_u8_u32(both)));
  };
  sums = vaddvq_u16(vshlq_u16(vpaddq_u16(counts(0), counts(16)) & vdupq_n_u16(1),
                              int16x8_t{0, 1, 2, 3, 4, 5, 6, 7}));
#endif
  return sums;
}

}  // namespace bloomery::kernel

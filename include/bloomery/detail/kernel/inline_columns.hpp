// The inner step of a static filter's lookup, inlined on the CPU's vectors: the XOR of the slots
// that a key selects, for eight bits of the slots at a time. A *column* holds one bit of each of 32
// slots.
#pragma once

#ifdef __aarch64__
#include <arm_neon.h>
#endif

#include <cstddef>
#include <cstdint>

#include "bloomery/detail/kernel/assembly.hpp"
#include "bloomery/digest.hpp"

namespace bloomery::kernel {

/// The columns that one call takes.
inline constexpr unsigned vector_columns = 8;

/// Returns the XOR of the slots that the bits of `selection` name. The low 32 bits select slots in
/// `first`, and the high 32 bits in `second`. Each pointer is to eight columns of 32 bits, at any
/// alignment. So bit i of the result is the parity of the selected bits in column i of both. Do not
/// call this on a CPU that runs only `cpu::portable`.
[[gnu::always_inline]] inline word sum_of_columns([[maybe_unused]] const std::byte* first,
                                                  [[maybe_unused]] const std::byte* second,
                                                  [[maybe_unused]] word selection) noexcept {
  word sums = 0;
#ifdef __x86_64__
  using scratch [[gnu::vector_size(16)]] = word;
  struct [[gnu::may_alias]] columns {
    std::byte bytes[32];
  };
  // A mask of each byte's low nibble; a lookup of each nibble's parity; and a multiplier that adds
  // the parities of a column's four bytes into its sign bit.
  alignas(32) static constexpr word constants[3][4]{
      {0x0f0f0f0f0f0f0f0f, 0x0f0f0f0f0f0f0f0f, 0x0f0f0f0f0f0f0f0f, 0x0f0f0f0f0f0f0f0f},
      {0x0100000100010100, 0x0001010001000001, 0x0100000100010100, 0x0001010001000001},
      {0x8080808080808080, 0x8080808080808080, 0x8080808080808080, 0x8080808080808080}};
  const auto vector_at = [](const void* bytes) { return static_cast<const columns*>(bytes); };
  scratch a, b, c, d;
  // Volatile, so that it cannot move ahead of the caller's test of the CPU.
  // clang-format off
  asm volatile inline(
      BLOOMERY_MOVE("vmovq", "x[a]", "[selection]")
      BLOOMERY_MOVE("vmovshdup", "x[b]", "x[a]")
      BLOOMERY_MOVE("vpbroadcastd", "t[a]", "x[a]")
      BLOOMERY_MOVE("vpbroadcastd", "t[b]", "x[b]")
      BLOOMERY_APPLY("vpand", "t[a]", "t[a]", "[first]")
      BLOOMERY_APPLY("vpand", "t[b]", "t[b]", "[second]")
      BLOOMERY_APPLY("vpxor", "t[a]", "t[a]", "t[b]")
      BLOOMERY_APPLY("vpsrld", "t[b]", "t[a]", "[four]")
      BLOOMERY_APPLY("vpxor", "t[a]", "t[a]", "t[b]")
      BLOOMERY_APPLY("vpand", "t[a]", "t[a]", "[nibbles]")
      BLOOMERY_MOVE("vmovdqa", "t[b]", "[parities]")
      BLOOMERY_APPLY("vpshufb", "t[a]", "t[b]", "t[a]")
      BLOOMERY_APPLY("vpmulld", "t[a]", "t[a]", "[adder]")
      BLOOMERY_MOVE("vmovmskps", "k[sums]", "t[a]")
      "vzeroupper"
      : BLOOMERY_SCRATCH, [sums] "=r"(sums)
      : [selection] "r"(selection), [first] "m"(*vector_at(first)),
        [second] "m"(*vector_at(second)), [four] "n"(4), [nibbles] "m"(*vector_at(constants[0])),
        [parities] "m"(*vector_at(constants[1])), [adder] "m"(*vector_at(constants[2]))
      : BLOOMERY_OTHER_VECTORS);
  // clang-format on
#elif defined(__aarch64__)
  const auto masked = [](const std::byte* bytes, word mask) {
    return vreinterpretq_u32_u8(vld1q_u8(reinterpret_cast<const std::uint8_t*>(bytes))) &
           vdupq_n_u32(static_cast<std::uint32_t>(mask));
  };
  const auto counts = [&](std::size_t offset) {
    const uint32x4_t both =
        masked(first + offset, selection) ^ masked(second + offset, selection >> 32);
    return vpaddlq_u8(vcntq_u8(vreinterpretq_u8_u32(both)));
  };
  sums = vaddvq_u16(vshlq_u16(vpaddq_u16(counts(0), counts(16)) & vdupq_n_u16(1),
                              int16x8_t{0, 1, 2, 3, 4, 5, 6, 7}));
#endif
  return sums;
}

}  // namespace bloomery::kernel

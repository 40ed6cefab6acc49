// What the primitives of several CPUs share.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "../../policy/sizing.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/mix.hpp"
#include "bloomery/policy/cell.hpp"

#define BLOOMERY_AVX2 [[gnu::target("avx2,bmi,bmi2,popcnt")]]

namespace bloomery::kernel {

/// What takes a scattered state on by one round, by two, and so on.
inline constexpr auto probe_powers = [] {
  std::array<word, layout::max_probes> powers{};
  word power = 1;
  for (word& each : powers) each = power *= detail::probe_multiplier;
  return powers;
}();

/// For counting by table: the occupied cells in each value of half a byte, four times over.
template <cell_policy Cell>
inline constexpr auto occupied_in_half_byte = [] {
  std::array<std::uint8_t, cache_line_bytes> counts{};
  for (unsigned at = 0; at < counts.size(); ++at) {
    counts[at] = static_cast<std::uint8_t>(std::popcount(Cell::occupied(at % 16)));
  }
  return counts;
}();
inline constexpr word low_halves = 0x0f0f0f0f0f0f0f0f;

/// A vector's lanes as an array in memory. Loading them from there is cheaper than taking them out
/// of the register, which the compiler would otherwise do.
template <std::size_t Width>
struct spilled {
  alignas(Width * sizeof(word)) word lane[Width];

  [[gnu::always_inline]] explicit spilled(const void* vector) {
    std::memcpy(lane, vector, sizeof lane);
    asm("" : "+m"(lane));
  }
};

/// The primitives of a vector of one word, which every CPU has.
struct one_word {
  using vec = word;

  static vec low_product(vec a, std::uint32_t b) { return (a & 0xffffffff) * b; }
  static vec gather(const word* words, vec index) { return words[index]; }
  static vec bytes_of(const word& pattern, unsigned first) {
    return reinterpret_cast<const std::uint8_t*>(&pattern)[first];
  }
  static unsigned signs(vec value) { return static_cast<unsigned>(value >> 63); }
  static vec compress(vec value, unsigned /*kept*/) { return value; }
  template <cell_policy Cell>
  static vec count(vec value) {
    return static_cast<word>(std::popcount(Cell::occupied(value)));
  }
};

}  // namespace bloomery::kernel

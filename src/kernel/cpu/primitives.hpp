// Constants and helpers that the primitives of several CPUs use, and the scalar primitives.
// loops/vectors.hpp says what each primitive does.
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

/// Element n advances the state of a scattered layout's generator by n + 1 probes, in one
/// multiplication.
inline constexpr auto probe_powers = [] {
  std::array<word, layout::max_probes> powers{};
  word power = 1;
  for (word& element : powers) element = power *= detail::probe_multiplier;
  return powers;
}();

/// The lookup for a popcount by byte shuffle: the number of occupied cells in each value of a
/// nibble, repeated for each 16 bytes of a vector.
template <cell_policy Cell>
inline constexpr auto occupied_in_nibble = [] {
  std::array<std::uint8_t, cache_line_bytes> counts{};
  for (unsigned i = 0; i < counts.size(); ++i) {
    counts[i] = static_cast<std::uint8_t>(std::popcount(Cell::occupied(i % 16)));
  }
  return counts;
}();
inline constexpr word low_nibbles = 0x0f0f0f0f0f0f0f0f;

/// A vector's lanes, forced into an array in memory. Loading them from there is cheaper than
/// extracting them from the register, which the compiler would otherwise do.
template <std::size_t Width>
struct stored_lanes {
  alignas(Width * sizeof(word)) word lane[Width];

  [[gnu::always_inline]] explicit stored_lanes(const void* vector) {
    std::memcpy(lane, vector, sizeof lane);
    asm("" : "+m"(lane));
  }
};

/// The primitives for a vector of one word, which every CPU can run.
struct scalar_primitives {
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

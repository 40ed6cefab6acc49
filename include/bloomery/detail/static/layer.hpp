// A layer of a ribbon, and a digest's equation in it. All of this is part of the format, and
// docs/formats.md has every bit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "bloomery/mix.hpp"

namespace bloomery::detail::ribbons {

/// One bit of each slot of a *group*. A key has two adjacent groups, which at 1% take 56 bytes.
using column = std::uint32_t;
inline constexpr unsigned group_slots = 32;

/// The keys that start in one *bucket* of groups share a threshold, under which they are bumped.
using threshold = std::uint16_t;
inline constexpr unsigned bucket_groups = 32;

using group_count = std::uint32_t;
/// A layer of this size bumps no key and has no threshold.
inline constexpr std::uint64_t fewest_groups = 2;

constexpr std::uint64_t layer_bytes(std::uint64_t groups, unsigned slot_bits) noexcept {
  const std::uint64_t buckets = groups == fewest_groups ? 0 : divide_up(groups - 1, bucket_groups);
  return sizeof(group_count) + groups * slot_bits * sizeof(column) + buckets * sizeof(threshold);
}

template <class Number>
Number number_at(const std::byte* bytes, std::uint64_t index) noexcept {
  Number number = 0;
  std::memcpy(&number, bytes + index * sizeof number, sizeof number);
  return number;
}

/// Orders the keys of a layer. It spreads digests that share their top bits, and can be undone.
constexpr word place_of(digest hashed) noexcept { return hashed.value * golden_ratio; }
constexpr digest digest_at(word place) noexcept { return {place * 0xf1de83e19937733d}; }
static_assert(place_of(digest_at(1)) == 1);

/// What stands for a bumped digest in the layer with this number.
constexpr digest bumped_to(std::uint64_t layer, digest hashed) noexcept {
  return mix(hashed.value, seed{layer});
}

/// The XOR of the slots that the bits of the digest name, from the start of `group` on, is the low
/// bits of the fingerprint.
struct equation {
  digest hashed;
  std::uint64_t group;
  std::uint64_t rank;  ///< From 0 to 255: what the threshold is compared with.

  equation(digest given, std::uint64_t starts) noexcept : hashed(given) {
    word fraction = place_of(given);
#ifdef __x86_64__
    // From the lines below GCC makes three instructions more, and lookups from RAM a tenth slower.
    word whole = 0;
    asm("mul %2" : "+a"(fraction), "=d"(whole) : "r"(starts) : "cc");
    group = whole;
#else
    group = scale(fraction, starts);
    fraction *= starts;
#endif
    rank = fraction >> 56;
  }

  /// Slots of up to eight bits need no further hashing.
  [[nodiscard]] word fingerprint() const noexcept {
    return rank | mix(hashed.value, {}).value << 8;
  }
};

/// The XOR of the slots that `chosen` names in two groups. It is the reference for the vector code.
inline word sum_of_slots(const std::byte* groups, unsigned slot_bits, word chosen) noexcept {
  word sum = 0;
  for (unsigned bit = slot_bits; bit-- != 0;) {
    const column both =
        (number_at<column>(groups, bit) & static_cast<column>(chosen)) ^
        (number_at<column>(groups, slot_bits + bit) & static_cast<column>(chosen >> group_slots));
    sum = 2 * sum + static_cast<word>(__builtin_parity(both));
  }
  return sum;
}

/// Where the parts of a layer are.
struct layer {
  const std::byte* groups;
  const std::byte* thresholds;
  std::uint64_t starts;  ///< The groups at which an equation can start: all but the last.
  std::uint64_t group_bytes;

  [[nodiscard]] bool bumps(const equation& asked) const noexcept {
    return static_cast<threshold>(asked.rank) <
           number_at<threshold>(thresholds, asked.group / bucket_groups);
  }
  [[nodiscard]] const std::byte* groups_of(const equation& asked) const noexcept {
    return groups + asked.group * group_bytes;
  }
};

inline constexpr std::byte bumps_none[sizeof(threshold)]{};
inline constexpr std::byte bumps_all[sizeof(threshold)]{std::byte{0}, std::byte{1}};
inline constexpr layer no_layer{nullptr, bumps_all, 0, 0};

/// Fills `bytes`, which are zero, from sorted and distinct places. Returns the bumped ones.
[[nodiscard]] std::vector<word> solve_layer(std::span<const word> places, std::uint64_t groups,
                                            unsigned slot_bits, std::byte* bytes);

}  // namespace bloomery::detail::ribbons

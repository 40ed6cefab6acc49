// The bytes of one layer of a ribbon filter, and the linear equation that a digest has in it. All
// of this is part of the stored format, which docs/formats.md specifies. A layer is:
//
//   the number of groups | the groups, each `slot_bits` columns | a threshold for each bucket
//
// A *slot* is an unknown of `slot_bits` bits, and a *group* is 32 adjacent slots. A key's equation
// covers a *band* of two adjacent groups, which at a rate of 1% take 56 bytes. A *bucket* is 32
// adjacent groups. A key's *rank* is a byte computed from its digest. A key whose rank is below the
// *threshold* of the bucket where its band starts is *bumped*: its equation is in a later layer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "bloomery/mix.hpp"

namespace bloomery::detail::ribbons {

/// A group is stored transposed: column j has bit j of each of its slots.
using column = std::uint32_t;
inline constexpr unsigned slots_per_group = 32;

/// From 0, which bumps no key, to 256, which bumps every key.
using threshold = std::uint16_t;
inline constexpr unsigned groups_per_bucket = 32;

using group_count = std::uint32_t;
/// The smallest layer is a single band. It stores no threshold, and bumps no key.
inline constexpr std::uint64_t min_groups = 2;

constexpr std::uint64_t layer_bytes(std::uint64_t groups, unsigned slot_bits) noexcept {
  const std::uint64_t buckets = groups == min_groups ? 0 : divide_up(groups - 1, groups_per_bucket);
  return sizeof(group_count) + groups * slot_bits * sizeof(column) + buckets * sizeof(threshold);
}

/// Returns element `index` of an array of `Number` that need not be aligned.
template <class Number>
Number load_unaligned(const std::byte* array, std::uint64_t index) noexcept {
  Number number = 0;
  std::memcpy(&number, array + index * sizeof number, sizeof number);
  return number;
}

/// Returns the digest's *position*: where in a layer its band starts, as a fraction of 2^64. The
/// multiplication spreads digests that have the same top bits.
constexpr word position_of(digest hashed) noexcept { return hashed.value * golden_ratio; }
/// Inverts `position_of`, so that the builder can keep and sort positions alone.
constexpr digest digest_at(word position) noexcept { return {position * 0xf1de83e19937733d}; }
static_assert(position_of(digest_at(1)) == 1);

/// Returns the digest that replaces `hashed` when it is bumped to layer number `next_layer`.
constexpr digest rehash_for_layer(std::uint64_t next_layer, digest hashed) noexcept {
  return mix(hashed.value, seed{next_layer});
}

/// A key's equation over GF(2). The 64 bits of the digest are the coefficients: they select slots
/// of the band. The XOR of those slots must equal the low `slot_bits` bits of the fingerprint.
struct equation {
  digest hashed;
  std::uint64_t group;  ///< The first group of the band.
  /// From 0 to 255. It is compared with the threshold, and is also the fingerprint's low byte.
  std::uint64_t rank;

  /// One 128-bit product gives the group in its high half, and the rank in its low half.
  equation(digest key, std::uint64_t band_count) noexcept : hashed(key) {
    word fraction = position_of(key);
#ifdef __x86_64__
    // GCC needs three more instructions for the portable code, which slows lookups from RAM by 10%.
    word high = 0;
    asm("mul %2" : "+a"(fraction), "=d"(high) : "r"(band_count) : "cc");
    group = high;
#else
    group = scale(fraction, band_count);
    fraction *= band_count;
#endif
    rank = fraction >> 56;
  }

  /// Returns the right-hand side of the equation. With slots of up to eight bits, a lookup can use
  /// `rank` in its place, and so skip the call of `mix`.
  [[nodiscard]] word fingerprint() const noexcept {
    return rank | mix(hashed.value, {}).value << 8;
  }
};

/// Returns the XOR of the slots that `coefficients` selects from the two groups at `band`. This is
/// the portable reference for `kernel::sum_of_columns`.
inline word xor_of_slots(const std::byte* band, unsigned slot_bits, word coefficients) noexcept {
  const auto first_mask = static_cast<column>(coefficients);
  const auto second_mask = static_cast<column>(coefficients >> slots_per_group);
  word result = 0;
  for (unsigned bit = slot_bits; bit-- != 0;) {
    const column selected = (load_unaligned<column>(band, bit) & first_mask) ^
                            (load_unaligned<column>(band, slot_bits + bit) & second_mask);
    result = 2 * result + static_cast<word>(__builtin_parity(selected));
  }
  return result;
}

/// Pointers into the bytes of one layer.
struct layer {
  const std::byte* groups;
  const std::byte* thresholds;
  std::uint64_t band_count;  ///< A band starts at every group but the last.
  std::uint64_t group_bytes;

  [[nodiscard]] bool bumps(const equation& key) const noexcept {
    return static_cast<threshold>(key.rank) <
           load_unaligned<threshold>(thresholds, key.group / groups_per_bucket);
  }
  [[nodiscard]] const std::byte* band_of(const equation& key) const noexcept {
    return groups + key.group * group_bytes;
  }
};

/// The thresholds 0 and 256 in their stored form, for layers that store none.
inline constexpr std::byte threshold_bumping_none[sizeof(threshold)]{};
inline constexpr std::byte threshold_bumping_all[sizeof(threshold)]{std::byte{0}, std::byte{1}};

/// Stands for a missing layer. It has no bands and bumps every key, so its groups are never read.
inline constexpr layer no_layer{nullptr, threshold_bumping_all, 0, 0};

}  // namespace bloomery::detail::ribbons

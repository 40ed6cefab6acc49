// The dimensions of one hash table of a compact filter, and the limits on them. hash_table.hpp has
// the glossary and a diagram.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../lines/packed_line.hpp"
#include "bloomery/mix.hpp"
#include "entry.hpp"

namespace bloomery::detail::compact {

/// How a table's lines hold their slots: bit-packed (packed_line.hpp), or as the 16-bit or 32-bit
/// lanes of a SIMD vector (lane_line.hpp). The lines of a digest set (digest_set.hpp) are
/// bit-packed too. The values are stored in files.
enum class line_format : std::uint8_t { packed, lanes16, lanes32, digest_set };
inline constexpr std::size_t line_format_count = 4;

[[nodiscard]] constexpr bool has_lanes(line_format format) noexcept {
  return format == line_format::lanes16 || format == line_format::lanes32;
}

/// An overflow line stores a slot together with its tag, and one word load has to read both.
inline constexpr unsigned max_slot_bits = window_bits - packed_tag_bits;
/// With narrower fingerprints, more than `max_line_slots` slots would fit a packed line.
inline constexpr unsigned min_fingerprint_bits = 8;
/// These two limits keep the 32-bit fixed-point arithmetic of `hash_table::locate` exact.
inline constexpr unsigned max_quotient_bits = 29;
inline constexpr std::uint32_t max_lines = 1U << 24;
/// At most 16 lines share an overflow line, so that its marks fit one word.
inline constexpr unsigned max_group_bits = 4;

/// The second slots of repeated keys may exceed a table's `slot_capacity` by this many, so that
/// repeating one key never makes a full table grow.
inline constexpr std::uint32_t slots_for_repeats = 8;

/// The top bits of a lane are its *tag*: the slot's quotient, counted from the line's first.
inline constexpr unsigned lane_tag_bits = 5;
/// The highest tag is reserved for empty lanes.
inline constexpr unsigned max_quotients_per_lane_line = (1U << lane_tag_bits) - 1;
/// The limit on `table_geometry::quotient_bits` in a table of lanes. It lets a quotient and the
/// slot of a 16-bit lane fit a signed 32-bit number together.
inline constexpr unsigned max_quotient_bits_with_lanes = 19;
static_assert(max_depth + max_quotient_bits_with_lanes + 32 - lane_tag_bits <= word_bits,
              "a lane's bits, those of its count too, lie within a digest");

/// Returns the bits that a lane has left for its slot. `format` must have lanes.
[[nodiscard]] constexpr unsigned slot_bits_of(line_format format) noexcept {
  return (format == line_format::lanes16 ? 16 : 32) - lane_tag_bits;
}

/// The size of `table_header`, which hash_table.hpp defines.
inline constexpr std::size_t header_words = 9;

/// The dimensions of a table, as they are stored in its header. They never change: a table that
/// needs other dimensions is replaced.
struct table_geometry {
  std::uint8_t quotient_bits = 0;
  std::uint8_t fingerprint_bits = 0;  ///< Includes the terminator bit.
  std::uint8_t count_bits = 0;
  std::uint8_t group_bits : 4 = 0;  ///< 2^group_bits lines share one overflow line.
  line_format format : 4 = line_format::packed;
  std::uint32_t lines = 0;          ///< Excludes the overflow lines.
  std::uint32_t list_words = 0;     ///< The space for the side list and the stash together.
  std::uint32_t slot_capacity = 0;  ///< The number of slots in use at which the table grows.

  [[nodiscard]] unsigned slot_bits() const noexcept { return fingerprint_bits + count_bits; }
  [[nodiscard]] std::uint64_t quotients() const noexcept { return word{1} << quotient_bits; }
  /// Returns the most quotients that map to one line.
  [[nodiscard]] unsigned quotients_per_line() const noexcept {
    return static_cast<unsigned>(divide_up(quotients(), lines));
  }
  /// Returns the length of a new entry in a table at `depth`.
  [[nodiscard]] unsigned length(unsigned depth) const noexcept {
    return depth + quotient_bits + fingerprint_bits - 1;
  }
  [[nodiscard]] std::uint64_t overflow_lines() const noexcept {
    return divide_up(lines, word{1} << group_bits);
  }
  /// Returns the offset of the first line, which is aligned to a cache line.
  [[nodiscard]] std::uint64_t first_line_word() const noexcept {
    return round_up(header_words + list_words, line_words);
  }
  /// Returns the size of the whole table.
  [[nodiscard]] std::uint64_t word_count() const noexcept {
    return first_line_word() + (lines + overflow_lines()) * line_words;
  }
};

}  // namespace bloomery::detail::compact

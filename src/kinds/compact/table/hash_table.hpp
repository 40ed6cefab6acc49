// One hash table of a compact filter: a quotient filter with variable-length fingerprints, as in
// InfiniFilter or Taffy, for one range of digests. A table is a single array of words:
//
//   | header | side list, stash, zeros | lines | one overflow line for each group of lines |
//
// and it divides a digest like this:
//
//   | `depth` bits select the table | quotient | fingerprint | bits that are not stored |
//   |<------------- address bits ------------->|
//
// Glossary of the compact filter
//
//   entry          A prefix of a digest, with a count (entry.hpp).
//   length         The bits in an entry's prefix. For a new entry, they are the depth plus the
//                  quotient bits plus the fingerprint bits before the terminator.
//   coverage       The number of digests that an entry matches: its cost in the error budget
//                  (error_budget.hpp).
//   depth          The number of leading bits that all digests of a table, or of a range, share.
//   stripe         The tables under one lock. A *plain* (not concurrent) filter is one stripe.
//   quotient       The bits that select a line, and a run within that line.
//   fingerprint    The remainder: an entry's bits after the quotient, then a one (the terminator),
//                  then zeros. Doubling the quotients takes one bit from each fingerprint.
//   slot           A fingerprint above `count_bits` bits that hold a count minus one. An entry
//                  whose count is above 2^count_bits takes a second slot.
//   repeat         An insert that raises the count of an existing entry.
//   run            The slots of one quotient, in ascending order.
//   position       A slot with its quotient above it. Positions give the order of a table's slots.
//   tag            A quotient counted from the first quotient of its line.
//   local position A slot with its tag above it.
//   line           One cache line of slots, for an equal share of the quotients. A table's lines
//                  are all packed (packed_line.hpp) or all lanes of one width (lane_line.hpp).
//   marks          The bits of a packed line that give the lengths of its runs, in unary.
//   lane           A local position as one 16-bit or 32-bit element of a SIMD vector.
//   overflow line  A packed line that takes the highest slots of the full lines in a *group* of 8
//                  or 16. It stores local positions, with a run for each line of the group.
//   stash          A sorted array of the positions that fit neither a line nor its overflow line.
//   void entry     An entry that has run out of fingerprint bits, and so covers whole quotients.
//   void marker    A slot with a fingerprint of no bits, in each quotient that a void entry covers.
//   side list      A sorted array of the void entries, and of the part of any count that two slots
//                  cannot hold. The side list and the stash together are the table's *lists*.
//   entry array    A sorted array of all entries, in place of tables, in a filter with few keys.
//   digest set     A filter that keeps whole digests, and counts no repeats (digest_set.hpp).
//   reserved keys  The number of keys that the filter keeps space for, however few it holds.
//   damaged table  A table whose lines and lists may hold any bits, as in a view of a file. A
//                  function that is *safe* on such a table stays within its words, but may give
//                  any answer. Lookups that race with a writer rely on this too.
//
// The layout is canonical: given a geometry, a list of entries determines every bit of the lines
// and lists.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bloomery/detail/compact/compact_policy.hpp"
#include "entry.hpp"
#include "error_budget.hpp"
#include "table_geometry.hpp"

namespace bloomery::detail::compact {

/// The first words of a table. docs/formats.md lists the same fields.
struct table_header {
  word inserts;  ///< The sum of the counts of all entries.
  error_budget budget;
  std::uint32_t used;            ///< Slots in use, in the lines, the overflow lines and the stash.
  std::uint32_t second_slots;    ///< The number of entries that take two slots.
  std::uint32_t shrink_at;       ///< The table shrinks when `used` falls below this.
  std::uint32_t side_list_size;  ///< Entries in the side list.
  std::uint32_t stash_size;      ///< Positions in the stash.
  std::uint16_t prefix;          ///< The first 16 bits of the table's lowest digest.
  std::uint16_t depth;
  table_geometry shape;
};
static_assert(sizeof(table_header) == header_words * sizeof(word));

/// Where a digest belongs in a table.
struct location {
  word* line;
  word quotient;     ///< Counted from the first quotient of `line`.
  word fingerprint;  ///< The digest's next `fingerprint_bits` bits, with no terminator.
};

/// A handle to a table's words, with constants that are precomputed from its header.
///
/// Copies of the handle refer to the same words, and `const` applies only to the handle, as with a
/// `std::span`. The words of a view, which is a read-only filter over stored words, are never
/// written.
class hash_table {
 public:
  /// Allocates a table. Only the range and geometry are filled in: the caller writes the rest.
  hash_table(digest_range digests, table_geometry geometry, const compact_policy& policy);

  /// Opens the stored table at the front of `section`, without copying it. Throws `format_error`
  /// unless the header is valid and the table fits the section. Reading the table is then
  /// memory-safe whatever its other words hold; see `checked_copy` before changing it.
  explicit hash_table(const word_buffer& section);

  /// Returns a deep copy.
  [[nodiscard]] hash_table copy(const compact_policy& policy) const;

  [[nodiscard]] std::span<const word> words() const noexcept { return buffer_.words; }
  [[nodiscard]] table_header& header() const noexcept { return *stored_header; }

  /// Returns the length of a new entry, which uses every bit of its fingerprint.
  [[nodiscard]] unsigned length() const noexcept { return max_entry_length - fingerprint_shift; }
  /// Returns the depth plus the quotient bits.
  [[nodiscard]] unsigned address_bits() const noexcept { return word_bits - quotient_shift; }
  /// Returns the fingerprint that is only a terminator, and so matches all digests of a quotient.
  [[nodiscard]] word void_marker() const noexcept {
    return word{1} << (shape.fingerprint_bits - 1);
  }

  template <cpu_policy Cpu = portable_cpu>
  BLOOMERY_INLINE word quotient_of(word hashed) const {
    return Cpu::extract(hashed, quotient_mask, quotient_shift);
  }

  template <cpu_policy Cpu = portable_cpu>
  BLOOMERY_INLINE location locate(word hashed) const {
    // In this 32.32 fixed-point number, the integer part is the line. The fraction, divided by
    // `line_step`, is the quotient within the line.
    const word scaled = quotient_of<Cpu>(hashed) * line_step;
    return {lines + (scaled >> 32) * line_words,
            static_cast<std::uint32_t>(scaled) * step_reciprocal >> reciprocal_bits,
            Cpu::extract(hashed, fingerprint_mask, fingerprint_shift)};
  }

  BLOOMERY_INLINE word line_number_of(const word* line) const {
    return static_cast<word>(line - lines) / line_words;
  }
  /// Returns the lowest quotient that maps to a line.
  BLOOMERY_INLINE word first_quotient(word line_number) const {
    return ((line_number << 32) + line_step - 1) / line_step;
  }
  BLOOMERY_INLINE word* overflow_line_of(const word* line) const {
    return overflow_lines +
           (static_cast<word>(line - lines) >> shape.group_bits & ~word{line_words - 1});
  }

  // Both spans stay inside the table, even if a writer is changing the header at the same time.
  [[nodiscard]] std::span<entry> side_list() const noexcept;
  [[nodiscard]] std::span<word> stash() const noexcept;

  /// Returns the space that is left for the side list and the stash.
  [[nodiscard]] word free_list_words() const noexcept {
    return shape.list_words - 2 * word{header().side_list_size} - header().stash_size;
  }
  /// Returns the side list's count for the entry with these `bits`, or zero. Safe on a damaged
  /// table.
  [[nodiscard]] std::uint64_t count_in_side_list(word bits) const noexcept;
  /// Returns the longest void entry that matches the digest and has fewer than `length_limit` bits.
  /// The result's count is zero if there is none. Safe on a damaged table.
  [[nodiscard]] entry longest_void_match(word hashed,
                                         unsigned length_limit = word_bits) const noexcept;

  /// Writes the side list and the stash of a new table. Returns false, and changes nothing, if they
  /// do not fit.
  [[nodiscard]] bool set_lists(std::span<const entry> new_side_list,
                               std::span<const word> new_stash) const noexcept;

  /// Adds or updates an entry, or removes it if its count is zero. Adding one requires two
  /// `free_list_words`.
  void set_in_side_list(entry changed) const noexcept;
  /// Requires one of the `free_list_words`.
  void add_to_stash(word position) const noexcept;
  void remove_from_stash(word* element) const noexcept;

  // These values are precomputed, since the time of a lookup or change depends on its number of
  // instructions. Those that lookups read come first, and share no cache line with a member that
  // changes.
  alignas(cache_line_bytes) word* lines = nullptr;
  word line_step = 0;        ///< Lines per quotient, times 2^32.
  word step_reciprocal = 0;  ///< 2^reciprocal_bits / `line_step`, rounded up.
  // The bits of a digest that are its quotient and its fingerprint, and the offset of each field.
  word quotient_mask = 0;
  word fingerprint_mask = 0;
  std::uint8_t quotient_shift = 0;
  std::uint8_t fingerprint_shift = 0;
  line_format format = line_format::packed;  ///< A copy of `shape.format`, near the masks.
  std::uint8_t lane_shift = 0;               ///< Shifts a digest down to align with a lane.
  /// The number of possible positions in one line of lanes. Every lane in use is below this value.
  std::uint32_t lane_span = 0;
  line_geometry line_shape;  ///< With lanes, only `fingerprint_lsbs`, `width` and `slots` are set.
  word* overflow_lines = nullptr;
  word new_entry_coverage = 0;

  alignas(cache_line_bytes) table_header* stored_header = nullptr;
  /// Inserts that need no check of slots, list space or error budget. The general path sets this
  /// number and the fast path counts it down. It is not stored, and affects only speed.
  mutable word guaranteed_inserts = 0;
  table_geometry shape;
  digest_range range;
  line_geometry overflow_shape;

 private:
  static constexpr unsigned reciprocal_bits = word_bits - packed_tag_bits;

  /// Takes `buffer` as the table's words, and precomputes the members above.
  void attach(word_buffer buffer);
  [[nodiscard]] word* lists() const noexcept { return buffer_.words.data() + header_words; }
  // The stash directly follows the side list, so a change to either shifts all later words.
  void insert_in_lists(word* place, std::span<const word> added) const noexcept;
  void remove_from_lists(word* place, std::size_t count) const noexcept;

  word_buffer buffer_;
};

/// Tables in ascending order of their digest ranges.
using table_list = std::vector<hash_table>;

[[nodiscard]] std::uint64_t size_bytes(std::span<const hash_table> tables) noexcept;

/// Returns a policy that allocates on the heap, for temporary tables and for those of a view.
[[nodiscard]] compact_policy heap_policy() noexcept;

/// Returns the first element whose leading `Key` is not less than `key`. Unlike `std::lower_bound`,
/// this branchless search is well-defined on a list that is damaged or is being changed.
template <class Element, std::integral Key>
BLOOMERY_INLINE Element* safe_lower_bound(std::span<Element> elements, Key key) {
  Element* first = elements.data();
  for (std::size_t size = elements.size(); size != 0; size /= 2) {
    first += (size - size / 2) & -std::size_t{load<Key>(first + size / 2) < key};
  }
  return first;
}

}  // namespace bloomery::detail::compact

// One table of a compact filter: the entries of a range of digests, in one array of words.
//
//   header | ledger, tail and zeros | lines | a spare line for each group of lines
//
// After the table's own prefix, the next bits of an entry are its *quotient*, and the rest are its
// fingerprint. Each line is home to an equal share of the quotients. A line that has too many slots
// passes the highest to its *spare line*, where the quotient is the line's number in the group.
// What that has no room for is in the *tail*, a sorted list of words. So a list of entries has
// exactly one table of a given shape.
//
// A table's lines are all *packed* (line.hpp), or all *lanes* of one width (lanes.hpp). Spare lines
// are always packed.
//
// A slot holds a count from 1 to 2^count_bits, and an entry takes one slot or two. The rest of a
// larger count is in the *ledger*, a sorted list of entries. That also has the *elders*: entries
// that are too short for a fingerprint. Each quotient that an elder covers has a *marker*, a
// fingerprint of no bits.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bloomery/detail/compact/compact_core.hpp"
#include "bloomery/mix.hpp"
#include "entry.hpp"
#include "line.hpp"

namespace bloomery::detail::compact {

/// A slot of a spare line also has the quotient that it had in its own.
inline constexpr unsigned max_slot_bits = window_bits - line_quotient_bits;
/// With narrower ones, a line would have more than `max_line_slots`.
inline constexpr unsigned least_fingerprint_bits = 8;
/// So that `table::home_of` is exact in 32 bits.
inline constexpr unsigned max_quotient_bits = 29;
inline constexpr std::uint32_t max_lines = 1U << 24;
/// So that the marks of a spare line fit a word.
inline constexpr unsigned max_group_bits = 4;

/// Repeats may pass a table's room by this much, so that no single key makes a full one grow.
inline constexpr std::uint32_t slots_for_repeats = 8;

/// A lane has its quotient within the line above its slot. The highest quotient marks it empty.
inline constexpr unsigned lane_quotient_bits = 5;
inline constexpr unsigned max_lane_quotients = (1U << lane_quotient_bits) - 1;
/// So that a quotient in the whole table and a 16-bit lane's slot fit a signed 32-bit number.
inline constexpr unsigned max_lane_table_quotient_bits = 19;
static_assert(max_depth + max_lane_table_quotient_bits + 32 - lane_quotient_bits <= word_bits,
              "a lane's bits, those of its count too, lie within a digest");

enum class line_format : std::uint8_t { packed, lanes16, lanes32 };
inline constexpr std::size_t line_formats = 3;

/// For a format that has lanes.
[[nodiscard]] constexpr unsigned lane_slot_bits(line_format format) noexcept {
  return (format == line_format::lanes16 ? 16 : 32) - lane_quotient_bits;
}

struct table_shape {
  std::uint8_t quotient_bits = 0;
  std::uint8_t fingerprint_bits = 0;
  std::uint8_t count_bits = 0;
  std::uint8_t group_bits : 4 = 0;
  line_format format : 4 = line_format::packed;
  std::uint32_t lines = 0;
  std::uint32_t list_words = 0;  ///< For the ledger and the tail together.
  std::uint32_t room = 0;        ///< The slots that may be used before it grows.

  [[nodiscard]] unsigned slot_bits() const noexcept { return fingerprint_bits + count_bits; }
  [[nodiscard]] std::uint64_t quotients() const noexcept { return word{1} << quotient_bits; }
  /// The most that a line is home to.
  [[nodiscard]] unsigned line_quotients() const noexcept {
    return static_cast<unsigned>(divide_up(quotients(), lines));
  }
  /// Of a new entry in a table at `depth`.
  [[nodiscard]] unsigned length(unsigned depth) const noexcept {
    return depth + quotient_bits + fingerprint_bits - 1;
  }
  [[nodiscard]] std::uint64_t spare_lines() const noexcept {
    return divide_up(lines, word{1} << group_bits);
  }
  [[nodiscard]] std::uint64_t first_line_word() const noexcept;
  [[nodiscard]] std::uint64_t word_count() const noexcept {
    return first_line_word() + (lines + spare_lines()) * line_words;
  }
};

/// Lanes of 16 bits fix the length of their entries, and wider ones double the memory. So they may
/// spend all of a limit but this reserve, which pays for any further growth.
[[nodiscard]] constexpr word reserve_after_lanes16(word limit) noexcept { return limit / 64; }

/// A table's part of the error rate, in digests out of 2^64.
struct rate_account {
  word mass = 0;   ///< The sum of its entries' masses,
  word limit = 0;  ///< and the most that this may be.
  word loan = 0;   ///< The part of the limit that a merge added to the rate asked for.

  /// The mass that new entries may still add,
  [[nodiscard]] word slack() const noexcept { return limit - mass; }
  /// and the part of it that those in lines of this format may.
  [[nodiscard]] word slack_for(line_format format) const noexcept {
    if (format != line_format::lanes16) return slack();
    return slack() - std::min(slack(), reserve_after_lanes16(limit));
  }
};

struct table_header {
  word inserts;  ///< The sum of the counts.
  rate_account rate;
  std::uint32_t used;          ///< Slots, wherever they are.
  std::uint32_t second_slots;  ///< Those of them that an entry has beside its first.
  std::uint32_t shrink_at;     ///< It shrinks when fewer slots than this are used.
  std::uint32_t ledger_size;
  std::uint32_t tail_size;
  std::uint16_t prefix;  ///< The first 16 bits of its first digest.
  std::uint16_t depth;
  table_shape shape;
};

inline constexpr std::size_t header_words = sizeof(table_header) / sizeof(word);

inline std::uint64_t table_shape::first_line_word() const noexcept {
  return round_up(header_words + list_words, line_words);
}

/// Where a digest belongs, and the fingerprint that it has there before that is given its last one.
struct home {
  word* line;
  word quotient;  ///< Within the line.
  word fingerprint;
};

/// The words, and what the fields of their header come to. A view's are never written. Copies of
/// this object share the words.
class table {
 public:
  /// One whose lines are yet to be written.
  table(digest_range digests, table_shape chosen, const compact_policy& policy);

  /// The one at the front of `section`. Throws `format_error` unless its size follows from its
  /// header. Whatever only reads it is then safe, whatever the other words hold.
  explicit table(const held_words& section);

  [[nodiscard]] table copy(const compact_policy& policy) const;

  [[nodiscard]] std::span<const word> words() const noexcept { return held_.words; }
  [[nodiscard]] table_header& header() const noexcept { return *fields; }

  /// Of an entry that fills its fingerprint, as each new one does.
  [[nodiscard]] unsigned length() const noexcept { return max_length - fingerprint_shift; }
  [[nodiscard]] unsigned address_bits() const noexcept { return word_bits - quotient_shift; }
  /// The fingerprint that matches every digest of a quotient.
  [[nodiscard]] word marker() const noexcept { return word{1} << (shape.fingerprint_bits - 1); }

  template <cpu_policy Cpu = portable_cpu>
  BLOOMERY_INLINE word quotient_of(word hashed) const {
    return Cpu::extract(hashed, quotient_mask, quotient_shift);
  }

  template <cpu_policy Cpu = portable_cpu>
  BLOOMERY_INLINE home home_of(word hashed) const {
    // The whole part of this fraction is the line. The rest, over one step, is the quotient in it.
    const word place = quotient_of<Cpu>(hashed) * line_step;
    return {lines + (place >> 32) * line_words,
            static_cast<std::uint32_t>(place) * step_reciprocal >> reciprocal_bits,
            Cpu::extract(hashed, fingerprint_mask, fingerprint_shift)};
  }

  BLOOMERY_INLINE word number_of(const word* line) const {
    return static_cast<word>(line - lines) / line_words;
  }
  BLOOMERY_INLINE word first_quotient(word line_number) const {
    return ((line_number << 32) + line_step - 1) / line_step;
  }
  BLOOMERY_INLINE word* spare_of(const word* line) const {
    return spare_lines +
           (static_cast<word>(line - lines) >> shape.group_bits & ~word{line_words - 1});
  }

  // Each stays within the table whatever the header says now.
  [[nodiscard]] std::span<entry> ledger() const noexcept;
  [[nodiscard]] std::span<word> tail() const noexcept;

  [[nodiscard]] word free_list_words() const noexcept {
    return shape.list_words - 2 * word{header().ledger_size} - header().tail_size;
  }
  /// What the ledger has for an entry; zero if it has nothing. Safe on a damaged table.
  [[nodiscard]] std::uint64_t count_in_ledger(word bits) const noexcept;
  /// The longest elder that matches the digest and has fewer than `bits` bits. Its count is zero if
  /// there is none. Safe on a damaged table.
  [[nodiscard]] entry elder_under(word hashed, unsigned bits = word_bits) const noexcept;

  /// Completes a new table whose lines are written. False, with nothing changed, if its lists are
  /// too short.
  [[nodiscard]] bool take_lists(std::span<const entry> new_ledger,
                                std::span<const word> new_tail) const noexcept;

  // The lists must have room for what is new.
  void write_in_ledger(entry changed) const noexcept;
  void add_to_tail(word listed) const noexcept;
  void remove_from_tail(word* listed) const noexcept;

  // A call's time follows its count of instructions, so none is spent on working these out. Those
  // that lookups read come first, and share no cache line with any that changes.
  alignas(cache_line_bytes) word* lines = nullptr;
  word line_step = 0;  ///< Lines for each quotient, times 2^32.
  word step_reciprocal = 0;
  // The bits of a digest that are its quotient and its fingerprint, and the lowest of each.
  word quotient_mask = 0;
  word fingerprint_mask = 0;
  std::uint8_t quotient_shift = 0;
  std::uint8_t fingerprint_shift = 0;
  line_format format = line_format::packed;  ///< That of `shape`, which is in another cache line.
  std::uint8_t lane_shift = 0;               ///< From a digest down to a lane.
  std::uint32_t lane_span = 0;  ///< A line's lanes are less than this, unless they are empty.
  line_shape own;               ///< Of lanes, only `ones`, the width and the number of slots.
  word* spare_lines = nullptr;
  word new_mass = 0;  ///< That of a new entry.

  alignas(cache_line_bytes) table_header* fields = nullptr;
  /// So many new entries are sure to find room, of every sort. One test stands for three.
  mutable word credit = 0;
  table_shape shape;
  digest_range range;
  line_shape spare;

 private:
  static constexpr unsigned reciprocal_bits = word_bits - line_quotient_bits;

  void adopt(held_words held);
  [[nodiscard]] word* lists() const noexcept { return held_.words.data() + header_words; }
  void insert_in_lists(word* place, std::span<const word> added) const noexcept;
  void remove_from_lists(word* place, std::size_t count) const noexcept;

  held_words held_;
};

/// In the order of their digests.
using table_list = std::vector<table>;

[[nodiscard]] std::uint64_t size_bytes(std::span<const table> tables) noexcept;

/// For tables that belong to no filter with an allocator.
[[nodiscard]] compact_policy on_heap() noexcept;

/// The place of the first of `items` that is not less than `wanted`. Unlike `std::lower_bound`, it
/// may be given a list that is damaged or being changed.
template <class Item, std::integral Key>
BLOOMERY_INLINE Item* first_from(std::span<Item> items, Key wanted) {
  Item* first = items.data();
  for (std::size_t left = items.size(); left != 0; left /= 2) {
    first += (left - left / 2) & -std::size_t{load<Key>(first + left / 2) < wanted};
  }
  return first;
}

}  // namespace bloomery::detail::compact

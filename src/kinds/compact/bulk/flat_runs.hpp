// Streaming the slots of a packed table. `flat_runs` holds all runs end to end, with no division
// into lines, overflow lines and stash.
//
// Most resizes only `flatten` the old table and `write_packed_lines` into the new one, which moves
// a line's worth of bits at a time. Conversions to and from a list of entries use positions, with
// `runs_reader` and `runs_writer`.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "overflow_streams.hpp"

namespace bloomery::detail::compact {

/// The runs of consecutive lines of a packed table, as two bit arrays.
struct flat_runs {
  /// Padding before and after the slots, since several lines' worth are copied or compared at a
  /// time.
  static constexpr word margin_bits = 6 * line_bits;

  flat_runs(word quotients, word max_slots, unsigned slot_bits)
      : marks((quotients + max_slots + margin_bits) / word_bits),
        slots((max_slots * slot_bits + 2 * margin_bits) / word_bits) {}

  /// Returns the bit offset below which a whole word can be loaded from `marks`.
  [[nodiscard]] word mark_bits() const noexcept { return (marks.size() - 1) * word_bits; }

  std::vector<word> marks;  ///< Slot number i, whose quotient is q, has a one at bit q + i.
  std::vector<word> slots;  ///< Bit-packed, from bit `margin_bits` on.
  word count = 0;           ///< The number of slots.
  word first_quotient = 0;  ///< The table's number for the quotient that `marks` calls 0.
};

/// Loads a vector from the bit offset `bit`. It reads one byte past the vector.
template <class Vector>
BLOOMERY_INLINE void load_bits(Vector& result, const void* bytes, word bit) {
  Vector high;
  load_vector(result, bytes, bit / 8);
  load_vector(high, bytes, bit / 8 + 1);
  result = result >> bit % 8 | high << (8 - bit % 8);
}

/// Yields the first quotient of each line after `line_number` in a packed table. It avoids a
/// division per line, as Bresenham's algorithm does.
class first_quotient_sequence {
 public:
  BLOOMERY_INLINE first_quotient_sequence(const hash_table& table, word line_number)
      : lines_(table.shape.lines),
        quotients_per_line_(table.shape.quotients() / lines_),
        step_remainder_(table.shape.quotients() % lines_),
        quotient_(table.first_quotient(line_number)),
        surplus_(quotient_ * lines_ - line_number * table.shape.quotients()) {}

  BLOOMERY_INLINE word next() {
    const word carry = surplus_ < step_remainder_ ? 1 : 0;
    surplus_ += (lines_ & -carry) - step_remainder_;
    return quotient_ += quotients_per_line_ + carry;
  }

 private:
  word lines_;
  word quotients_per_line_;
  word step_remainder_;
  word quotient_;
  word surplus_;  ///< By how much `quotient_` was rounded up, times the number of lines.
};

/// A line's first quotient and the index of its first slot in a `flat_runs`.
struct line_start {
  std::uint32_t quotient;
  std::uint32_t slot;
};

/// Concatenates the runs of the lines [first, last), overflowed slots included. Safe on a damaged
/// table.
template <cpu_policy Cpu>
BLOOMERY_INLINE flat_runs flatten(const hash_table* table, word first, word last) {
  const line_geometry shape = table->line_shape;
  const word first_quotient = table->first_quotient(first);
  flat_runs runs(table->first_quotient(last) - first_quotient,
                 (last - first) * shape.slots + max_overflow_slots(*table, last - first),
                 shape.width);
  word* const marks = runs.marks.data();
  word* const slots = runs.slots.data();
  overflow_reader overflow(*table, last - first);
  overflow.read<Cpu>(first, last);
  // The marks and the slots are copied in separate loops, so that each loop's values fit the
  // registers.
  scratch_vector<line_start> line_starts(last - first);
  first_quotient_sequence starts(*table, first);
  word count = 0;
  const word* line = table->lines + first * line_words;
  for (word offset = 0, quotient = 0; offset != last - first;
       ++offset, line += line_words, quotient = starts.next() - first_quotient) {
    line_starts[offset] = {static_cast<std::uint32_t>(quotient), static_cast<std::uint32_t>(count)};
    const auto [low, high] = slot_marks(line, shape);
    if (const word used = popcount(low) + popcount(high); used <= shape.slots) [[likely]] {
      const word mark = quotient + count;  // The marks of a line have at most 119 bits.
      store(marks, mark / 8, low << mark % 8 | load<std::uint8_t>(marks, mark / 8));
      store(marks, mark / 8 + sizeof(word),
            high << mark % 8 | low >> 1 >> (word_bits - 1 - mark % 8));
      count += used;
    }
    count = overflow.leave_gap(offset, count);
  }
  line = table->lines + first * line_words;
  for (const line_start start : line_starts) {
    const word bit = flat_runs::margin_bits + word{start.slot} * shape.width;
    const word slot_byte = low_bits(load<std::uint8_t>(slots, bit / 8), bit % 8);
#pragma GCC unroll 4
    for (word i = 0; i < cache_line_bytes; i += sizeof(typename Cpu::word_vector)) {
      typename Cpu::word_vector bits;
      load_bits(bits, line + i / sizeof(word), shape.first_bit - bit % 8);
      store(slots, bit / 8 + i, bits);
    }
    store(slots, bit / 8,
          static_cast<std::uint8_t>(slot_byte | bits_from(line, shape.first_bit) << bit % 8));
    line += line_words;
  }
  const word slot_mask = low_bits(~word{0}, shape.width);
  overflow.fill_gaps([&](word index, word offset, word local_position) BLOOMERY_INLINE_LAMBDA {
    const word mark = line_starts[offset].quotient + (local_position >> shape.width) + index;
    marks[mark / word_bits] |= word{1} << mark % word_bits;
    // Writes whole words, since a load that partly overlaps the last store would stall on it.
    const word bit = flat_runs::margin_bits + index * shape.width;
    word* const low = slots + bit / word_bits;
    const word rotated = rotate_left(local_position & slot_mask, bit);
    const word in_low = slot_mask << bit % word_bits;
    low[0] ^= (low[0] ^ rotated) & in_low;
    low[1] ^= (low[1] ^ rotated) & (rotate_left(slot_mask, bit) ^ in_low);
  });
  runs.count = count;
  runs.first_quotient = first_quotient;
  return runs;
}

/// Returns the offset just after the `count`th one from offset `bit` on (a select). It counts zeros
/// instead if `flip` is all ones.
template <cpu_policy Cpu>
BLOOMERY_INLINE word bit_after(const word* marks, word bit, word count, word flip) {
  for (;; bit += window_bits) {
    const word window = low_bits(bits_from(marks, bit) ^ flip, window_bits);
    if (popcount(window) >= count) {
      return bit + trailing_zeros(Cpu::clear_lowest_ones(window, count - 1)) + 1;
    }
    count -= popcount(window);
  }
}

/// The slots of a `flat_runs` that go into one line.
struct slot_range {
  std::uint32_t first;
  std::uint32_t count;
};

/// Writes the marks of every line of a new table, and all of its overflow lines. Records in
/// `ranges` which slots go into each line, and returns the stash.
template <cpu_policy Cpu>
BLOOMERY_INLINE std::vector<word> write_marks(const flat_runs* runs, const hash_table* destination,
                                              slot_range* ranges) {
  const word line_slots = destination->line_shape.slots;
  const word empty_marks = destination->line_shape.last_mark - line_slots + 1;
  const word* const marks = runs->marks.data();
  overflow_writer overflow(*destination);
  first_quotient_sequence starts(*destination, 0);
  word* line = destination->lines;
  for (word quotient = 0, count = 0; line != destination->overflow_lines; line += line_words) {
    const word next = starts.next();
    const word first_mark = quotient + count;
    const word end = bit_after<Cpu>(marks, first_mark, next - quotient, ~word{0}) - next;
    word used = end - count;
    word end_mark = next + end;
    if (used > line_slots) [[unlikely]] {
      used = line_slots;
      end_mark = bit_after<Cpu>(marks, first_mark, used, 0);
      const word width = destination->line_shape.width;
      for (word index = count + used, mark = end_mark; index != end; ++index) {
        mark = bit_after<Cpu>(marks, mark, 1, 0);
        const word slot =
            low_bits(bits_from(runs->slots.data(), flat_runs::margin_bits + index * width), width);
        overflow.add(destination->line_number_of(line), quotient,
                     (mark - 1 - index - quotient) << width | slot);
      }
    }
    mark_words occupied, mask;
    load_bits(occupied, marks, first_mark);
    load_vector(mask, prefix_mask(end_mark - first_mark), 0);
    store_marks(line, occupied & mask, empty_marks + used);
    *ranges++ = {static_cast<std::uint32_t>(count), static_cast<std::uint32_t>(used)};
    quotient = next;
    count = end;
  }
  return overflow.finish();
}

/// Divides `runs` among all lines of a new table, and returns the stash. The marks and the slots
/// are written in separate loops, so that each loop's values fit the registers.
template <cpu_policy Cpu>
BLOOMERY_INLINE std::vector<word> write_packed_lines(const flat_runs* runs,
                                                     const hash_table* destination) {
  scratch_vector<slot_range> ranges(destination->shape.lines);
  std::vector<word> stash = Cpu::template call<&write_marks<Cpu>>(runs, destination, ranges.data());
  const word width = destination->line_shape.width;
  const word first_bit = destination->line_shape.first_bit;
  const std::uint8_t* const before = prefix_mask(first_bit);
  const word* const slots = runs->slots.data();
  word* line = destination->lines;
  for (const slot_range range : ranges) {
    const word bit = flat_runs::margin_bits + range.first * width - first_bit;
    const std::uint8_t* const through = prefix_mask(first_bit + range.count * width);
#pragma GCC unroll 4
    for (word i = 0; i < cache_line_bytes; i += sizeof(typename Cpu::word_vector)) {
      typename Cpu::word_vector bits, low, high, marks{};
      load_bits(bits, slots + i / sizeof(word), bit);
      load_vector(low, before, i);
      load_vector(high, through, i);
      if (i == 0) load_vector(marks, line, 0);
      store(line, i, (bits & (high ^ low)) | marks);
    }
    line += line_words;
  }
  return stash;
}

/// A block of eight slots takes a whole number of bytes, whatever their width.
inline constexpr word slots_in_block = 8;

/// Decodes a `flat_runs` into positions, a segment at a time.
template <cpu_policy Cpu>
class runs_reader {
 public:
  BLOOMERY_INLINE runs_reader(const flat_runs& runs, word width)
      : marks_(runs.marks),
        slots_(runs.slots.data()),
        width_(width),
        quotient_(runs.first_quotient) {}

  /// Returns the next positions, or none at the end.
  BLOOMERY_INLINE std::span<const word> read_segment() {
    const word count = Cpu::template call<&read_quotients>(this);
    Cpu::template call<&add_slots>(this, count);
    return {segment_.data(), count};
  }

 private:
  /// Fills the segment with the quotients of the next slots, and returns their number.
  BLOOMERY_INLINE static word read_quotients(runs_reader* self) {
    word* out = self->segment_.data();
    word quotient = self->quotient_;
    auto marks = self->marks_.begin();
    for (; marks != self->marks_.end() && out <= &self->segment_[slots_per_segment - word_bits];
         ++marks) {
      for (word pending = *marks; pending != 0; pending &= pending - 1) {
        *out++ = quotient-- + Cpu::first_one(pending);
      }
      quotient += word_bits;
    }
    std::fill_n(out, slots_in_block, 0);
    self->marks_ = {marks, self->marks_.end()};
    self->quotient_ = quotient;
    return static_cast<word>(out - self->segment_.data());
  }

  /// Turns the `count` quotients in the segment into positions. The nth slot of every block has the
  /// same byte offset and shift, so those are computed once.
  BLOOMERY_INLINE static void add_slots(runs_reader* self, word count) {
    using word_vector = typename Cpu::word_vector;
    constexpr word per_step = sizeof(word_vector) / sizeof(word);
    const word width = self->width_;
    std::array<word, slots_in_block> bytes, shifts, masks;
    for (word i = 0; i < slots_in_block; ++i) {
      const word bit = self->bit_ + i * width;
      bytes[i] = bit / 8;
      shifts[i] = bit % 8;
      masks[i] = low_bits(~word{0}, width);
    }
    const std::byte* block = reinterpret_cast<const std::byte*>(self->slots_);
    for (word first = 0; first < count; first += slots_in_block, block += width) {
#pragma GCC unroll 4
      for (word i = 0; i < slots_in_block; i += per_step) {
        word_vector slots, shift, mask, quotients;
        if constexpr (per_step == 2) {
          slots = word_vector{load(block, bytes[i]), load(block, bytes[i + 1])};
        } else {
          slots = word_vector{load(block, bytes[i]), load(block, bytes[i + 1]),
                              load(block, bytes[i + 2]), load(block, bytes[i + 3])};
        }
        load_vector(shift, &shifts[i], 0);
        load_vector(mask, masks.data(), 0);
        load_vector(quotients, &self->segment_[first + i], 0);
        store(&self->segment_[first + i], 0, quotients << width | (slots >> shift & mask));
      }
    }
    self->bit_ += count * width;
  }

  std::span<const word> marks_;  ///< The words that are not yet decoded.
  const word* slots_;
  word width_;
  word bit_ = flat_runs::margin_bits;  ///< The offset of the next slot.
  word quotient_;  ///< The next slot's quotient, if its mark were bit 0 of the next word.
  std::array<word, slots_per_segment + slots_in_block> segment_;
};

/// Visits all positions of `runs` in order, a segment at a time.
template <cpu_policy Cpu, std::invocable<std::span<const word>> Visit>
BLOOMERY_INLINE void for_each_segment_of(const flat_runs& runs, word width, Visit&& visit) {
  runs_reader<Cpu> slots(runs, width);
  for (auto segment = slots.read_segment(); !segment.empty(); segment = slots.read_segment()) {
    visit(segment);
  }
}

/// The `line_writer` of packed tables. It encodes positions into a `flat_runs`, and `finish`
/// divides that among the lines.
template <cpu_policy Cpu>
class runs_writer {
 public:
  BLOOMERY_INLINE runs_writer(const hash_table& destination, word slots)
      : destination_(destination),
        runs_(destination.shape.quotients(), slots, destination.line_shape.width) {}

  BLOOMERY_INLINE word* reserve(word count) {
    if (buffered_ + count > segment_.size()) Cpu::template call<&encode>(this);
    return segment_.data() + buffered_;
  }
  BLOOMERY_INLINE void commit(const word* end) {
    buffered_ = static_cast<word>(end - segment_.data());
  }

  BLOOMERY_INLINE std::vector<word> finish() {
    Cpu::template call<&encode>(this);
    return Cpu::template call<&write_packed_lines<Cpu>>(&runs_, &destination_);
  }

 private:
  /// Appends the buffered positions to `runs_`, and empties the buffer.
  BLOOMERY_INLINE static void encode(runs_writer* self) {
    const std::span positions = std::span(self->segment_).first(std::exchange(self->buffered_, 0));
    self->add_marks(positions);
    self->add_slots(positions);
    self->runs_.count += positions.size();
  }

  /// Sets the mark of each position. The marks of a block are gathered in a register, unless they
  /// lie too far apart.
  BLOOMERY_INLINE void add_marks(std::span<const word> positions) {
    const word width = destination_.line_shape.width;
    word* const marks = runs_.marks.data();
    const word count = runs_.count;
    const auto add = [marks](word bit, word ones) BLOOMERY_INLINE_LAMBDA {
      marks[bit / word_bits] |= ones << bit % word_bits;
      marks[bit / word_bits + 1] |= ones >> 1 >> (word_bits - 1 - bit % word_bits);
    };
    for (word i = 0; i < positions.size();) {
      const word first = positions[i] >> width;
      if (i + slots_in_block > positions.size() ||
          (positions[i + slots_in_block - 1] >> width) - first > word_bits - slots_in_block) {
        add(first + count + i++, 1);
        continue;
      }
      word ones = 0;
#pragma GCC unroll 8
      for (word j = 0; j < slots_in_block; ++j) {
        ones |= word{1} << j << ((positions[i + j] >> width) - first);
      }
      add(first + count + i, ones);
      i += slots_in_block;
    }
  }

  /// Appends the slot of each position, two at a time if two fit a word.
  BLOOMERY_INLINE void add_slots(std::span<const word> positions) {
    const word width = destination_.line_shape.width;
    const word slot_mask = low_bits(~word{0}, width);
    const word bit = flat_runs::margin_bits + runs_.count * width;
    word* next_word = runs_.slots.data() + bit / word_bits;
    word pending = *next_word;  // The bits of `*next_word` so far.
    word pending_bits = bit % word_bits;
    const auto add = [&](word bits, word count) BLOOMERY_INLINE_LAMBDA {
      pending |= bits << pending_bits;
      pending_bits += count;
      if (pending_bits < word_bits) return;
      *next_word++ = pending;
      pending_bits -= word_bits;
      pending = bits >> (count - pending_bits);
    };
    word i = 0;
    for (; 2 * width < word_bits && i + 1 < positions.size(); i += 2) {
      add((positions[i] & slot_mask) | (positions[i + 1] & slot_mask) << width, 2 * width);
    }
    for (; i < positions.size(); ++i) add(positions[i] & slot_mask, width);
    *next_word = pending;
  }

  const hash_table& destination_;
  flat_runs runs_;
  word buffered_ = 0;
  std::array<word, 2 * slots_per_segment> segment_;
};

}  // namespace bloomery::detail::compact

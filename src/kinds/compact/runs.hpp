// All runs of a packed table end to end, without its lines: the form in which it is rebuilt.
//
// Most steps of growth only cut the same runs into other lines, and move whole lines' worth of bits
// at a time. The others go through a list of entries.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "overflow_streams.hpp"

namespace bloomery::detail::compact {

struct runs {
  /// Several lines' worth are copied or compared at a time, so the slots have this much room before
  /// and after them.
  static constexpr word margin_bits = 6 * line_bits;

  runs(word quotients, word most_slots, unsigned slot_bits)
      : marks((quotients + most_slots + margin_bits) / word_bits),
        slots((most_slots * slot_bits + 2 * margin_bits) / word_bits) {}

  /// A word can be loaded from any bit of the marks below this.
  [[nodiscard]] word mark_bits() const noexcept { return (marks.size() - 1) * word_bits; }

  std::vector<word> marks;  ///< Slot number i, of quotient q, has a one at bit q + i.
  std::vector<word> slots;
  word count = 0;
  word first_quotient = 0;  ///< The one that the marks count from.
};

/// A vector's worth of bits, from `bit` on. It reads a byte more.
template <class Vector>
BLOOMERY_INLINE void load_bits(Vector& into, const void* bytes, word bit) {
  Vector high;
  load_vector(into, bytes, bit / 8);
  load_vector(high, bytes, bit / 8 + 1);
  into = into >> bit % 8 | high << (8 - bit % 8);
}

/// The first quotients of a packed table's lines one after another, without a division for each.
class first_quotients {
 public:
  BLOOMERY_INLINE first_quotients(const table& of, word number)
      : lines_(of.shape.lines),
        whole_step_(of.shape.quotients() / lines_),
        part_step_(of.shape.quotients() % lines_),
        quotient_(of.first_quotient(number)),
        surplus_(quotient_ * lines_ - number * of.shape.quotients()) {}

  BLOOMERY_INLINE word next() {
    const word carry = surplus_ < part_step_ ? 1 : 0;
    surplus_ += (lines_ & -carry) - part_step_;
    return quotient_ += whole_step_ + carry;
  }

 private:
  word lines_;
  word whole_step_;
  word part_step_;
  word quotient_;
  word surplus_;  ///< By which the quotient was rounded up, times the lines.
};

/// Where a line begins in the runs.
struct line_start {
  std::uint32_t quotient;
  std::uint32_t slot;
};

/// The runs of the lines from `first` up to `last`. Safe on a damaged table.
template <cpu_policy Cpu>
BLOOMERY_INLINE runs flatten(const table* in, word first, word last) {
  const line_shape own = in->own;
  const word first_quotient = in->first_quotient(first);
  runs all(in->first_quotient(last) - first_quotient,
           (last - first) * own.slots + most_overflow(*in, last - first), own.width);
  word* const marks = all.marks.data();
  word* const slots = all.slots.data();
  overflow_reader passed(*in, last - first);
  passed.read<Cpu>(first, last);
  // The marks and the slots each have a loop of their own, whose values then fit the registers.
  scratch_vector<line_start> line_starts(last - first);
  first_quotients starts(*in, first);
  word count = 0;
  const word* line = in->lines + first * line_words;
  for (word offset = 0, quotient = 0; offset != last - first;
       ++offset, line += line_words, quotient = starts.next() - first_quotient) {
    line_starts[offset] = {static_cast<std::uint32_t>(quotient), static_cast<std::uint32_t>(count)};
    const auto [low, high] = slot_marks(line, own);
    if (const word used = ones_in(low) + ones_in(high); used <= own.slots) [[likely]] {
      const word mark = quotient + count;  // The marks of a line have at most 119 bits.
      store(marks, mark / 8, low << mark % 8 | load<std::uint8_t>(marks, mark / 8));
      store(marks, mark / 8 + sizeof(word),
            high << mark % 8 | low >> 1 >> (word_bits - 1 - mark % 8));
      count += used;
    }
    count = passed.leave_gap(offset, count);
  }
  line = in->lines + first * line_words;
  for (const line_start each : line_starts) {
    const word bit = runs::margin_bits + word{each.slot} * own.width;
    const word slot_byte = low_bits(load<std::uint8_t>(slots, bit / 8), bit % 8);
#pragma GCC unroll 4
    for (word at = 0; at < cache_line_bytes; at += sizeof(typename Cpu::piece)) {
      typename Cpu::piece bits;
      load_bits(bits, line + at / sizeof(word), own.first_bit - bit % 8);
      store(slots, bit / 8 + at, bits);
    }
    store(slots, bit / 8,
          static_cast<std::uint8_t>(slot_byte | bits_from(line, own.first_bit) << bit % 8));
    line += line_words;
  }
  const word slot_mask = low_bits(~word{0}, own.width);
  passed.fill_gaps([&](word index, word offset, word wide) BLOOMERY_INLINE_LAMBDA {
    const word mark = line_starts[offset].quotient + (wide >> own.width) + index;
    marks[mark / word_bits] |= word{1} << mark % word_bits;
    // Whole words, since a load that overlaps the last store in part would wait for it.
    const word bit = runs::margin_bits + index * own.width;
    word* const low = slots + bit / word_bits;
    const word turned = turned_left(wide & slot_mask, bit);
    const word in_low = slot_mask << bit % word_bits;
    low[0] ^= (low[0] ^ turned) & in_low;
    low[1] ^= (low[1] ^ turned) & (turned_left(slot_mask, bit) ^ in_low);
  });
  all.count = count;
  all.first_quotient = first_quotient;
  return all;
}

/// The bit just after the next `count` ones from `bit` on, or zeros if `flip` is all ones.
template <cpu_policy Cpu>
BLOOMERY_INLINE word bit_after(const word* marks, word bit, word count, word flip) {
  for (;; bit += window_bits) {
    const word counted = low_bits(bits_from(marks, bit) ^ flip, window_bits);
    if (ones_in(counted) >= count) return bit + lowest_one(Cpu::skip(counted, count - 1)) + 1;
    count -= ones_in(counted);
  }
}

/// The slots that a line takes from the runs.
struct line_share {
  std::uint32_t first;
  std::uint32_t count;
};

/// Writes the marks of every line of a new table, and all of its spare lines. Returns the tail.
template <cpu_policy Cpu>
BLOOMERY_INLINE std::vector<word> cut_marks(const runs* all, const table* into,
                                            line_share* shares) {
  const word most = into->own.slots;
  const word empty_marks = into->own.last_mark - most + 1;
  const word* const marks = all->marks.data();
  overflow_writer passed(*into);
  first_quotients starts(*into, 0);
  word* line = into->lines;
  for (word quotient = 0, count = 0; line != into->spare_lines; line += line_words) {
    const word next = starts.next();
    const word first_mark = quotient + count;
    const word end = bit_after<Cpu>(marks, first_mark, next - quotient, ~word{0}) - next;
    word used = end - count;
    word end_mark = next + end;
    if (used > most) [[unlikely]] {
      used = most;
      end_mark = bit_after<Cpu>(marks, first_mark, used, 0);
      const word width = into->own.width;
      for (word index = count + used, mark = end_mark; index != end; ++index) {
        mark = bit_after<Cpu>(marks, mark, 1, 0);
        const word slot =
            low_bits(bits_from(all->slots.data(), runs::margin_bits + index * width), width);
        passed.add(into->number_of(line), quotient, (mark - 1 - index - quotient) << width | slot);
      }
    }
    front held, own;
    load_bits(held, marks, first_mark);
    load_vector(own, mask_of(end_mark - first_mark), 0);
    store_marks(line, held & own, empty_marks + used);
    *shares++ = {static_cast<std::uint32_t>(count), static_cast<std::uint32_t>(used)};
    quotient = next;
    count = end;
  }
  return passed.finish();
}

/// Writes every line of a new table, and returns the tail. The marks and the slots each have a loop
/// of their own, whose values then fit the registers.
template <cpu_policy Cpu>
BLOOMERY_INLINE std::vector<word> cut(const runs* all, const table* into) {
  scratch_vector<line_share> shares(into->shape.lines);
  std::vector<word> tail = Cpu::template call<&cut_marks<Cpu>>(all, into, shares.data());
  const word width = into->own.width;
  const word first_bit = into->own.first_bit;
  const std::uint8_t* const before = mask_of(first_bit);
  const word* const slots = all->slots.data();
  word* line = into->lines;
  for (const line_share each : shares) {
    const word bit = runs::margin_bits + each.first * width - first_bit;
    const std::uint8_t* const through = mask_of(first_bit + each.count * width);
#pragma GCC unroll 4
    for (word at = 0; at < cache_line_bytes; at += sizeof(typename Cpu::piece)) {
      typename Cpu::piece bits, low, high, marks{};
      load_bits(bits, slots + at / sizeof(word), bit);
      load_vector(low, before, at);
      load_vector(high, through, at);
      if (at == 0) load_vector(marks, line, 0);
      store(line, at, (bits & (high ^ low)) | marks);
    }
    line += line_words;
  }
  return tail;
}

/// So many slots of any width take whole bytes.
inline constexpr word slots_in_block = 8;

/// Lists the positions of runs.
template <cpu_policy Cpu>
class runs_reader {
 public:
  BLOOMERY_INLINE runs_reader(const runs& all, word width)
      : marks_(all.marks), slots_(all.slots.data()), width_(width), quotient_(all.first_quotient) {}

  /// Empty at the end.
  BLOOMERY_INLINE std::span<const word> read_chunk() {
    const word count = Cpu::template call<&read_quotients>(this);
    Cpu::template call<&add_slots>(this, count);
    return {chunk_.data(), count};
  }

 private:
  BLOOMERY_INLINE static word read_quotients(runs_reader* self) {
    word* out = self->chunk_.data();
    word quotient = self->quotient_;
    auto marks = self->marks_.begin();
    for (; marks != self->marks_.end() && out <= &self->chunk_[slots_in_chunk - word_bits];
         ++marks) {
      for (word left = *marks; left != 0; left &= left - 1)
        *out++ = quotient-- + Cpu::first_one(left);
      quotient += word_bits;
    }
    std::fill_n(out, slots_in_block, 0);
    self->marks_ = {marks, self->marks_.end()};
    self->quotient_ = quotient;
    return static_cast<word>(out - self->chunk_.data());
  }

  /// Each slot has the same byte and the same shift in every block.
  BLOOMERY_INLINE static void add_slots(runs_reader* self, word count) {
    using piece = typename Cpu::piece;
    constexpr word at_once = sizeof(piece) / sizeof(word);
    const word width = self->width_;
    std::array<word, slots_in_block> bytes, shifts, masks;
    for (word at = 0; at < slots_in_block; ++at) {
      const word bit = self->bit_ + at * width;
      bytes[at] = bit / 8;
      shifts[at] = bit % 8;
      masks[at] = low_bits(~word{0}, width);
    }
    const std::byte* block = reinterpret_cast<const std::byte*>(self->slots_);
    for (word first = 0; first < count; first += slots_in_block, block += width) {
#pragma GCC unroll 4
      for (word at = 0; at < slots_in_block; at += at_once) {
        piece slots, shift, mask, quotients;
        if constexpr (at_once == 2) {
          slots = piece{load(block, bytes[at]), load(block, bytes[at + 1])};
        } else {
          slots = piece{load(block, bytes[at]), load(block, bytes[at + 1]),
                        load(block, bytes[at + 2]), load(block, bytes[at + 3])};
        }
        load_vector(shift, &shifts[at], 0);
        load_vector(mask, masks.data(), 0);
        load_vector(quotients, &self->chunk_[first + at], 0);
        store(&self->chunk_[first + at], 0, quotients << width | (slots >> shift & mask));
      }
    }
    self->bit_ += count * width;
  }

  std::span<const word> marks_;  ///< Those that are left.
  const word* slots_;
  word width_;
  word bit_ = runs::margin_bits;
  word quotient_;  ///< That of the next slot, if its mark were the lowest bit of the next word.
  std::array<word, slots_in_chunk + slots_in_block> chunk_;
};

template <cpu_policy Cpu, std::invocable<std::span<const word>> Visit>
BLOOMERY_INLINE void for_each_chunk_of(const runs& all, word width, Visit&& visit) {
  runs_reader<Cpu> slots(all, width);
  for (auto chunk = slots.read_chunk(); !chunk.empty(); chunk = slots.read_chunk()) visit(chunk);
}

/// Gathers the runs of a new table from such lists, and then cuts them into its lines.
template <cpu_policy Cpu>
class runs_writer {
 public:
  BLOOMERY_INLINE runs_writer(const table& into, word slots)
      : into_(into), all_(into.shape.quotients(), slots, into.own.width) {}

  BLOOMERY_INLINE word* room_for(word count) {
    if (waiting_ + count > chunk_.size()) Cpu::template call<&encode>(this);
    return chunk_.data() + waiting_;
  }
  BLOOMERY_INLINE void take(const word* end) { waiting_ = static_cast<word>(end - chunk_.data()); }

  BLOOMERY_INLINE std::vector<word> finish() {
    Cpu::template call<&encode>(this);
    return Cpu::template call<&cut<Cpu>>(&all_, &into_);
  }

 private:
  BLOOMERY_INLINE static void encode(runs_writer* self) {
    const std::span positions = std::span(self->chunk_).first(std::exchange(self->waiting_, 0));
    self->add_marks(positions);
    self->add_slots(positions);
    self->all_.count += positions.size();
  }

  /// A block's marks are gathered in a register, unless they lie too far apart.
  BLOOMERY_INLINE void add_marks(std::span<const word> positions) {
    const word width = into_.own.width;
    word* const marks = all_.marks.data();
    const word count = all_.count;
    const auto add = [marks](word bit, word ones) BLOOMERY_INLINE_LAMBDA {
      marks[bit / word_bits] |= ones << bit % word_bits;
      marks[bit / word_bits + 1] |= ones >> 1 >> (word_bits - 1 - bit % word_bits);
    };
    for (word at = 0; at < positions.size();) {
      const word first = positions[at] >> width;
      if (at + slots_in_block > positions.size() ||
          (positions[at + slots_in_block - 1] >> width) - first > word_bits - slots_in_block) {
        add(first + count + at++, 1);
        continue;
      }
      word ones = 0;
#pragma GCC unroll 8
      for (word each = 0; each < slots_in_block; ++each) {
        ones |= word{1} << each << ((positions[at + each] >> width) - first);
      }
      add(first + count + at, ones);
      at += slots_in_block;
    }
  }

  BLOOMERY_INLINE void add_slots(std::span<const word> positions) {
    const word width = into_.own.width;
    const word slot_mask = low_bits(~word{0}, width);
    const word bit = runs::margin_bits + all_.count * width;
    word* next_word = all_.slots.data() + bit / word_bits;
    word pending = *next_word;  // The bits so far of that word.
    word pending_bits = bit % word_bits;
    const auto add = [&](word bits, word count) BLOOMERY_INLINE_LAMBDA {
      pending |= bits << pending_bits;
      pending_bits += count;
      if (pending_bits < word_bits) return;
      *next_word++ = pending;
      pending_bits -= word_bits;
      pending = bits >> (count - pending_bits);
    };
    word at = 0;
    for (; 2 * width < word_bits && at + 1 < positions.size(); at += 2) {
      add((positions[at] & slot_mask) | (positions[at + 1] & slot_mask) << width, 2 * width);
    }
    for (; at < positions.size(); ++at) add(positions[at] & slot_mask, width);
    *next_word = pending;
  }

  const table& into_;
  runs all_;
  word waiting_ = 0;
  std::array<word, 2 * slots_in_chunk> chunk_;
};

}  // namespace bloomery::detail::compact

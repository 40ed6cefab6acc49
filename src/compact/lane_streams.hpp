// All slots of a table of lanes as one ascending stream: the form in which such tables are rebuilt.
//
// A slot's *position* is its quotient in the whole table above the slot, which is the start of its
// line plus its lane. Positions pass through a buffer that stays in the first-level cache.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "lanes.hpp"
#include "overflow_streams.hpp"

namespace bloomery::detail::compact {

/// Signed, since AVX2 compares no other.
template <std::unsigned_integral Lane>
using lane_position = std::conditional_t<sizeof(Lane) == 2, std::int32_t, std::int64_t>;

/// The lines that are read at a time.
inline constexpr word lines_in_chunk = 64;

/// Safe on a damaged table.
template <lane_cpu_policy Cpu, std::unsigned_integral Lane>
class lane_reader {
  using line = lane_line<Cpu, Lane>;

 public:
  using position = lane_position<Lane>;

  BLOOMERY_INLINE lane_reader(const table& in, word first, word last)
      : in_(in),
        passed_(in, first),
        number_(first),
        last_(last),
        chunk_room_(std::min(lines_in_chunk, last - first) * line::size +
                    most_overflow(in, lines_in_chunk)) {}

  BLOOMERY_INLINE bool is_done() const { return number_ == last_; }
  /// The most that `read_chunk` writes.
  BLOOMERY_INLINE word chunk_room() const { return chunk_room_; }
  /// All positions below this have been read.
  BLOOMERY_INLINE word reached() const { return number_ * in_.lane_span; }

  /// Returns the end of the positions that it has read.
  BLOOMERY_INLINE position* read_chunk(position* out) {
    const word span = in_.lane_span;
    const word quotients = span >> in_.own.width;
    const word* const lines = in_.lines;
    const word end = std::min(last_, number_ + lines_in_chunk);
    for (word number = number_; number != end; ++number) {
      const word* const lanes = lines + number * line_words;
      const auto start = static_cast<position>(number * span);
      widen(lanes, start, out);
      const word used = line(lanes).used();
      out += used;
      if (used != line::size) continue;
      passed_.for_each(
          number, number * quotients, (number + 1) * quotients,
          [&](word wide) BLOOMERY_INLINE_LAMBDA { *out++ = start + static_cast<position>(wide); });
    }
    number_ = end;
    return out;
  }

 private:
  /// Writes a position for every lane, empty or not.
  BLOOMERY_INLINE static void widen(const word* lanes, position start, position* out) {
    using vector = typename line::vector;
    using positions = typename lane_vectors<position, sizeof(vector)>::vector;
    constexpr std::size_t count = line::vectors::lanes;
    positions starts;
    Cpu::broadcast(starts, start);
    line::for_each_part([&]<std::size_t... Index>(
        std::index_sequence<Index...>) BLOOMERY_INLINE_LAMBDA {
      return [&](std::size_t at) BLOOMERY_INLINE_LAMBDA {
        vector own;
        load_vector(own, lanes, at * sizeof own);
        const vector low =
            __builtin_shufflevector(own, vector{}, (Index / 2 + Index % 2 * count)...);
        const vector high =
            __builtin_shufflevector(own, vector{}, ((count + Index) / 2 + Index % 2 * count)...);
        store(out, 2 * at * sizeof own, reinterpret_cast<positions>(low) + starts);
        store(out, (2 * at + 1) * sizeof own, reinterpret_cast<positions>(high) + starts);
      };
    }(std::make_index_sequence<count>()));
  }

  const table& in_;
  overflow_reader<Cpu> passed_;
  word number_;
  word last_;
  word chunk_room_;
};

/// Writes every line of a new table. Positions that are out of order do no harm.
template <lane_cpu_policy Cpu, std::unsigned_integral Lane>
class lane_writer {
  using line = lane_line<Cpu, Lane>;

 public:
  using position = lane_position<Lane>;

  BLOOMERY_INLINE lane_writer(const table& into, word slots)
      : into_(into),
        passed_(into),
        buffer_(std::min(slots, lines_in_chunk * line::size) + 2 * line::size) {}

  BLOOMERY_INLINE void append(word quotient, word slot) {
    const word next = quotient << slot_bits | slot;
    if (waiting_ + line::size == buffer_.size()) [[unlikely]]
      Cpu::template call<&make_way>(this, next);
    buffer_[waiting_++] = static_cast<position>(next);
  }

  /// Where so many more positions can be put,
  BLOOMERY_INLINE position* room_for(word count) {
    buffer_.resize(std::max<word>(buffer_.size(), waiting_ + count + line::size));
    return buffer_.data() + waiting_;
  }

  /// and their end. Writes the lines that lie below `reached`, for which no more will come.
  BLOOMERY_INLINE void take(position* end, word reached) {
    waiting_ = static_cast<word>(end - buffer_.data());
    Cpu::template call<&write_lines>(this, reached);
  }

  BLOOMERY_INLINE std::vector<word> finish() {
    Cpu::template call<&write_lines>(this, ~word{0});
    return passed_.finish();
  }

 private:
  static constexpr unsigned slot_bits = 8 * sizeof(Lane) - lane_quotient_bits;

  BLOOMERY_INLINE static void make_way(lane_writer* self, word reached) {
    Cpu::template call<&write_lines>(self, reached);
    self->room_for(self->waiting_ + 1);  // Crowded slots may fill it before their line is complete.
  }

  BLOOMERY_INLINE static void write_lines(lane_writer* self, word reached) {
    const word span = self->into_.lane_span;
    word* const lines = self->into_.lines;
    const position* next = self->buffer_.data();
    position* const end = self->buffer_.data() + self->waiting_;
    std::fill_n(end, line::size, std::numeric_limits<position>::max());
    const word last = std::min<word>(self->into_.shape.lines, reached / span);
    word number = self->number_;
    for (; number < last; ++number) {
      const auto start = static_cast<position>(number * span);
      const auto limit = static_cast<position>((number + 1) * span);
      next += narrow(next, start, static_cast<position>(span), lines + number * line_words);
      for (; *next < limit; ++next) {
        self->passed_.add(number, number * (span >> slot_bits), static_cast<Lane>(*next - start));
      }
    }
    self->number_ = number;
    self->waiting_ = static_cast<word>(end - next);
    std::memmove(self->buffer_.data(), next, self->waiting_ * sizeof(position));
  }

  /// Fills a line with those of the next positions that lie in it, and returns their number.
  BLOOMERY_INLINE static word narrow(const position* next, position start, position span,
                                     word* lanes) {
    using vector = typename line::vector;
    using positions = typename lane_vectors<position, sizeof(vector)>::vector;
    positions starts, spans;
    Cpu::broadcast(starts, start);
    Cpu::broadcast(spans, span);
    typename line::vectors inverted;
    line::for_each_part([&]<std::size_t... Index>(
        std::index_sequence<Index...>) BLOOMERY_INLINE_LAMBDA {
      return [&](std::size_t at) BLOOMERY_INLINE_LAMBDA {
        positions low, high;
        load_vector(low, next, 2 * at * sizeof low);
        load_vector(high, next, (2 * at + 1) * sizeof high);
        low -= starts;
        high -= starts;
        low = low < spans ? low : ~positions{};
        high = high < spans ? high : ~positions{};
        const vector made = __builtin_shufflevector(reinterpret_cast<vector>(low),
                                                    reinterpret_cast<vector>(high), (2 * Index)...);
        store(lanes, at * sizeof made, made);
        inverted.parts[at] = ~made;
      };
    }(std::make_index_sequence<line::vectors::lanes>()));
    return line::size - ones_in(Cpu::zeros(inverted)) / Cpu::template mask_stride<Lane>;
  }

  const table& into_;
  overflow_writer<Cpu> passed_;
  scratch_vector<position>
      buffer_;  ///< It has a line's worth of room after those that are waiting.
  word waiting_ = 0;
  word number_ = 0;  ///< Of the first line that is not written yet.
};

}  // namespace bloomery::detail::compact

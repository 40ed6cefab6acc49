// All slots of a table of lanes as one ascending stream: the form in which such tables are rebuilt.
//
// A slot's position is the start of its line plus its lane.
#pragma once

#include <algorithm>
#include <array>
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
        passed_(in, std::min(lines_in_chunk, last - first)),
        number_(first),
        last_(last),
        chunk_room_(std::min(lines_in_chunk, last - first) * line::size +
                    most_overflow(in, lines_in_chunk)) {}

  BLOOMERY_INLINE bool is_done() const { return number_ == last_; }
  /// The most that `read_chunk` writes.
  BLOOMERY_INLINE word chunk_room() const { return chunk_room_; }

  /// Returns the end of the positions that it has read.
  BLOOMERY_INLINE position* read_chunk(position* out) {
    const word span = in_.lane_span;
    const word first = number_;
    number_ = std::min(last_, first + lines_in_chunk);
    passed_.read<Cpu>(first, number_);
    const word* lanes = in_.lines + first * line_words;
    word count = 0;
    for (word offset = 0, lines = number_ - first; offset != lines; ++offset, lanes += line_words) {
      const word used = line(lanes).used();
      widen(lanes, static_cast<position>((first + offset) * span), out + count);
      count = passed_.leave_gap(offset, count + used);
    }
    passed_.fill_gaps([&](word index, word offset, word wide) BLOOMERY_INLINE_LAMBDA {
      out[index] = static_cast<position>((first + offset) * span + wide);
    });
    return out + count;
  }

 private:
  /// Writes a position for every lane, empty or not.
  BLOOMERY_INLINE static void widen(const word* lanes, position start, position* out) {
    using vector = typename line::vector;
    using positions = typename lane_vectors<position, sizeof(vector)>::vector;
    constexpr std::size_t count = line::vectors::lanes;
    positions starts;
    Cpu::broadcast(starts, start);
    for_each_part<typename line::vectors>([&]<std::size_t... Index>(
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
  overflow_reader passed_;
  word number_;
  word last_;
  word chunk_room_;
};

/// Turns the positions of one table into those of its successor, which has the quotients from
/// `first` to `last`. If that doubles them, each fingerprint gives up its first bit.
template <lane_cpu_policy Cpu, std::unsigned_integral Lane>
class lane_rebaser {
 public:
  using position = lane_position<Lane>;

  BLOOMERY_INLINE lane_rebaser(const table& from, word first, word last, bool doubles)
      : width_(from.own.width),
        origin_(static_cast<position>(first << width_)),
        limit_(static_cast<position>((last + 1) << width_)),
        moved_(doubles ? -static_cast<position>(from.own.ones) : 0),
        needed_(static_cast<position>(((word{1} << (doubles ? width_ - 2 : width_)) - 1) &
                                      -from.own.ones)) {}

  /// In place. Returns the end of those that are left.
  BLOOMERY_INLINE position* rebase(position* begin, position* end) {
    const std::span all(begin, end);
    const position* next = first_from(all, origin_);
    const position* const last = first_from(all, limit_);
    typename vectors::vector origins, moved, needed;
    Cpu::broadcast(origins, origin_);
    Cpu::broadcast(moved, moved_);
    Cpu::broadcast(needed, needed_);
    position* out = begin;
    while (next != last) {
      for (vectors own, kept; last - next >= at_once; next += at_once, out += at_once) {
        for_each_part<vectors>([&](std::size_t at) BLOOMERY_INLINE_LAMBDA {
          load_vector(own.parts[at], next, at * sizeof origins);
          own.parts[at] -= origins;
          kept.parts[at] = own.parts[at] & needed;
        });
        if (Cpu::has_zero(kept)) [[unlikely]]
          break;
        for_each_part<vectors>([&](std::size_t at) BLOOMERY_INLINE_LAMBDA {
          store(out, at * sizeof origins, own.parts[at] + (own.parts[at] & moved));
        });
      }
      for (const position* const stop = next + std::min(at_once, last - next); next != stop;
           ++next) {
        if ((*next & needed_) != 0) {
          *out++ = *next - origin_ + ((*next - origin_) & moved_);
        } else {
          const auto listed = static_cast<word>(*next);
          too_short_.push_back({listed >> width_, low_bits(listed, width_)});
        }
      }
    }
    return out;
  }

  /// Those whose fingerprints had one bit or none, with their old quotients.
  BLOOMERY_INLINE std::vector<item> take_too_short() { return std::move(too_short_); }

 private:
  using vectors = lane_vectors<position, Cpu::vector_bytes>;
  static constexpr std::ptrdiff_t at_once = cache_line_bytes / sizeof(position);

  word width_;
  position origin_;
  position limit_;
  position moved_;   ///< The bits that move up by one. Those of a count do not.
  position needed_;  ///< A slot that stays has a one among these.
  std::vector<item> too_short_;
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
        buffer_(std::min(slots, 2 * lines_in_chunk * line::size) + spare_room) {}

  /// For any number of positions.
  BLOOMERY_INLINE position* room_for(word count) {
    if (waiting_ + count + line::size > buffer_.size()) {
      if (waiting_ != 0) {
        Cpu::template call<&write_lines>(this, static_cast<word>(buffer_[waiting_ - 1]));
      }
      if (waiting_ + count + line::size > buffer_.size())
        buffer_.resize(2 * waiting_ + count + spare_room);
    }
    return buffer_.data() + waiting_;
  }
  BLOOMERY_INLINE void take(const position* end) {
    waiting_ = static_cast<word>(end - buffer_.data());
  }

  BLOOMERY_INLINE std::vector<word> finish() {
    Cpu::template call<&write_lines>(this, ~word{0});
    return passed_.finish();
  }

 private:
  static constexpr unsigned slot_bits = 8 * sizeof(Lane) - lane_quotient_bits;
  /// A line's slots begin where the last line's end, which takes some 30 cycles to find. So several
  /// stretches of lines are written side by side.
  static constexpr word stretches = 4;
  static constexpr word most_in_stretch = 32;
  /// In the buffer: for the positions of a line that is not complete, and for those past every
  /// line.
  static constexpr word spare_room = 4 * line::size;

  /// Writes the lines that lie below `reached`, and moves the other positions to the buffer's
  /// front.
  BLOOMERY_INLINE static void write_lines(lane_writer* self, word reached) {
    position* next = self->buffer_.data();
    position* const end = next + self->waiting_;
    std::fill_n(end, line::size, std::numeric_limits<position>::max());
    const word last = std::min<word>(self->into_.shape.lines, reached / self->into_.lane_span);
    while (self->number_ + stretches <= last) {
      const word each = std::min(most_in_stretch, (last - self->number_) / stretches);
      next = self->write_stretches<stretches>({next, end}, each);
    }
    if (self->number_ < last) next = self->write_stretches<1>({next, end}, last - self->number_);
    self->waiting_ = static_cast<word>(end - next);
    std::memmove(self->buffer_.data(), next, self->waiting_ * sizeof(position));
  }

  /// Writes `Count` times `each` lines, and returns the first position after theirs.
  template <word Count>
  BLOOMERY_INLINE position* write_stretches(std::span<position> waiting, word each) {
    const word span = into_.lane_span;
    word* const lines = into_.lines;
    const word first = number_;
    std::array<position*, Count> next{waiting.data()};
    for (word at = 1; at < Count; ++at) {
      next[at] = first_from(waiting, static_cast<position>((first + at * each) * span));
    }
    // Spare lines are written in order, so the lines that overflow are only noted at first.
    std::array<const position*, Count * most_in_stretch> further;
    std::array<std::uint32_t, Count> overflowed{};
    for (word step = 0; step < each; ++step) {
#pragma GCC unroll 4
      for (word at = 0; at < Count; ++at) {
        const word number = first + at * each + step;
        const auto limit = static_cast<position>((number + 1) * span);
        next[at] += narrow(next[at], static_cast<position>(number * span),
                           static_cast<position>(span), lines + number * line_words);
        if (*next[at] >= limit) [[likely]]
          continue;
        further[at * most_in_stretch + step] = next[at];
        overflowed[at] |= 1U << step;
        while (*++next[at] < limit) {
        }
      }
    }
    for (word at = 0; at < Count; ++at) {
      for (word left = overflowed[at]; left != 0; left &= left - 1) {
        const word number = first + at * each + lowest_one(left);
        const auto start = static_cast<position>(number * span);
        const auto limit = static_cast<position>((number + 1) * span);
        for (const position* slot = further[at * most_in_stretch + lowest_one(left)]; *slot < limit;
             ++slot) {
          passed_.add(number, number * (span >> slot_bits), static_cast<Lane>(*slot - start));
        }
      }
    }
    number_ += Count * each;
    return next.back();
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
    for_each_part<typename line::vectors>([&]<std::size_t... Index>(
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
    return line::size - ones_in(zero_lanes<Cpu>(inverted));
  }

  const table& into_;
  overflow_writer passed_;
  scratch_vector<position> buffer_;
  word waiting_ = 0;
  word number_ = 0;  ///< Of the first line that is not written yet.
};

}  // namespace bloomery::detail::compact

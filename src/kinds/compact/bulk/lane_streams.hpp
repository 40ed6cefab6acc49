// Streaming the slots of a table of lanes as positions in ascending order. A resize pipes a
// `lane_reader` through a `lane_rebaser` into a `lane_writer`.
//
// A slot's position is its lane plus its line's number times `hash_table::lane_span`.
//
// table/hash_table.hpp has a glossary of the terms.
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

#include "../lines/lane_line.hpp"
#include "overflow_streams.hpp"

namespace bloomery::detail::compact {

/// A position has twice the width of a lane. It is signed, since AVX2 has only signed comparisons.
template <std::unsigned_integral Lane>
using lane_position = std::conditional_t<sizeof(Lane) == 2, std::int32_t, std::int64_t>;

inline constexpr word lines_per_segment = 64;

/// Reads the positions of the lines [first, last), overflowed slots included, a segment at a time.
/// Safe on a damaged table.
template <lane_cpu_policy Cpu, std::unsigned_integral Lane>
class lane_reader {
  using line = lane_line<Cpu, Lane>;

 public:
  using position = lane_position<Lane>;

  BLOOMERY_INLINE lane_reader(const hash_table& table, word first, word last)
      : table_(table),
        overflow_(table, std::min(lines_per_segment, last - first)),
        next_line_(first),
        end_line_(last),
        max_segment_size_(std::min(lines_per_segment, last - first) * line::size +
                          max_overflow_slots(table, lines_per_segment)) {}

  BLOOMERY_INLINE bool is_done() const { return next_line_ == end_line_; }
  /// Returns the size of the buffer that `read_segment` needs.
  BLOOMERY_INLINE word max_segment_size() const { return max_segment_size_; }

  /// Writes the positions of the next lines to `out`, and returns their end.
  BLOOMERY_INLINE position* read_segment(position* out) {
    const word span = table_.lane_span;
    const word first = next_line_;
    next_line_ = std::min(end_line_, first + lines_per_segment);
    overflow_.read<Cpu>(first, next_line_);
    const word* lanes = table_.lines + first * line_words;
    word count = 0;
    for (word offset = 0, lines = next_line_ - first; offset != lines;
         ++offset, lanes += line_words) {
      const word used = line(lanes).used();
      widen(lanes, static_cast<position>((first + offset) * span), out + count);
      count = overflow_.leave_gap(offset, count + used);
    }
    overflow_.fill_gaps([&](word index, word offset, word local_position) BLOOMERY_INLINE_LAMBDA {
      out[index] = static_cast<position>((first + offset) * span + local_position);
    });
    return out + count;
  }

 private:
  /// Zero-extends every lane of a line, empty or not, and adds `start` to make it a position.
  BLOOMERY_INLINE static void widen(const word* lanes, position start, position* out) {
    using vector = typename line::vector;
    using positions = typename lane_vectors<position, sizeof(vector)>::vector;
    constexpr std::size_t count = line::vectors::lanes;
    positions starts;
    Cpu::broadcast(starts, start);
    for_each_part<typename line::vectors>([&]<std::size_t... Index>(
        std::index_sequence<Index...>) BLOOMERY_INLINE_LAMBDA {
      return [&](std::size_t i) BLOOMERY_INLINE_LAMBDA {
        vector current;
        load_vector(current, lanes, i * sizeof current);
        const vector low =
            __builtin_shufflevector(current, vector{}, (Index / 2 + Index % 2 * count)...);
        const vector high = __builtin_shufflevector(current, vector{},
                                                    ((count + Index) / 2 + Index % 2 * count)...);
        store(out, 2 * i * sizeof current, reinterpret_cast<positions>(low) + starts);
        store(out, (2 * i + 1) * sizeof current, reinterpret_cast<positions>(high) + starts);
      };
    }(std::make_index_sequence<count>()));
  }

  const hash_table& table_;
  overflow_reader overflow_;
  word next_line_;
  word end_line_;
  word max_segment_size_;
};

/// Converts the positions of one table to those of its replacement, which takes over the quotients
/// from `first` to `last` inclusive. If the replacement `doubles` the quotients, the first bit of
/// each fingerprint moves into the quotient.
template <lane_cpu_policy Cpu, std::unsigned_integral Lane>
class lane_rebaser {
 public:
  using position = lane_position<Lane>;

  BLOOMERY_INLINE lane_rebaser(const hash_table& source, word first, word last, bool doubles)
      : width_(source.line_shape.width),
        origin_(static_cast<position>(first << width_)),
        limit_(static_cast<position>((last + 1) << width_)),
        shifted_bits_(doubles ? -static_cast<position>(source.line_shape.fingerprint_lsbs) : 0),
        required_bits_(static_cast<position>(((word{1} << (doubles ? width_ - 2 : width_)) - 1) &
                                             -source.line_shape.fingerprint_lsbs)) {}

  /// Converts positions in place, and drops those that are out of range or too short. Returns the
  /// new end.
  BLOOMERY_INLINE position* rebase(position* begin, position* end) {
    const std::span positions(begin, end);
    const position* next = safe_lower_bound(positions, origin_);
    const position* const last = safe_lower_bound(positions, limit_);
    typename vectors::vector origins, shifted_bits, required_bits;
    Cpu::broadcast(origins, origin_);
    Cpu::broadcast(shifted_bits, shifted_bits_);
    Cpu::broadcast(required_bits, required_bits_);
    position* out = begin;
    while (next != last) {
      // Converts whole vectors until one has a slot that is too short. The scalar loop then takes
      // it.
      for (vectors current, kept; last - next >= per_step; next += per_step, out += per_step) {
        for_each_part<vectors>([&](std::size_t i) BLOOMERY_INLINE_LAMBDA {
          load_vector(current.parts[i], next, i * sizeof origins);
          current.parts[i] -= origins;
          kept.parts[i] = current.parts[i] & required_bits;
        });
        if (Cpu::has_zero(kept)) [[unlikely]]
          break;
        for_each_part<vectors>([&](std::size_t i) BLOOMERY_INLINE_LAMBDA {
          store(out, i * sizeof origins, current.parts[i] + (current.parts[i] & shifted_bits));
        });
      }
      for (const position* const stop = next + std::min(per_step, last - next); next != stop;
           ++next) {
        if ((*next & required_bits_) != 0) {
          *out++ = *next - origin_ + ((*next - origin_) & shifted_bits_);
        } else {
          const auto short_position = static_cast<word>(*next);
          too_short_.push_back({short_position >> width_, low_bits(short_position, width_)});
        }
      }
    }
    return out;
  }

  /// Returns the slots that were dropped because their fingerprints had at most one bit before the
  /// terminator, with their old quotients.
  BLOOMERY_INLINE std::vector<tagged_slot> take_too_short() { return std::move(too_short_); }

 private:
  using vectors = lane_vectors<position, Cpu::vector_bytes>;
  static constexpr std::ptrdiff_t per_step = cache_line_bytes / sizeof(position);

  word width_;
  position origin_;         ///< The first position to keep, which becomes 0.
  position limit_;          ///< The end of the positions to keep.
  position shifted_bits_;   ///< The bits that a doubling shifts up: all but the count.
  position required_bits_;  ///< A slot is too short unless it has a one among these.
  std::vector<tagged_slot> too_short_;
};

/// The `line_writer` of tables of lanes. It is memory-safe even if positions arrive out of order,
/// as they may from a damaged table.
template <lane_cpu_policy Cpu, std::unsigned_integral Lane>
class lane_writer {
  using line = lane_line<Cpu, Lane>;

 public:
  using position = lane_position<Lane>;

  BLOOMERY_INLINE lane_writer(const hash_table& destination, word slots)
      : destination_(destination),
        overflow_(destination),
        buffer_(std::min(slots, 2 * lines_per_segment * line::size) + buffer_margin) {}

  /// Returns a buffer for `count` more positions. `count` may be of any size.
  BLOOMERY_INLINE position* reserve(word count) {
    if (buffered_ + count + line::size > buffer_.size()) {
      if (buffered_ != 0) {
        Cpu::template call<&write_lines>(this, static_cast<word>(buffer_[buffered_ - 1]));
      }
      if (buffered_ + count + line::size > buffer_.size()) {
        buffer_.resize(2 * buffered_ + count + buffer_margin);
      }
    }
    return buffer_.data() + buffered_;
  }
  BLOOMERY_INLINE void commit(const position* end) {
    buffered_ = static_cast<word>(end - buffer_.data());
  }

  BLOOMERY_INLINE std::vector<word> finish() {
    Cpu::template call<&write_lines>(this, ~word{0});
    return overflow_.finish();
  }

 private:
  static constexpr unsigned slot_bits = 8 * sizeof(Lane) - lane_tag_bits;
  /// A line's slots begin where those of the previous line end, which takes about 30 cycles to
  /// find. To hide that latency, this many stretches of consecutive lines are written interleaved.
  static constexpr word interleave = 4;
  static constexpr word max_stretch_lines = 32;
  /// Extra space in the buffer, for the positions of an incomplete line and for the sentinels.
  static constexpr word buffer_margin = 4 * line::size;

  /// Writes each line that lies wholly below `position_limit`, and moves the remaining positions to
  /// the front of the buffer.
  BLOOMERY_INLINE static void write_lines(lane_writer* self, word position_limit) {
    position* next = self->buffer_.data();
    position* const end = next + self->buffered_;
    std::fill_n(end, line::size, std::numeric_limits<position>::max());  // Sentinels.
    const word last = std::min<word>(self->destination_.shape.lines,
                                     position_limit / self->destination_.lane_span);
    while (self->next_line_ + interleave <= last) {
      const word stretch_lines =
          std::min(max_stretch_lines, (last - self->next_line_) / interleave);
      next = self->write_stretches<interleave>({next, end}, stretch_lines);
    }
    if (self->next_line_ < last) {
      next = self->write_stretches<1>({next, end}, last - self->next_line_);
    }
    self->buffered_ = static_cast<word>(end - next);
    std::memmove(self->buffer_.data(), next, self->buffered_ * sizeof(position));
  }

  /// Writes `Count` stretches of `stretch_lines` lines each. Returns the first position that is
  /// left.
  template <word Count>
  BLOOMERY_INLINE position* write_stretches(std::span<position> buffered, word stretch_lines) {
    const word span = destination_.lane_span;
    word* const lines = destination_.lines;
    const word first = next_line_;
    std::array<position*, Count> next{buffered.data()};
    for (word i = 1; i < Count; ++i) {
      next[i] =
          safe_lower_bound(buffered, static_cast<position>((first + i * stretch_lines) * span));
    }
    // Overflow lines must be written in order, so this loop only notes which lines overflow.
    std::array<const position*, Count * max_stretch_lines> first_overflowed;
    std::array<std::uint32_t, Count> overflowed{};
    for (word step = 0; step < stretch_lines; ++step) {
#pragma GCC unroll 4
      for (word i = 0; i < Count; ++i) {
        const word line_number = first + i * stretch_lines + step;
        const auto limit = static_cast<position>((line_number + 1) * span);
        next[i] += narrow(next[i], static_cast<position>(line_number * span),
                          static_cast<position>(span), lines + line_number * line_words);
        if (*next[i] >= limit) [[likely]]
          continue;
        first_overflowed[i * max_stretch_lines + step] = next[i];
        overflowed[i] |= 1U << step;
        while (*++next[i] < limit) {
        }
      }
    }
    for (word i = 0; i < Count; ++i) {
      for (word pending = overflowed[i]; pending != 0; pending &= pending - 1) {
        const word line_number = first + i * stretch_lines + trailing_zeros(pending);
        const auto start = static_cast<position>(line_number * span);
        const auto limit = static_cast<position>((line_number + 1) * span);
        for (const position* slot =
                 first_overflowed[i * max_stretch_lines + trailing_zeros(pending)];
             *slot < limit; ++slot) {
          overflow_.add(line_number, line_number * (span >> slot_bits),
                        static_cast<Lane>(*slot - start));
        }
      }
    }
    next_line_ += Count * stretch_lines;
    return next.back();
  }

  /// Fills a line from the positions at `next` that belong to it, as far as they fit. Returns how
  /// many it took.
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
      return [&](std::size_t i) BLOOMERY_INLINE_LAMBDA {
        positions low, high;
        load_vector(low, next, 2 * i * sizeof low);
        load_vector(high, next, (2 * i + 1) * sizeof high);
        low -= starts;
        high -= starts;
        low = low < spans ? low : ~positions{};
        high = high < spans ? high : ~positions{};
        const vector narrowed = __builtin_shufflevector(
            reinterpret_cast<vector>(low), reinterpret_cast<vector>(high), (2 * Index)...);
        store(lanes, i * sizeof narrowed, narrowed);
        inverted.parts[i] = ~narrowed;
      };
    }(std::make_index_sequence<line::vectors::lanes>()));
    return line::size - popcount(zero_lanes<Cpu>(inverted));
  }

  const hash_table& destination_;
  overflow_writer overflow_;
  scratch_vector<position> buffer_;
  word buffered_ = 0;
  word next_line_ = 0;
};

}  // namespace bloomery::detail::compact

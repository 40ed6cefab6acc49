// The format of `optimize_for::speed`: lines whose slots are vector lanes, as in lanes.hpp.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <vector>

#include "lane_streams.hpp"
#include "line_policy.hpp"

namespace bloomery::detail::compact {

/// line_policy.hpp describes the members.
template <lane_cpu_policy Cpu, std::unsigned_integral Lane>
class lane_lines {
  using line_type = lane_line<Cpu, Lane>;

 public:
  using cpu = Cpu;
  using writer = lane_writer<Cpu, Lane>;
  static constexpr line_format format =
      sizeof(Lane) == 2 ? line_format::lanes16 : line_format::lanes32;

  struct place {
    word* line;
    Lane asked;  ///< The digest's quotient in the line, and its next bits.
  };

  class probe {
   public:
    BLOOMERY_INLINE probe(const table& in, place at)
        : lanes_(at.line), at_(at), last_(line_type::last(at.line)), bits_(compared_bits(in)) {}

    BLOOMERY_INLINE bool is_partial(const table& /*in*/) const {
      return last_ <= (at_.asked | slot_mask);
    }
    BLOOMERY_INLINE bool has_match() const { return lanes_.has_match(at_.asked, bits_); }
    BLOOMERY_INLINE word matches() const { return lanes_.matches(at_.asked, bits_); }

    BLOOMERY_INLINE void insert(const table& in) const {
      const auto last_one = static_cast<Lane>(-bits_);
      add_lane(in, at_.line, lanes_, last_, static_cast<Lane>((at_.asked & bits_) | last_one));
    }

    BLOOMERY_INLINE word match(const table& /*in*/) const { return matching_lane() & slot_mask; }
    BLOOMERY_INLINE void add_to_match(const table& /*in*/, word change) const {
      store(at_.line, line_type::index_of(matches()) * sizeof(Lane),
            static_cast<Lane>(matching_lane() + change));
    }
    BLOOMERY_INLINE void remove_match(const table& in) const {
      remove_lane(in, at_.line, lanes_, last_, matching_lane());
    }

   private:
    BLOOMERY_INLINE Lane matching_lane() const {
      return line_type::at(at_.line, line_type::index_of(matches()));
    }

    line_type lanes_;
    place at_;
    Lane last_;
    Lane bits_;
  };

  BLOOMERY_INLINE static place place_of(const table& in, word hashed) {
    // The bits of the digest that lie above the lane cancel out, or fall off its top.
    const word number = in.quotient_of(hashed) * in.line_step >> 32;
    const auto shift = format == line_format::lanes16 ? in.fingerprint_shift : in.lane_shift;
    return {
        in.lines + number * line_words,
        static_cast<Lane>((hashed >> shift) - static_cast<std::uint32_t>(number) * in.lane_span)};
  }
  BLOOMERY_INLINE static bool is_full(const table& /*in*/, const word* line) {
    return line_type::last(line) != line_type::empty;
  }

  template <std::invocable<word> Visit>
  BLOOMERY_INLINE static void for_each_in_line(const table& /*in*/, home at, Visit& visit) {
    const word run = line_type(at.line).equal(lane_of(at, 0), static_cast<Lane>(~slot_mask));
    for (word left = run; left != 0; left &= left - 1) {
      visit(line_type::at(at.line, line_type::index_of(left)) & slot_mask);
    }
  }
  BLOOMERY_INLINE static bool matches_in_line(const table& in, home at) {
    return line_type(at.line).has_match(lane_of(at, at.fingerprint << in.shape.count_bits),
                                        compared_bits(in));
  }
  BLOOMERY_INLINE static bool may_overflow(const table& /*in*/, home at) {
    return line_type::last(at.line) <= lane_of(at, slot_mask);
  }

  BLOOMERY_INLINE static void insert(const table& in, home at, word slot) {
    add_lane(in, at.line, line_type(at.line), line_type::last(at.line), lane_of(at, slot));
  }
  BLOOMERY_INLINE static bool remove(const table& in, home at, word slot) {
    const Lane last = line_type::last(at.line);
    if (lane_of(at, slot) > last) return false;
    remove_lane(in, at.line, line_type(at.line), last, lane_of(at, slot));
    return true;
  }

  template <std::invocable<item> Visit>
  BLOOMERY_INLINE static void for_each_item(const table& in, word first, word last, Visit&& visit) {
    reader lines(in, first, last);
    scratch_vector<position> chunk(lines.chunk_room());
    while (!lines.is_done()) {
      position* const end = Cpu::template call<&read_chunk>(&lines, chunk.data());
      for (const position each : std::span(chunk.data(), end)) {
        visit(item{static_cast<word>(each) >> slot_bits, static_cast<word>(each) & slot_mask});
      }
    }
  }

  BLOOMERY_INLINE static std::vector<word> recut(const table* from, const table* into) {
    reader old_lines(*from, 0, from->shape.lines);
    writer new_lines(*into, old_lines.chunk_room());
    while (!old_lines.is_done()) {
      position* const end =
          Cpu::template call<&read_chunk>(&old_lines, new_lines.room_for(old_lines.chunk_room()));
      new_lines.take(end, old_lines.reached());
    }
    return new_lines.finish();
  }

 private:
  using reader = lane_reader<Cpu, Lane>;
  using position = lane_position<Lane>;

  static constexpr unsigned slot_bits = lane_slot_bits(format);
  static constexpr Lane slot_mask = (1U << slot_bits) - 1;

  /// All of a lane but its count.
  BLOOMERY_INLINE static Lane compared_bits(const table& in) {
    if constexpr (format == line_format::lanes16) return line_type::empty;
    return static_cast<Lane>(line_type::empty << in.shape.count_bits);
  }
  BLOOMERY_INLINE static Lane lane_of(home at, word slot) {
    return static_cast<Lane>(at.quotient << slot_bits | slot);
  }

  BLOOMERY_INLINE static void add_lane(const table& in, word* line, const line_type& lanes,
                                       Lane last, Lane added) {
    lanes.store_with(line, added);
    if (last != line_type::empty) Cpu::template call<&pass_on>(&in, line, std::max(last, added));
  }

  BLOOMERY_INLINE static void remove_lane(const table& in, word* line, const line_type& lanes,
                                          Lane last, Lane gone) {
    lanes.store_without(line, gone);
    if (last != line_type::empty) Cpu::template call<&refill>(&in, line);
  }

  // These are not inlined.

  BLOOMERY_INLINE static void pass_on(const table* in, word* line, Lane highest) {
    overflow<Cpu>(*in, line).add({word{highest} >> slot_bits, word{highest} & slot_mask});
  }

  BLOOMERY_INLINE static void refill(const table* in, word* line) {
    if (const word lowest = overflow<Cpu>(*in, line).take_lowest(); lowest != 0) {
      store(line, cache_line_bytes - sizeof(Lane), static_cast<Lane>(lowest));
    }
  }

  BLOOMERY_INLINE static position* read_chunk(reader* lines, position* out) {
    return lines->read_chunk(out);
  }
};

}  // namespace bloomery::detail::compact

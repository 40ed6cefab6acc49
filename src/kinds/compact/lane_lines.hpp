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
  using general = lane_lines<typename Cpu::general, Lane>;
  using position = lane_position<Lane>;
  using writer = lane_writer<Cpu, Lane>;
  static constexpr line_format format =
      sizeof(Lane) == 2 ? line_format::lanes16 : line_format::lanes32;
  static constexpr std::size_t keys_ahead = 56;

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

    BLOOMERY_INLINE bool insert(const table& in) const {
      const auto last_one = static_cast<Lane>(-bits_);
      return add_lane(in, at_.line, lanes_, last_,
                      static_cast<Lane>((at_.asked & bits_) | last_one));
    }

    BLOOMERY_INLINE word match(const table& /*in*/, word bit) const {
      return lane(bit) & slot_mask;
    }
    BLOOMERY_INLINE void add_to_match(const table& /*in*/, word bit, word change) const {
      store(at_.line, first_lane<Cpu, Lane>(bit) * sizeof(Lane),
            static_cast<Lane>(lane(bit) + change));
    }
    BLOOMERY_INLINE bool remove_match(const table& in, word bit) const {
      return remove_lane(in, at_.line, lanes_, last_, lane(bit));
    }

   private:
    BLOOMERY_INLINE Lane lane(word bit) const {
      return line_type::at(at_.line, first_lane<Cpu, Lane>(bit));
    }

    line_type lanes_;
    place at_;
    Lane last_;
    Lane bits_;
  };

  BLOOMERY_INLINE static place place_of(const table& in, word hashed) {
    // The bits of the digest that lie above the lane cancel out, or fall off its top.
    const word number = in.quotient_of<Cpu>(hashed) * in.line_step >> 32;
    const std::uint32_t start = static_cast<std::uint32_t>(number) * in.lane_span;
    return {in.lines + number * line_words, static_cast<Lane>((hashed >> in.lane_shift) - start)};
  }
  BLOOMERY_INLINE static word* spare_of(const table& in, const word* line) {
    return in.spare_lines + (in.number_of(line) >> max_group_bits) * line_words;
  }
  BLOOMERY_INLINE static bool is_full(const table& /*in*/, const word* line) {
    return line_type::last(line) != line_type::empty;
  }

  template <std::invocable<word> Visit>
  BLOOMERY_INLINE static void for_each_in_line(const table& /*in*/, home at, Visit& visit) {
    const word run = line_type(at.line).equal(lane_of(at, 0), static_cast<Lane>(~slot_mask));
    for (word left = run; left != 0; left &= left - 1) {
      visit(line_type::at(at.line, first_lane<Cpu, Lane>(left)) & slot_mask);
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

  template <std::invocable<std::span<const position>> Visit>
  BLOOMERY_INLINE static void for_each_chunk(const table& in, word first, word last,
                                             Visit&& visit) {
    reader lines(in, first, last);
    scratch_vector<position> chunk(lines.chunk_room());
    while (!lines.is_done()) {
      position* const end = Cpu::template call<&read_chunk>(&lines, chunk.data());
      visit(std::span<const position>(chunk.data(), end));
    }
  }

  BLOOMERY_INLINE static word find_close_pairs(const table* table_in, nesting_counter* pairs) {
    const table& in = *table_in;
    using vectors = lane_vectors<position, Cpu::vector_bytes>;
    constexpr word at_once = cache_line_bytes / sizeof(position);
    typename vectors::vector ones;
    Cpu::broadcast(ones, static_cast<position>(in.own.ones));
    reader lines(in, 0, in.shape.lines);
    std::vector<position> chunk(lines.chunk_room() + at_once);
    word all = 0;
    while (!lines.is_done()) {
      const auto count =
          static_cast<word>(Cpu::template call<&read_chunk>(&lines, chunk.data()) - chunk.data());
      all += count;
      for (word first = 0; first + 1 < count; first += at_once) {
        vectors differences;
        for_each_part<vectors>([&](std::size_t at) BLOOMERY_INLINE_LAMBDA {
          typename vectors::vector own, next;
          load_vector(own, &chunk[first], at * sizeof own);
          load_vector(next, &chunk[first + 1], at * sizeof own);
          differences.parts[at] =
              (own ^ next) & -ones & ~((own ^ (own - ones)) | (next ^ (next - ones)));
        });
        for (word left = zero_lanes<Cpu>(differences); left != 0; left &= left - 1) {
          const word index = first + first_lane<Cpu, position>(left);
          if (index + 1 < count)
            pairs->weigh(item_of(chunk[index]), item_of(chunk[index + 1]).slot);
        }
      }
    }
    return all;
  }

  BLOOMERY_INLINE static recut_result recut(const table* from, const table* into,
                                            slot_tally* tally) {
    const word first = from->quotient_of(into->range.first);
    const word last = from->quotient_of(into->range.last());
    const bool doubles = into->address_bits() != from->address_bits();
    reader old_lines(*from, first * from->line_step >> 32, (last * from->line_step >> 32) + 1);
    writer new_lines(*into, old_lines.chunk_room());
    lane_rebaser<Cpu, Lane> rebaser(*from, first, last, doubles);
    while (!old_lines.is_done()) {
      position* const begin = new_lines.room_for(old_lines.chunk_room());
      position* end = Cpu::template call<&read_chunk>(&old_lines, begin);
      if (tally != nullptr) tally->add<Cpu>(std::span<const position>(begin, end));
      if (doubles || into->range.depth != from->range.depth) end = rebaser.rebase(begin, end);
      new_lines.take(end);
    }
    return {new_lines.finish(), rebaser.take_too_short()};
  }

 private:
  template <lane_cpu_policy, std::unsigned_integral>
  friend class lane_lines;

  using reader = lane_reader<Cpu, Lane>;

  static constexpr unsigned slot_bits = lane_slot_bits(format);
  static constexpr Lane slot_mask = (1U << slot_bits) - 1;

  /// All of a lane but its count.
  BLOOMERY_INLINE static Lane compared_bits(const table& in) {
    if constexpr (format == line_format::lanes16) return line_type::empty;
    return static_cast<Lane>(-in.own.ones);
  }
  /// Of a lane or a position.
  BLOOMERY_INLINE static item item_of(position wide) {
    return {static_cast<word>(wide) >> slot_bits, static_cast<word>(wide) & slot_mask};
  }
  BLOOMERY_INLINE static Lane lane_of(home at, word slot) {
    return static_cast<Lane>(at.quotient << slot_bits | slot);
  }

  BLOOMERY_INLINE static bool add_lane(const table& in, word* line, const line_type& lanes,
                                       Lane last, Lane added) {
    lanes.store_with(line, added);
    if (last == line_type::empty) [[likely]]
      return true;
    return Cpu::general::template call<&general::pass_on>(&in, line, std::max(last, added));
  }

  BLOOMERY_INLINE static bool remove_lane(const table& in, word* line, const line_type& lanes,
                                          Lane last, Lane gone) {
    lanes.store_without(line, gone);
    if (last == line_type::empty) [[likely]]
      return true;
    return Cpu::general::template call<&general::refill>(&in, line);
  }

  // These are not inlined.

  BLOOMERY_INLINE static bool pass_on(const table* in, word* line, Lane highest) {
    overflow<Cpu>(*in, line).add(item_of(highest));
    return true;
  }

  BLOOMERY_INLINE static bool refill(const table* in, word* line) {
    if (const word lowest = overflow<Cpu>(*in, line).take_lowest(); lowest != 0) {
      store(line, cache_line_bytes - sizeof(Lane), static_cast<Lane>(lowest));
    }
    return true;
  }

  BLOOMERY_INLINE static position* read_chunk(reader* lines, position* out) {
    return lines->read_chunk(out);
  }
};

}  // namespace bloomery::detail::compact

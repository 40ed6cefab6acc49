// The line format of `optimize_for::speed`: adapts the line of SIMD lanes in lane_line.hpp to the
// `line_policy` interface.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <vector>

#include "../bulk/lane_streams.hpp"
#include "line_policy.hpp"

namespace bloomery::detail::compact {

/// line_policy.hpp documents the members.
template <lane_cpu_policy Cpu, std::unsigned_integral Lane>
class lane_format {
  using line_type = lane_line<Cpu, Lane>;

 public:
  using cpu = Cpu;
  using fallback = lane_format<typename Cpu::fallback, Lane>;
  using position = lane_position<Lane>;
  using writer = lane_writer<Cpu, Lane>;
  static constexpr line_format format =
      sizeof(Lane) == 2 ? line_format::lanes16 : line_format::lanes32;
  static constexpr std::size_t prefetch_distance = 56;

  struct target {
    word* line;
    Lane query;  ///< The digest in the form of a lane: its tag, and then its next bits.
  };

  /// Loads a digest's line into registers, and compares all lanes at once.
  class probe {
   public:
    BLOOMERY_INLINE probe(const hash_table& table, target digest_target)
        : lanes_(digest_target.line),
          target_(digest_target),
          last_(line_type::last(digest_target.line)),
          mask_(comparison_mask(table)) {}

    /// Tells whether the line is full and ends at or before the digest's run, which may then
    /// continue in the overflow line.
    BLOOMERY_INLINE bool is_incomplete(const hash_table& /*table*/) const {
      return last_ <= (target_.query | slot_mask);
    }
    BLOOMERY_INLINE bool has_match() const { return lanes_.has_match(target_.query, mask_); }
    BLOOMERY_INLINE word matches() const { return lanes_.matches(target_.query, mask_); }

    BLOOMERY_INLINE bool insert(const hash_table& table) const {
      const auto terminator = static_cast<Lane>(-mask_);
      return add_lane(table, target_.line, lanes_, last_,
                      static_cast<Lane>((target_.query & mask_) | terminator));
    }

    BLOOMERY_INLINE word match(const hash_table& /*table*/, word bit) const {
      return lane(bit) & slot_mask;
    }
    BLOOMERY_INLINE void add_to_match(const hash_table& /*table*/, word bit, word change) const {
      store(target_.line, first_lane<Cpu, Lane>(bit) * sizeof(Lane),
            static_cast<Lane>(lane(bit) + change));
    }
    BLOOMERY_INLINE bool remove_match(const hash_table& table, word bit) const {
      return remove_lane(table, target_.line, lanes_, last_, lane(bit));
    }

   private:
    BLOOMERY_INLINE Lane lane(word bit) const {
      return line_type::lane_at(target_.line, first_lane<Cpu, Lane>(bit));
    }

    line_type lanes_;
    target target_;
    Lane last_;
    Lane mask_;
  };

  BLOOMERY_INLINE static target target_of(const hash_table& table, word hashed) {
    // The bits of the digest above the lane cancel out in the subtraction, or are lost in the cast.
    const word line_number = table.quotient_of<Cpu>(hashed) * table.line_step >> 32;
    const std::uint32_t start = static_cast<std::uint32_t>(line_number) * table.lane_span;
    return {table.lines + line_number * line_words,
            static_cast<Lane>((hashed >> table.lane_shift) - start)};
  }
  BLOOMERY_INLINE static word* overflow_line_of(const hash_table& table, const word* line) {
    return table.overflow_lines + (table.line_number_of(line) >> max_group_bits) * line_words;
  }
  BLOOMERY_INLINE static bool is_full(const hash_table& /*table*/, const word* line) {
    return line_type::last(line) != line_type::empty;
  }

  template <std::invocable<word> Visit>
  BLOOMERY_INLINE static void for_each_in_line(const hash_table& /*table*/, location home,
                                               Visit& visit) {
    const word run_lanes =
        line_type(home.line).equal(lane_of(home, 0), static_cast<Lane>(~slot_mask));
    for (word pending = run_lanes; pending != 0; pending &= pending - 1) {
      visit(line_type::lane_at(home.line, first_lane<Cpu, Lane>(pending)) & slot_mask);
    }
  }
  BLOOMERY_INLINE static bool matches_in_line(const hash_table& table, location home) {
    return line_type(home.line).has_match(lane_of(home, home.fingerprint << table.shape.count_bits),
                                          comparison_mask(table));
  }
  BLOOMERY_INLINE static bool may_overflow(const hash_table& /*table*/, location home) {
    return line_type::last(home.line) <= lane_of(home, slot_mask);
  }

  BLOOMERY_INLINE static void insert(const hash_table& table, location home, word slot) {
    add_lane(table, home.line, line_type(home.line), line_type::last(home.line),
             lane_of(home, slot));
  }
  BLOOMERY_INLINE static bool remove(const hash_table& table, location home, word slot) {
    const Lane last = line_type::last(home.line);
    if (lane_of(home, slot) > last) return false;
    remove_lane(table, home.line, line_type(home.line), last, lane_of(home, slot));
    return true;
  }

  template <std::invocable<std::span<const position>> Visit>
  BLOOMERY_INLINE static void for_each_segment(const hash_table& table, word first, word last,
                                               Visit&& visit) {
    reader lines(table, first, last);
    scratch_vector<position> segment(lines.max_segment_size());
    while (!lines.is_done()) {
      position* const end = Cpu::template call<&read_segment>(&lines, segment.data());
      visit(std::span<const position>(segment.data(), end));
    }
  }

  BLOOMERY_INLINE static word find_prefix_pairs(const hash_table* scanned, nesting_counter* pairs) {
    const hash_table& table = *scanned;
    using vectors = lane_vectors<position, Cpu::vector_bytes>;
    constexpr word per_step = cache_line_bytes / sizeof(position);
    typename vectors::vector lsbs;
    Cpu::broadcast(lsbs, static_cast<position>(table.line_shape.fingerprint_lsbs));
    reader lines(table, 0, table.shape.lines);
    std::vector<position> segment(lines.max_segment_size() + per_step);
    word total = 0;
    while (!lines.is_done()) {
      const auto count = static_cast<word>(
          Cpu::template call<&read_segment>(&lines, segment.data()) - segment.data());
      total += count;
      // Compares each position with the next, ignoring all bits from either one's terminator down.
      for (word first = 0; first + 1 < count; first += per_step) {
        vectors differences;
        for_each_part<vectors>([&](std::size_t i) BLOOMERY_INLINE_LAMBDA {
          typename vectors::vector current, next;
          load_vector(current, &segment[first], i * sizeof current);
          load_vector(next, &segment[first + 1], i * sizeof current);
          differences.parts[i] =
              (current ^ next) & -lsbs & ~((current ^ (current - lsbs)) | (next ^ (next - lsbs)));
        });
        for (word pending = zero_lanes<Cpu>(differences); pending != 0; pending &= pending - 1) {
          const word index = first + first_lane<Cpu, position>(pending);
          if (index + 1 < count) {
            pairs->add_pair(split_position(segment[index]),
                            split_position(segment[index + 1]).slot);
          }
        }
      }
    }
    return total;
  }

  BLOOMERY_INLINE static copy_result copy_slots(const hash_table* source,
                                                const hash_table* destination,
                                                slot_validator* validator) {
    const word first = source->quotient_of(destination->range.first);
    const word last = source->quotient_of(destination->range.last());
    const bool doubles = destination->address_bits() != source->address_bits();
    reader old_lines(*source, first * source->line_step >> 32,
                     (last * source->line_step >> 32) + 1);
    writer new_lines(*destination, old_lines.max_segment_size());
    lane_rebaser<Cpu, Lane> rebaser(*source, first, last, doubles);
    while (!old_lines.is_done()) {
      position* const begin = new_lines.reserve(old_lines.max_segment_size());
      position* end = Cpu::template call<&read_segment>(&old_lines, begin);
      if (validator != nullptr) validator->add<Cpu>(std::span<const position>(begin, end));
      if (doubles || destination->range.depth != source->range.depth) {
        end = rebaser.rebase(begin, end);
      }
      new_lines.commit(end);
    }
    return {new_lines.finish(), rebaser.take_too_short()};
  }

 private:
  template <lane_cpu_policy, std::unsigned_integral>
  friend class lane_format;

  using reader = lane_reader<Cpu, Lane>;

  static constexpr unsigned slot_bits = slot_bits_of(format);
  static constexpr Lane slot_mask = (1U << slot_bits) - 1;

  /// Returns the mask of all bits of a lane but its count.
  BLOOMERY_INLINE static Lane comparison_mask(const hash_table& table) {
    if constexpr (format == line_format::lanes16) return line_type::empty;
    return static_cast<Lane>(-table.line_shape.fingerprint_lsbs);
  }
  /// Splits a lane, or a position, into its quotient and its slot.
  BLOOMERY_INLINE static tagged_slot split_position(position value) {
    return {static_cast<word>(value) >> slot_bits, static_cast<word>(value) & slot_mask};
  }
  BLOOMERY_INLINE static Lane lane_of(location home, word slot) {
    return static_cast<Lane>(home.quotient << slot_bits | slot);
  }

  /// Inserts a lane. `last` is the line's last lane before the change, here and in `remove_lane`.
  BLOOMERY_INLINE static bool add_lane(const hash_table& table, word* line, const line_type& lanes,
                                       Lane last, Lane added) {
    lanes.store_with(line, added);
    if (last == line_type::empty) [[likely]]
      return true;
    return Cpu::fallback::template call<&fallback::evict>(&table, line, std::max(last, added));
  }

  BLOOMERY_INLINE static bool remove_lane(const hash_table& table, word* line,
                                          const line_type& lanes, Lane last, Lane removed) {
    lanes.store_without(line, removed);
    if (last == line_type::empty) [[likely]]
      return true;
    return Cpu::fallback::template call<&fallback::refill>(&table, line);
  }

  // The functions below run through `Cpu::call`, which keeps them out of line.
  BLOOMERY_INLINE static bool evict(const hash_table* table, word* line, Lane highest) {
    line_overflow<Cpu>(*table, line).add(split_position(highest));
    return true;
  }

  /// Moves the line's lowest overflowed slot, if any, back into its last lane.
  BLOOMERY_INLINE static bool refill(const hash_table* table, word* line) {
    if (const word lowest = line_overflow<Cpu>(*table, line).take_lowest(); lowest != 0) {
      store(line, cache_line_bytes - sizeof(Lane), static_cast<Lane>(lowest));
    }
    return true;
  }

  BLOOMERY_INLINE static position* read_segment(reader* lines, position* out) {
    return lines->read_segment(out);
  }
};

}  // namespace bloomery::detail::compact

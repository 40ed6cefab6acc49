// The format of `optimize_for::memory`: lines whose slots are packed to the bit, as in line.hpp.
#pragma once

#include <concepts>
#include <span>

#include "close_pairs.hpp"
#include "line_policy.hpp"
#include "runs.hpp"

namespace bloomery::detail::compact {

/// line_policy.hpp describes the members.
template <cpu_policy Cpu>
struct packed_lines {
  using cpu = Cpu;
  using general = packed_lines;
  using place = home;
  using position = word;
  using writer = runs_writer<Cpu>;
  static constexpr line_format format = line_format::packed;
  static constexpr std::size_t keys_ahead = 24;

  /// A digest's run as one load brings it.
  class probe {
   public:
    BLOOMERY_INLINE probe(const table& in, home at)
        : at_(at),
          run_(run_of<Cpu>(at.line, at.quotient)),
          bits_(static_cast<std::uint32_t>(run_.end - run_.start) * in.own.width),
          from_(in.own, run_.start),
          slots_(from_.slots_of(at.line)),
          asked_(at.fingerprint * in.own.ones),
          matches_(low_bits(matches_among(slots_, asked_, in.own), bits_)) {}

    /// The run is too long for one load, or may go on in the spare line.
    BLOOMERY_INLINE bool is_partial(const table& in) const {
      return (bits_ > window_bits) | (run_.end >= in.own.slots);
    }
    BLOOMERY_INLINE bool has_match() const { return matches_ != 0; }
    BLOOMERY_INLINE word matches() const { return matches_; }

    BLOOMERY_INLINE bool insert(const table& in) const {
      const word lower = less_than(slots_, asked_ | in.own.ones, in.own);
      return insert_at(in, at_, run_.start + ones_in(low_bits(lower, bits_)),
                       (at_.fingerprint | 1) << in.shape.count_bits);
    }

    BLOOMERY_INLINE word match(const table& in, word bit) const {
      return low_bits(slots_ >> start_of(in, bit), in.own.width);
    }
    BLOOMERY_INLINE void add_to_match(const table& in, word bit, word change) const {
      store(at_.line, from_.byte,
            load(at_.line, from_.byte) + (change << (from_.shift + start_of(in, bit))));
    }
    BLOOMERY_INLINE bool remove_match(const table& in, word bit) const {
      return remove_at(in, at_, run_.start + ones_in(in.own.tops & (bit - 1)));
    }

   private:
    /// The bit of `slots_` at which a match begins.
    BLOOMERY_INLINE static word start_of(const table& in, word bit) {
      return lowest_one(bit) + 1 - in.own.width;
    }

    home at_;
    run run_;
    word bits_;  ///< That the run's slots take.
    window from_;
    word slots_;
    word asked_;
    word matches_;
  };

  BLOOMERY_INLINE static home place_of(const table& in, word hashed) {
    return in.home_of<Cpu>(hashed);
  }
  BLOOMERY_INLINE static word* spare_of(const table& in, const word* line) {
    return in.spare_of(line);
  }
  BLOOMERY_INLINE static bool is_full(const table& in, const word* line) {
    return compact::is_full(line, in.own);
  }

  template <std::invocable<word> Visit>
  BLOOMERY_INLINE static void for_each_in_line(const table& in, home at, Visit& visit) {
    const run slots = run_of<Cpu>(at.line, at.quotient);
    for (word index = slots.start; index < std::min<word>(slots.end, in.own.slots); ++index) {
      visit(slot_at(at.line, in.own, index));
    }
  }
  BLOOMERY_INLINE static bool matches_in_line(const table& in, home at) {
    return run_matches(at.line, in.own, run_of<Cpu>(at.line, at.quotient), at.fingerprint);
  }
  BLOOMERY_INLINE static bool may_overflow(const table& in, home at) {
    return run_of<Cpu>(at.line, at.quotient).end == in.own.slots;
  }

  BLOOMERY_INLINE static void insert(const table& in, home at, word slot) {
    insert_at(in, at, index_of(in, at, slot), slot);
  }
  BLOOMERY_INLINE static bool remove(const table& in, home at, word slot) {
    const word index = index_of(in, at, slot);
    if (index != in.own.slots) remove_at(in, at, index);
    return index != in.own.slots;
  }

  template <std::invocable<std::span<const word>> Visit>
  BLOOMERY_INLINE static void for_each_chunk(const table& in, word first, word last,
                                             Visit&& visit) {
    const runs all = Cpu::template call<&flatten<Cpu>>(&in, first, last);
    for_each_chunk_of<Cpu>(all, in.own.width, visit);
  }

  BLOOMERY_INLINE static word find_close_pairs(const table* in, nesting_counter* pairs) {
    const runs all = Cpu::template call<&flatten<Cpu>>(in, word{0}, word{in->shape.lines});
    find_close_pairs_in_runs<Cpu>(*in, all, *pairs);
    return all.count;
  }

  BLOOMERY_INLINE static recut_result recut(const table* from, const table* into,
                                            slot_tally* tally) {
    const runs all = Cpu::template call<&flatten<Cpu>>(from, word{0}, word{from->shape.lines});
    if (tally != nullptr) {
      for_each_chunk_of<Cpu>(all, from->own.width,
                             [=](auto chunk) BLOOMERY_INLINE_LAMBDA { tally->add<Cpu>(chunk); });
    }
    return {Cpu::template call<&cut<Cpu>>(&all, into)};
  }

 private:
  BLOOMERY_INLINE static word index_of(const table& in, home at, word slot) {
    return place_in(at.line, in.own, run_of<Cpu>(at.line, at.quotient), slot);
  }

  BLOOMERY_INLINE static bool insert_at(const table& in, home at, word index, word slot) {
    if (is_full(in, at.line)) {
      return Cpu::template call<&insert_in_full_line>(&in, at.line, index, item{at.quotient, slot});
    }
    insert_item<Cpu>(at.line, in.own, index, {at.quotient, slot});
    return true;
  }

  BLOOMERY_INLINE static bool remove_at(const table& in, home at, word index) {
    const bool was_full = is_full(in, at.line);
    remove_item<Cpu>(at.line, in.own, index, at.quotient);
    return !was_full || Cpu::template call<&refill>(&in, at.line);
  }

  // The rarer halves of those two, which are not inlined.

  BLOOMERY_INLINE static bool insert_in_full_line(const table* in, word* line, word index,
                                                  item added) {
    const overflow<Cpu> passed(*in, line);
    passed.add(exchange_item<Cpu>(line, in->own, index, added));
    return true;
  }

  BLOOMERY_INLINE static bool refill(const table* in, word* line) {
    if (const word wide = overflow<Cpu>(*in, line).take_lowest(); wide != 0) {
      append_item(line, in->own, {wide >> in->own.width, low_bits(wide, in->own.width)});
    }
    return true;
  }
};

}  // namespace bloomery::detail::compact

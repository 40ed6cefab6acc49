// One cache line of lanes: a sorted multiset of 32 numbers of 16 bits, or of 16 numbers of 32 bits.
//
//   a lane:  | quotient in the line, 5 bits | fingerprint | count |
//
// Empty lanes are all ones, and so come last. Each operation takes the whole line at once, with no
// branch and no search for a position.
#pragma once

#include <concepts>
#include <cstddef>
#include <limits>
#include <type_traits>
#include <utility>

#include "lane_cpus.hpp"

namespace bloomery::detail::compact {

/// A line in registers.
template <lane_cpu_policy Cpu, std::unsigned_integral Lane>
class lane_line {
 public:
  using vectors = lane_vectors<Lane, Cpu::vector_bytes>;
  using vector = typename vectors::vector;

  static constexpr word size = cache_line_bytes / sizeof(Lane);
  static constexpr Lane empty = std::numeric_limits<Lane>::max();

  BLOOMERY_INLINE explicit lane_line(const word* line) {
    for_each_part<vectors>([&](std::size_t at) BLOOMERY_INLINE_LAMBDA {
      load_vector(lanes_.parts[at], line, at * sizeof(vector));
    });
  }

  BLOOMERY_INLINE static Lane at(const word* line, word index) {
    return load<Lane>(line, index * sizeof(Lane));
  }
  BLOOMERY_INLINE static Lane last(const word* line) { return at(line, size - 1); }

  // These two return masks as `zero_lanes` does.

  /// The lanes that have these values in `bits`.
  BLOOMERY_INLINE word equal(Lane value, Lane bits) const {
    vector values, compared;
    Cpu::broadcast(values, value);
    Cpu::broadcast(compared, bits);
    vectors differences;
    for_each_part<vectors>([&](std::size_t at) BLOOMERY_INLINE_LAMBDA {
      differences.parts[at] = (lanes_.parts[at] ^ values) & compared;
    });
    return zero_lanes<Cpu>(differences);
  }

  /// The lanes whose fingerprints are prefixes of that in `asked`, in the same quotient. `bits` are
  /// all of a lane but its count.
  BLOOMERY_INLINE word matches(Lane asked, Lane bits) const {
    vectors differences;
    compare(asked, bits, differences);
    return zero_lanes<Cpu>(differences);
  }
  BLOOMERY_INLINE bool has_match(Lane asked, Lane bits) const {
    vectors differences;
    compare(asked, bits, differences);
    return Cpu::has_zero(differences);
  }

  BLOOMERY_INLINE word used() const { return size - ones_in(equal(empty, empty)); }

  /// Writes the line with one more lane. Its highest, which may be that one, drops off the end.
  BLOOMERY_INLINE void store_with(word* line, Lane added) const {
    vector added_lanes;
    Cpu::broadcast(added_lanes, added);
    vector previous{};
    for_each_part<vectors>([&](std::size_t at) BLOOMERY_INLINE_LAMBDA {
      // Each lane becomes the median of itself, the lane before it and the added one.
      const vector own = lanes_.parts[at];
      vector before;
      take_from<vectors::lanes - 1>(previous, own, before);
      const vector higher = before > added_lanes ? before : added_lanes;
      store(line, at * sizeof(vector), own < higher ? own : higher);
      previous = own;
    });
  }

  /// Writes the line without one lane of this value, which it must have.
  BLOOMERY_INLINE void store_without(word* line, Lane gone) const {
    vector gone_lanes;
    Cpu::broadcast(gone_lanes, gone);
    const vector empty_lanes = ~vector{};
    for_each_part<vectors>([&](std::size_t at) BLOOMERY_INLINE_LAMBDA {
      const vector own = lanes_.parts[at];
      const vector next = at + 1 < vectors::count ? lanes_.parts[at + 1] : empty_lanes;
      vector after;
      take_from<1>(own, next, after);
      store(line, at * sizeof(vector), own >= gone_lanes ? after : own);
    });
  }

 private:
  /// Zero in each lane that matches. Taking one from a fingerprint flips its last one and the zeros
  /// after that, so those bits cannot differ both before and after. Adding `bits` takes that one.
  BLOOMERY_INLINE void compare(Lane asked, Lane bits, vectors& differences) const {
    vector values, compared;
    Cpu::broadcast(values, asked);
    Cpu::broadcast(compared, bits);
    for_each_part<vectors>([&](std::size_t at) BLOOMERY_INLINE_LAMBDA {
      const vector own = lanes_.parts[at];
      differences.parts[at] = (own ^ values) & ((own + compared) ^ values) & compared;
    });
  }

  /// A vector's worth of the lanes of `low` and then `high`, from number `First` on.
  template <std::size_t First>
  BLOOMERY_INLINE static void take_from(const vector& low, const vector& high, vector& taken) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) BLOOMERY_INLINE_LAMBDA {
      taken = __builtin_shufflevector(low, high, (First + Index)...);
    }
    (std::make_index_sequence<vectors::lanes>());
  }

  vectors lanes_;
};

}  // namespace bloomery::detail::compact

// One cache line of SIMD lanes: a sorted multiset of 32 numbers of 16 bits, or of 16 numbers of 32
// bits.
//
//   a lane:  | tag: the quotient within the line, 5 bits | fingerprint | count |
//
// Empty lanes are all ones, and so sort last. Each operation works on the whole line at once, with
// no branch and no search for an index. table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <concepts>
#include <cstddef>
#include <limits>
#include <type_traits>
#include <utility>

#include "../cpu/lane_cpu_policy.hpp"

namespace bloomery::detail::compact {

/// A line loaded into vector registers.
template <lane_cpu_policy Cpu, std::unsigned_integral Lane>
class lane_line {
 public:
  using vectors = lane_vectors<Lane, Cpu::vector_bytes>;
  using vector = typename vectors::vector;

  static constexpr word size = cache_line_bytes / sizeof(Lane);
  static constexpr Lane empty = std::numeric_limits<Lane>::max();

  BLOOMERY_INLINE explicit lane_line(const word* line) {
    for_each_part<vectors>([&](std::size_t i) BLOOMERY_INLINE_LAMBDA {
      load_vector(lanes_.parts[i], line, i * sizeof(vector));
    });
  }

  BLOOMERY_INLINE static Lane lane_at(const word* line, word index) {
    return load<Lane>(line, index * sizeof(Lane));
  }
  BLOOMERY_INLINE static Lane last(const word* line) { return lane_at(line, size - 1); }

  /// Returns one set bit, as `zero_lanes` does, for each lane that equals `value` in the bits of
  /// `mask`.
  BLOOMERY_INLINE word equal(Lane value, Lane mask) const {
    vector values, masks;
    Cpu::broadcast(values, value);
    Cpu::broadcast(masks, mask);
    vectors differences;
    for_each_part<vectors>([&](std::size_t i) BLOOMERY_INLINE_LAMBDA {
      differences.parts[i] = (lanes_.parts[i] ^ values) & masks;
    });
    return zero_lanes<Cpu>(differences);
  }

  /// Returns one set bit for each lane that has the tag of `query`, and whose fingerprint is a
  /// prefix of the fingerprint in `query`. `mask` covers all of a lane but its count.
  BLOOMERY_INLINE word matches(Lane query, Lane mask) const {
    vectors differences;
    compare(query, mask, differences);
    return zero_lanes<Cpu>(differences);
  }
  BLOOMERY_INLINE bool has_match(Lane query, Lane mask) const {
    vectors differences;
    compare(query, mask, differences);
    return Cpu::has_zero(differences);
  }

  /// Counts the lanes that are not empty.
  BLOOMERY_INLINE word used() const { return size - popcount(equal(empty, empty)); }

  /// Writes the line to memory with `added` inserted in order. The highest lane drops off the end,
  /// and that may be `added` itself.
  BLOOMERY_INLINE void store_with(word* line, Lane added) const {
    vector added_lanes;
    Cpu::broadcast(added_lanes, added);
    vector previous{};
    for_each_part<vectors>([&](std::size_t i) BLOOMERY_INLINE_LAMBDA {
      // Each lane becomes the median of itself, the lane before it and `added`.
      const vector current = lanes_.parts[i];
      vector before;
      concatenate_from<vectors::lanes - 1>(previous, current, before);
      const vector higher = before > added_lanes ? before : added_lanes;
      store(line, i * sizeof(vector), current < higher ? current : higher);
      previous = current;
    });
  }

  /// Writes the line to memory without one lane of the value `removed`, which must be present.
  BLOOMERY_INLINE void store_without(word* line, Lane removed) const {
    vector removed_lanes;
    Cpu::broadcast(removed_lanes, removed);
    const vector empty_lanes = ~vector{};
    for_each_part<vectors>([&](std::size_t i) BLOOMERY_INLINE_LAMBDA {
      const vector current = lanes_.parts[i];
      const vector next = i + 1 < vectors::count ? lanes_.parts[i + 1] : empty_lanes;
      vector after;
      concatenate_from<1>(current, next, after);
      store(line, i * sizeof(vector), current >= removed_lanes ? after : current);
    });
  }

 private:
  /// Sets `differences` to zero in each lane that matches. Subtracting one from a fingerprint flips
  /// its terminator and the zeros after that, so those bits cannot differ from the query both
  /// before and after the subtraction. Adding `mask` performs that subtraction.
  BLOOMERY_INLINE void compare(Lane query, Lane mask, vectors& differences) const {
    vector values, masks;
    Cpu::broadcast(values, query);
    Cpu::broadcast(masks, mask);
    for_each_part<vectors>([&](std::size_t i) BLOOMERY_INLINE_LAMBDA {
      const vector current = lanes_.parts[i];
      differences.parts[i] = (current ^ values) & ((current + masks) ^ values) & masks;
    });
  }

  /// Concatenates `low` and `high`, and takes one vector's worth of lanes from index `First` on.
  template <std::size_t First>
  BLOOMERY_INLINE static void concatenate_from(const vector& low, const vector& high,
                                               vector& result) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) BLOOMERY_INLINE_LAMBDA {
      result = __builtin_shufflevector(low, high, (First + Index)...);
    }
    (std::make_index_sequence<vectors::lanes>());
  }

  vectors lanes_;
};

}  // namespace bloomery::detail::compact

// Software prefetching for batches: locates and prefetches each digest's line while earlier digests
// are still being processed. table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <span>

#include "../lines/line_policy.hpp"
#include "../state/filter_state.hpp"

namespace bloomery::detail::compact {

/// The lines of this many keys, a *burst*, are prefetched together. A prefetch that misses the TLB
/// stalls all later instructions, so only prefetches that are close together overlap.
inline constexpr std::size_t burst_size = 8;

/// A digest whose line has been prefetched.
template <line_policy Lines>
struct staged_key {
  const hash_table* table;  ///< Null if a writer was changing the digest's stripe.
  typename Lines::target target;
  word version;  ///< The version of that stripe's seqlock. Only `concurrent_stripes` sets it.
};

/// Finds tables in one stripe that no other thread changes during the batch.
struct exclusive_stripe {
  static constexpr bool may_be_busy = false;
  const lock_stripe* stripe;

  template <cpu_policy Cpu>
  BLOOMERY_INLINE const hash_table* find(word hashed, word& /*version*/) const {
    return &stripe->tables.find<Cpu>(hashed);
  }
  BLOOMERY_INLINE bool is_unchanged(word /*hashed*/, word /*version*/) const { return true; }
};

/// Finds tables in all stripes of a concurrent filter without locking, as a seqlock reader. `find`
/// returns null while a writer is changing the stripe. Whatever is read from a table is valid only
/// if `is_unchanged` is true afterwards.
struct concurrent_stripes {
  static constexpr bool may_be_busy = true;
  const lock_stripe* stripes;

  template <cpu_policy Cpu>
  BLOOMERY_INLINE const hash_table* find(word hashed, word& version) const {
    const lock_stripe& stripe = stripes[stripe_number(hashed)];
    version = stripe.lock.version.load();
    return version % 2 == 0 ? &stripe.tables.find<Cpu>(hashed) : nullptr;
  }
  BLOOMERY_INLINE bool is_unchanged(word hashed, word version) const {
    return stripes[stripe_number(hashed)].lock.is_unchanged(version);
  }
};

/// A ring buffer of the keys that are between their prefetch and their use. `Tables` is
/// `exclusive_stripe` or `concurrent_stripes`.
template <line_policy Lines, class Tables>
class prefetch_pipeline {
 public:
  /// The number of keys by which the prefetch of a line runs ahead of its use.
  static constexpr std::size_t distance = Lines::prefetch_distance;
  /// The same distance for the overflow line of a full line, in a batch of inserts or erases.
  static constexpr std::size_t overflow_distance = distance / 3 / burst_size * burst_size;

  BLOOMERY_INLINE prefetch_pipeline(Tables tables, std::span<const digest> digests)
      : tables_(tables), digests_(digests) {
    for (std::size_t first = 0; first < distance; first += burst_size) fetch(first);
  }

  /// Returns the burst of keys that begins at index `first` of the batch. It is empty past the end.
  BLOOMERY_INLINE std::span<staged_key<Lines>> keys(std::size_t first) {
    const std::size_t remaining = first < digests_.size() ? digests_.size() - first : 0;
    return {&ring_[first % ring_.size()], std::min(burst_size, remaining)};
  }

  /// Locates and prefetches the burst of keys that begins at index `first`.
  BLOOMERY_INLINE void fetch(std::size_t first) {
    for (staged_key<Lines>& key : keys(first)) {
      const word hashed = digests_[first++].value;
      const hash_table* const table =
          tables_.template find<typename Lines::cpu>(hashed, key.version);
      key.table = table;
      if (Tables::may_be_busy && table == nullptr) continue;
      key.target = Lines::target_of(*table, hashed);
      __builtin_prefetch(key.target.line);
    }
  }

 private:
  Tables tables_;
  std::span<const digest> digests_;
  std::array<staged_key<Lines>, std::bit_ceil(distance + burst_size)> ring_;
};

}  // namespace bloomery::detail::compact

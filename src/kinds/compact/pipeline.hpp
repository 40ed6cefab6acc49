// Fetching the lines of a batch's keys some way ahead of their use.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <span>

#include "line_policy.hpp"
#include "state.hpp"

namespace bloomery::detail::compact {

/// A batch fetches the lines of a few keys together. A fetch that misses the TLB holds up all that
/// follows, so only fetches that are close overlap.
inline constexpr std::size_t burst = 8;

/// A digest on its way through a batch.
template <line_policy Lines>
struct staged {
  const table* in;
  typename Lines::place at;
  word version;
};

/// The tables of one stripe, which nobody changes meanwhile.
struct held_stripe {
  static constexpr bool may_find_none = false;
  const stripe* part;

  template <cpu_policy Cpu>
  BLOOMERY_INLINE const table* find(word hashed, word& /*version*/) const {
    return &part->tables.find<Cpu>(hashed);
  }
  BLOOMERY_INLINE bool is_still(word /*hashed*/, word /*version*/) const { return true; }
};

/// Those of all stripes, while others may write. There is none in a stripe that is being changed.
struct shared_stripes {
  static constexpr bool may_find_none = true;
  const stripe* parts;

  template <cpu_policy Cpu>
  BLOOMERY_INLINE const table* find(word hashed, word& version) const {
    const stripe& part = parts[stripe_number(hashed)];
    version = part.lock.version.load();
    return version % 2 == 0 ? &part.tables.find<Cpu>(hashed) : nullptr;
  }
  BLOOMERY_INLINE bool is_still(word hashed, word version) const {
    return parts[stripe_number(hashed)].lock.is_still(version);
  }
};

/// The keys of a batch that are between their fetch and their use.
template <line_policy Lines, class Tables>
class pipeline {
 public:
  /// How many keys ahead of their use lines are fetched, and for a change then their spare lines.
  static constexpr std::size_t ahead = Lines::keys_ahead;
  static constexpr std::size_t spare_ahead = ahead / 3 / burst * burst;

  BLOOMERY_INLINE pipeline(Tables tables, std::span<const digest> digests)
      : tables_(tables), digests_(digests) {
    for (std::size_t first = 0; first < ahead; first += burst) fetch(first);
  }

  /// The burst that begins at `first`.
  BLOOMERY_INLINE std::span<staged<Lines>> keys(std::size_t first) {
    const std::size_t left = first < digests_.size() ? digests_.size() - first : 0;
    return {&ring_[first % ring_.size()], std::min(burst, left)};
  }

  BLOOMERY_INLINE void fetch(std::size_t first) {
    for (staged<Lines>& key : keys(first)) {
      const word hashed = digests_[first++].value;
      const table* const in = tables_.template find<typename Lines::cpu>(hashed, key.version);
      key.in = in;
      if (Tables::may_find_none && in == nullptr) continue;
      key.at = Lines::place_of(*in, hashed);
      __builtin_prefetch(key.at.line);
    }
  }

 private:
  Tables tables_;
  std::span<const digest> digests_;
  std::array<staged<Lines>, std::bit_ceil(ahead + burst)> ring_;
};

}  // namespace bloomery::detail::compact

// Lookups that drop absent keys early, with no branch per key: probe the whole chunk once, close
// the gaps, and go on with those that are left.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "bloomery/core/bytes.hpp"
#include "bloomery/kernel/table.hpp"
#include "lanes.hpp"
#include "pipeline.hpp"
#include "walks.hpp"

namespace bloomery::kernel {

template <class V>
BLOOMERY_KERNEL std::size_t compact(digest* digests, word* tags, std::span<const bool> flags,
                                    bool wanted) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < flags.size(); at += V::width) {
    const std::size_t left = flags.size() - at;
    const unsigned set = detail::pack_flags<V::width>(flags.subspan(at));
    const unsigned keep = (wanted ? set : ~set) & V::first_lanes(left);
    V::store_kept(tags + kept, V::load(tags + at, left), keep);
    kept += V::store_kept(digests + kept, V::load(digests + at, left), keep);
  }
  return kept;
}

/// Classic and partitioned lookups. A key's tag is the start of its region above its own number.
template <class V, cell_policy Cell>
class scattered_sieve {
 public:
  BLOOMERY_KERNEL static void run(const layout::scattered& given, std::span<const word> words,
                                  std::span<const digest> digests, bool* answers) {
    const layout::scattered layout = given;
    survivors keys;
    for (std::size_t at = 0; at < digests.size(); at += V::width) {
      const lanes hashed = V::load(&digests[at], digests.size() - at);
      V::store(keys.states + at, walk::first_state(hashed));
      V::store(keys.tags + at,
               walk::region_start(layout, hashed) * chunk_size + V::lane_numbers() + at);
    }
    std::size_t count = digests.size();
    for (word round = 0; round < layout.probes && count != 0; ++round) {
      locate(layout, round * layout.stride, keys, count);
      count = words.size_bytes() > cached_bytes ? sift<true>(words.data(), keys, count)
                                                : sift<false>(words.data(), keys, count);
    }
    std::fill_n(answers, digests.size(), count == digests.size());
    for (std::size_t at = 0; count != digests.size() && at < count; ++at) {
      answers[keys.tags[at] % chunk_size] = true;
    }
  }

 private:
  using walk = scattered_walk<V, Cell>;
  using lanes = typename V::lanes;
  static constexpr std::size_t ahead = 64;

  // Lanes past the last survivor hold copies of earlier keys, so they still index real words.
  struct alignas(cache_line_bytes) survivors {
    word states[chunk_size];
    word tags[chunk_size];
    word cells[chunk_size];
  };

  BLOOMERY_KERNEL static void locate(const layout::scattered& layout, word window, survivors& keys,
                                     std::size_t count) {
    for (std::size_t at = 0; at < count; at += V::width) {
      lanes state = V::load(keys.states + at);
      const lanes first = V::load(keys.tags + at) / chunk_size + window;
      V::store(keys.cells + at, walk::next_cell(layout, state, first));
      V::store(keys.states + at, state);
    }
  }

  BLOOMERY_KERNEL static void fetch(const word* words, const survivors& keys, std::size_t first,
                                    std::size_t end) {
#pragma GCC unroll 8
    for (; first < end; ++first)
      __builtin_prefetch(words + keys.cells[first] / walk::word_cells, 0, 2);
  }

  template <bool Far>
  BLOOMERY_KERNEL static std::size_t sift(const word* words, survivors& keys, std::size_t count) {
    if constexpr (Far) fetch(words, keys, 0, std::min(count, ahead));
    std::size_t kept = 0;
    for (std::size_t at = 0; at < count; at += V::width) {
      if (Far && at + ahead < count) fetch(words, keys, at + ahead, at + ahead + V::width);
      const lanes cell = V::load(keys.cells + at);
      const lanes value =
          (V::gather(words, walk::place_of(cell)) >> walk::shift_of(cell)) & Cell::max;
      const unsigned keep = V::nonzero(value) & V::first_lanes(count - at);
      V::store_kept(keys.tags + kept, V::load(keys.tags + at), keep);
      kept += V::store_kept(keys.states + kept, V::load(keys.states + at), keep);
    }
    return kept;
  }
};

/// Blocked lookups with several blocks to a key: the first block alone turns most keys away.
template <class V, class Walk>
BLOOMERY_KERNEL void sieve_blocks(const layout::blocked& layout, std::span<const word> words,
                                  std::span<const digest> digests, bool* answers) {
  pipeline<V, Walk, action::test, 1>::run(layout, words, digests, answers);
  if (layout.blocks_per_key == 1) return;
  digest left[chunk_size];
  std::uint16_t numbers[chunk_size];
  std::size_t count = 0;
  for (std::size_t at = 0; at < digests.size(); ++at) {
    left[count] = digests[at];
    numbers[count] = static_cast<std::uint16_t>(at);
    count += answers[at] ? 1 : 0;
  }
  if (count == 0) return;
  bool confirmed[chunk_size];
  run_pipeline<V, Walk, action::test>(layout, words, {left, count}, confirmed);
  for (std::size_t at = 0; at < count; ++at) answers[numbers[at]] = confirmed[at];
}

}  // namespace bloomery::kernel

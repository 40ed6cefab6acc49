// Lookups of a chunk that drop absent keys early, with no branch for each key. A *sieve* probes one
// round for the whole chunk, compacts the keys that match, and goes on with only those *survivors*.
// A *round* probes one cell or one block of each key; see sequences.hpp.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <utility>

#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/detail/pack_flags.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// Returns a bit for each of the first 64 `flags`, which is set if the flag equals `value`. With
/// the flags in a register, the address at which a survivor is stored does not depend on a load.
/// Some processors hold back every load until all earlier stores have their addresses.
[[gnu::always_inline]] inline word flags_where(std::span<const bool> flags, bool value) {
  const std::size_t count = std::min<std::size_t>(flags.size(), word_bits);
  word set = 0;
  for (std::size_t i = 0; i < count; i += 8) set |= detail::pack_flags(flags.subspan(i)) << i;
  return value ? set : set ^ (~word{0} >> (word_bits - count));
}

/// Implements `chunk_calls::keep_flagged`.
template <class V>
BLOOMERY_KERNEL std::size_t keep_flagged(digest* digests, word* tags, std::span<const bool> flags,
                                         bool kept_value) {
  std::size_t kept = 0;
  for (std::size_t first = 0; first < flags.size(); first += word_bits) {
    word mask = flags_where(flags.subspan(first), kept_value);
    for (std::size_t i = first; mask != 0; i += V::width, mask >>= V::width) {
      const unsigned keep = static_cast<unsigned>(mask) & V::first_lanes(V::width);
      V::store_kept(tags + kept, V::load(tags + i, flags.size() - i), keep);
      kept += V::store_kept(digests + kept, V::load(digests + i, flags.size() - i), keep);
    }
  }
  return kept;
}

/// The sieve for the classic and the partitioned layout.
template <class V, cell_policy Cell>
class scattered_sieve {
 public:
  BLOOMERY_KERNEL static void run(const layout::scattered& layout, std::span<const word> words,
                                  std::span<const digest> digests, bool* answers) {
    survivors keys;
    start(layout, digests, keys);
    std::size_t count = digests.size();
    bool compacting = true;
    for (std::uint32_t round = 0; round < layout.probes && count != 0;) {
      const std::size_t before = count;
      if (words.size_bytes() > cached_bytes) {
        count = sift_uncached(layout, words.data(), keys, count, round++);
      } else {
        // Once most keys survive a round, compacting costs more than it saves.
        const std::uint32_t end = compacting ? round + 1 : layout.probes;
        count = sift_cached(layout, words.data(), keys, count, std::exchange(round, end), end);
      }
      compacting = count < before - before / 8;
    }
    std::fill_n(answers, digests.size(), count == digests.size());
    if (count == digests.size()) return;
    for (std::size_t i = 0; i < count; ++i) answers[keys.tags[i] % chunk_size] = true;
  }

 private:
  using sequence = scattered_sequence<V, Cell>;
  using vec = typename V::vec;

  // Lanes past the last survivor hold padding or copies of other keys. Both index real words.
  struct alignas(cache_line_bytes) survivors {
    word states[chunk_size];  ///< Each key's state of the generator that picks its cells.
    word tags[chunk_size];    ///< The region's first cell times `chunk_size`, plus the key's index.
  };

  BLOOMERY_KERNEL static void start(const layout::scattered layout, std::span<const digest> digests,
                                    survivors& keys) {
    vec indexes = V::lane_numbers();
    for (std::size_t i = 0; i < digests.size(); i += V::width, indexes += V::width) {
      const vec hashed = V::load(&digests[i], digests.size() - i);
      V::store(keys.states + i, sequence::first_state(hashed));
      V::store(keys.tags + i, sequence::region_start(layout, hashed) * chunk_size + indexes);
    }
  }

  /// Returns, in the lowest bit of each lane, whether the lane's cell is occupied.
  BLOOMERY_KERNEL static vec occupied(const word* words, vec cell) {
    const vec shift = cell % sequence::cells_per_word * Cell::bits;
    vec value = V::gather(words, cell / sequence::cells_per_word) >> shift;
    for (unsigned half = Cell::bits / 2; half != 0; half /= 2) value |= value >> half;
    return value;
  }

  /// Appends the lanes whose lowest bit is set in `matches` to the `kept` survivors so far, and
  /// returns the new number of survivors. Only the first `remaining` lanes hold keys.
  BLOOMERY_KERNEL static std::size_t keep(survivors& keys, std::size_t kept, vec states, vec tags,
                                          vec matches, std::size_t remaining) {
    unsigned mask = V::signs(matches << 63);
    if (remaining < V::width) [[unlikely]]
      mask &= V::first_lanes(remaining);
    V::store_kept(keys.tags + kept, tags, mask);
    return kept + V::store_kept(keys.states + kept, states, mask);
  }

  /// Runs the rounds from `begin` up to `end` on a slice that is in cache. Returns the number of
  /// survivors.
  BLOOMERY_KERNEL static std::size_t sift_cached(const layout::scattered layout, const word* words,
                                                 survivors& keys, std::size_t count, word begin,
                                                 word end) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; i += V::width) {
      const vec tags = V::load(keys.tags + i);
      vec states = V::load(keys.states + i);
      vec first = tags / chunk_size + begin * layout.stride;
      vec matches = occupied(words, sequence::next_cell(layout, states, first));
      for (word round = begin + 1; round < end; ++round) {
        first += layout.stride;
        matches &= occupied(words, sequence::next_cell(layout, states, first));
      }
      kept = keep(keys, kept, states, tags, matches, count - i);
    }
    return kept;
  }

  /// Runs one round on a slice that is not in cache, with prefetching. Returns the number of
  /// survivors.
  BLOOMERY_KERNEL static std::size_t sift_uncached(const layout::scattered layout,
                                                   const word* words, survivors& keys,
                                                   std::size_t count, word round) {
    alignas(cache_line_bytes) word cells[chunk_size];
    std::size_t kept = 0;
    for (std::size_t next = 0; next < count + prefetch_lines; next += V::width) {
      if (next < count) {
        vec states = V::load(keys.states + next);
        const vec first = V::load(keys.tags + next) / chunk_size + round * layout.stride;
        V::store(cells + next, sequence::next_cell(layout, states, first));
        V::store(keys.states + next, states);
        for (const word cell : std::span(cells + next, V::width))
          prefetch_line(words + sequence::word_at(cell));
      }
      if (next < prefetch_lines) continue;
      const std::size_t i = next - prefetch_lines;
      kept = keep(keys, kept, V::load(keys.states + i), V::load(keys.tags + i),
                  occupied(words, V::load(cells + i)), count - i);
    }
    return kept;
  }
};

/// The sieve for the blocked layout. The first block alone rejects most absent keys, so only the
/// survivors are probed in their other blocks.
template <class V, class Sequence>
BLOOMERY_KERNEL void sieve_blocks(const layout::blocked& layout, std::span<const word> words,
                                  std::span<const digest> digests, bool* answers) {
  run_rounds<V, Sequence, action::test, 1>(layout, words, digests, answers);
  if (layout.blocks_per_key == 1) return;
  digest survivors[chunk_size];
  word indexes[chunk_size];
  std::size_t count = 0;
  for (std::size_t first = 0; first < digests.size(); first += word_bits) {
    word matched = flags_where({answers + first, digests.size() - first}, true);
    for (; matched != 0; matched &= matched - 1, ++count) {
      indexes[count] = first + static_cast<word>(std::countr_zero(matched));
      survivors[count] = digests[indexes[count]];
    }
  }
  if (count == 0) return;
  bool confirmed[chunk_size];
  run_pipeline<V, Sequence, action::confirm>(layout, words, {survivors, count}, confirmed);
  for (std::size_t i = 0; i < count; ++i) answers[indexes[i]] = confirmed[i];
}

}  // namespace bloomery::kernel::BLOOMERY_CPU

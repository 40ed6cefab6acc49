// Lookups that drop absent keys early, with no branch per key: probe the whole chunk once, close
// the gaps, and go on with those that are left.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <utility>

#include "bloomery/detail/fields.hpp"
#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// Of the next 64 `flags`, those that are `wanted`, as bits. Where a survivor is stored must not
/// hang on a load of its own flag: some processors hold every load until earlier stores have
/// addresses.
[[gnu::always_inline]] inline word flags_where(std::span<const bool> flags, bool wanted) {
  const std::size_t count = std::min<std::size_t>(flags.size(), word_bits);
  word set = 0;
  for (std::size_t at = 0; at < count; at += 8) set |= detail::pack_flags(flags.subspan(at)) << at;
  return wanted ? set : set ^ (~word{0} >> (word_bits - count));
}

template <class V>
BLOOMERY_KERNEL std::size_t keep_flagged(digest* digests, word* tags, std::span<const bool> flags,
                                         bool wanted) {
  std::size_t kept = 0;
  for (std::size_t first = 0; first < flags.size(); first += word_bits) {
    word chosen = flags_where(flags.subspan(first), wanted);
    for (std::size_t at = first; chosen != 0; at += V::width, chosen >>= V::width) {
      const unsigned keep = static_cast<unsigned>(chosen) & V::first_lanes(V::width);
      V::store_kept(tags + kept, V::load(tags + at, flags.size() - at), keep);
      kept += V::store_kept(digests + kept, V::load(digests + at, flags.size() - at), keep);
    }
  }
  return kept;
}

/// Classic and partitioned lookups. A key's tag is the start of its region above its own number.
template <class V, cell_policy Cell>
class scattered_sieve {
 public:
  BLOOMERY_KERNEL static void run(const layout::scattered& layout, std::span<const word> words,
                                  std::span<const digest> digests, bool* answers) {
    survivors keys;
    start(layout, digests, keys);
    std::size_t count = digests.size();
    bool thinning = true;
    for (std::uint32_t round = 0; round < layout.probes && count != 0;) {
      const std::size_t before = count;
      if (words.size_bytes() > cached_bytes) {
        count = sift_far(layout, words.data(), keys, count, round++);
      } else {
        // Once a round leaves most keys standing, closing gaps costs more than it saves.
        const std::uint32_t end = thinning ? round + 1 : layout.probes;
        count = sift_near(layout, words.data(), keys, count, std::exchange(round, end), end);
      }
      thinning = count < before - before / 8;
    }
    std::fill_n(answers, digests.size(), count == digests.size());
    if (count == digests.size()) return;
    for (std::size_t at = 0; at < count; ++at) answers[keys.tags[at] % chunk_size] = true;
  }

 private:
  using sequence = scattered_sequence<V, Cell>;
  using vec = typename V::vec;

  // Lanes past the last survivor hold copies of other keys, so they still index real words.
  struct alignas(cache_line_bytes) survivors {
    word states[chunk_size];
    word tags[chunk_size];
  };

  BLOOMERY_KERNEL static void start(const layout::scattered layout, std::span<const digest> digests,
                                    survivors& keys) {
    vec numbers = V::lane_numbers();
    for (std::size_t at = 0; at < digests.size(); at += V::width, numbers += V::width) {
      const vec hashed = V::load(&digests[at], digests.size() - at);
      V::store(keys.states + at, sequence::first_state(hashed));
      V::store(keys.tags + at, sequence::region_start(layout, hashed) * chunk_size + numbers);
    }
  }

  /// Of each lane, whether its cell is occupied, in the lowest bit.
  BLOOMERY_KERNEL static vec occupied(const word* words, vec cell) {
    const vec shift = cell % sequence::word_cells * Cell::bits;
    vec value = V::gather(words, cell / sequence::word_cells) >> shift;
    for (unsigned half = Cell::bits / 2; half != 0; half /= 2) value |= value >> half;
    return value;
  }

  /// Stores those of the next `left` keys that are `found` after the `kept` survivors so far.
  BLOOMERY_KERNEL static std::size_t keep(survivors& keys, std::size_t kept, vec states, vec tags,
                                          vec found, std::size_t left) {
    unsigned chosen = V::signs(found << 63);
    if (left < V::width) [[unlikely]]
      chosen &= V::first_lanes(left);
    V::store_kept(keys.tags + kept, tags, chosen);
    return kept + V::store_kept(keys.states + kept, states, chosen);
  }

  /// The rounds from `begin` to `end`, on cells that are in cache.
  BLOOMERY_KERNEL static std::size_t sift_near(const layout::scattered layout, const word* words,
                                               survivors& keys, std::size_t count, word begin,
                                               word end) {
    std::size_t kept = 0;
    for (std::size_t at = 0; at < count; at += V::width) {
      const vec tags = V::load(keys.tags + at);
      vec states = V::load(keys.states + at);
      vec first = tags / chunk_size + begin * layout.stride;
      vec found = occupied(words, sequence::next_cell(layout, states, first));
      for (word round = begin + 1; round < end; ++round) {
        first += layout.stride;
        found &= occupied(words, sequence::next_cell(layout, states, first));
      }
      kept = keep(keys, kept, states, tags, found, count - at);
    }
    return kept;
  }

  /// One round, on cells that have to be fetched first.
  BLOOMERY_KERNEL static std::size_t sift_far(const layout::scattered layout, const word* words,
                                              survivors& keys, std::size_t count, word round) {
    alignas(cache_line_bytes) word cells[chunk_size];
    std::size_t kept = 0;
    for (std::size_t next = 0; next < count + lines_ahead; next += V::width) {
      if (next < count) {
        vec states = V::load(keys.states + next);
        const vec first = V::load(keys.tags + next) / chunk_size + round * layout.stride;
        V::store(cells + next, sequence::next_cell(layout, states, first));
        V::store(keys.states + next, states);
        for (const word cell : std::span(cells + next, V::width))
          fetch_line(words + sequence::word_at(cell));
      }
      if (next < lines_ahead) continue;
      const std::size_t at = next - lines_ahead;
      kept = keep(keys, kept, V::load(keys.states + at), V::load(keys.tags + at),
                  occupied(words, V::load(cells + at)), count - at);
    }
    return kept;
  }
};

/// Blocked lookups with several blocks to a key: the first block alone turns most keys away.
template <class V, class Sequence>
BLOOMERY_KERNEL void sieve_blocks(const layout::blocked& layout, std::span<const word> words,
                                  std::span<const digest> digests, bool* answers) {
  run_rounds<V, Sequence, action::test, 1>(layout, words, digests, answers);
  if (layout.blocks_per_key == 1) return;
  digest left[chunk_size];
  word numbers[chunk_size];
  std::size_t count = 0;
  for (std::size_t first = 0; first < digests.size(); first += word_bits) {
    word matched = flags_where({answers + first, digests.size() - first}, true);
    for (; matched != 0; matched &= matched - 1, ++count) {
      numbers[count] = first + static_cast<word>(std::countr_zero(matched));
      left[count] = digests[numbers[count]];
    }
  }
  if (count == 0) return;
  bool confirmed[chunk_size];
  run_pipeline<V, Sequence, action::confirm>(layout, words, {left, count}, confirmed);
  for (std::size_t at = 0; at < count; ++at) answers[numbers[at]] = confirmed[at];
}

}  // namespace bloomery::kernel::BLOOMERY_CPU

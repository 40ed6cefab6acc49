// The software pipeline for a chunk. It gives the same words and answers as a loop of single calls
// over the keys in order. sequences.hpp explains rounds and probe units.
//
// Keys go through in *tiles*. Vector code locates the probe units of the next tile. Then each key
// of the current tile is probed, while the cache lines of one key of the next tile are prefetched.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// `confirm` is `test` for keys whose first round is known to match.
enum class action { test, confirm, insert, erase };

/// `Rounds` is the number of rounds for each key, or zero to take that from the layout. `Prefetch`
/// is for a slice that is not in cache. `Sink` is one `counter_sink` for an insert into counters,
/// and is otherwise empty.
template <class V, class Sequence, action Action, std::uint32_t Rounds, bool Prefetch,
          std::same_as<counter_sink>... Sink>
class pipeline {
 public:
  using layout_type = typename Sequence::layout_type;
  static constexpr bool writes = Action == action::insert || Action == action::erase;
  using word_type = std::conditional_t<writes, word, const word>;

  BLOOMERY_KERNEL static void run(const layout_type& layout, word_type* words,
                                  std::span<const digest> digests, bool* answers, Sink... sink) {
    if constexpr (writes) {
      if (answers == nullptr) return run_tiles<false>(layout, words, digests, answers, sink...);
    }
    run_tiles<true>(layout, words, digests, answers, sink...);
  }

 private:
  using probe_unit = typename Sequence::probe_unit;
  static constexpr std::size_t first_round = Action == action::confirm ? 1 : 0;

  // The size of a tile is also the prefetch distance. In cache a small tile is faster, since the
  // processor then overlaps the arithmetic of one tile with the loads and stores of the other.
  // Other sizes gained nothing.
  static constexpr std::size_t tile_lines = Prefetch ? prefetch_lines : V::width == 8 ? 32 : 16;
  static constexpr std::size_t tile_keys =
      Rounds == 0 ? 16 : tile_lines / std::max<std::size_t>(Rounds - first_round, 1);
  static constexpr std::size_t tile_units = tile_keys * (Rounds == 0 ? layout::max_probes : Rounds);

  /// The probe units of `tile_keys` keys, indexed by `round * tile_keys + key`.
  struct alignas(cache_line_bytes) tile {
    word positions[tile_units];
    word patterns[tile_units];

    [[nodiscard]] word index(std::size_t i) const { return Sequence::word_at(positions[i]); }
    [[nodiscard]] decltype(auto) pattern(std::size_t i) const {
      return Sequence::pattern_at(positions[i], patterns[i]);
    }
  };

  BLOOMERY_KERNEL static void locate(const layout_type& layout, std::uint32_t rounds,
                                     std::span<const digest> digests, tile& units) {
    for (std::size_t key = 0; key < digests.size(); key += V::width) {
      Sequence::locate(layout, rounds, V::load(&digests[key], digests.size() - key),
                       &units.positions[key], &units.patterns[key], tile_keys);
    }
  }

  /// Prefetches later digests. Among the probes the hardware's prefetcher falls behind, which cost
  /// a fifth of the speed.
  [[gnu::always_inline]] static void prefetch_digests(std::span<const digest> digests) {
    constexpr std::size_t distance = 256;
    if (digests.size() < distance + tile_keys) return;
    for (std::size_t key = 0; key < tile_keys; key += cache_line_bytes / sizeof(digest)) {
      __builtin_prefetch(&digests[distance + key]);
    }
  }

  [[gnu::always_inline]] BLOOMERY_KERNEL static void prefetch_key(word_type* words,
                                                                  std::uint32_t rounds,
                                                                  const tile& units,
                                                                  std::size_t key) {
    for (std::size_t round = first_round; round < rounds; ++round) {
      prefetch_line(words + units.index(round * tile_keys + key));
    }
  }

  /// Does `Action` for one key of a tile, and returns its answer.
  [[gnu::always_inline]] BLOOMERY_KERNEL static bool probe(word_type* words, std::uint32_t rounds,
                                                           const tile& units, std::size_t key,
                                                           Sink... sink) {
    const std::size_t end = key + rounds * tile_keys;
    bool present = true;
    for (std::size_t i = key + first_round * tile_keys; i != end; i += tile_keys) {
      if constexpr (Action == action::insert) {
        present &= probe_unit::raise(words + units.index(i), units.pattern(i), sink...);
      } else {
        present &= probe_unit::test(words + units.index(i), units.pattern(i));
      }
    }
    if constexpr (Action == action::erase) {
      for (std::size_t i = key; present && i != end; i += tile_keys) {
        probe_unit::lower(words + units.index(i), units.pattern(i));
      }
    }
    return Action == action::insert ? !present : present;
  }

  /// Probes the first `keys` keys of `current`, and prefetches for the first `next_keys` of `next`.
  template <bool Answers>
  [[gnu::always_inline]] BLOOMERY_KERNEL static void step(word_type* words, std::uint32_t rounds,
                                                          const tile& current, std::size_t keys,
                                                          const tile& next, std::size_t next_keys,
                                                          bool* answers, Sink... sink) {
    const std::size_t end = Prefetch ? std::max(keys, next_keys) : keys;
#pragma GCC unroll 8
    for (std::size_t key = 0; key < end; ++key) {
      if (Prefetch && key < next_keys) prefetch_key(words, rounds, next, key);
      if (key >= keys) continue;
      const bool answer = probe(words, rounds, current, key, sink...);
      if constexpr (Answers) answers[key] = answer;
    }
  }

  // Runs the whole chunk. The layout comes by value, so that the compiler knows that writes to the
  // words do not change it.
  template <bool Answers>
  BLOOMERY_KERNEL static void run_tiles(const layout_type layout, word_type* words,
                                        std::span<const digest> digests, bool* answers,
                                        Sink... sink) {
    const std::uint32_t rounds = Rounds == 0 ? Sequence::rounds(layout) : Rounds;
    tile tiles[2];
    tile* current = &tiles[0];
    tile* next = &tiles[1];
    std::size_t keys = 0;
    do {
      const std::size_t next_keys = std::min(tile_keys, digests.size());
      if (next_keys == tile_keys) {  // Gives `locate` a count that the compiler knows.
        prefetch_digests(digests);
        locate(layout, rounds, digests.first(tile_keys), *next);
      } else {
        locate(layout, rounds, digests.first(next_keys), *next);
      }
      digests = digests.subspan(next_keys);
      if (keys != tile_keys || (Prefetch && next_keys != tile_keys)) {
        step<Answers>(words, rounds, *current, keys, *next, next_keys, answers, sink...);
      } else if constexpr (Action == action::insert && !Answers) {
        // Raising cells gives the same words in any order, so the whole tile is one flat loop.
        const std::size_t unit_count = rounds * tile_keys;
        step<false>(words, 1, *current, unit_count, *next, unit_count, answers, sink...);
      } else {
        step<Answers>(words, rounds, *current, tile_keys, *next, tile_keys, answers, sink...);
      }
      if constexpr (Answers) answers += keys;
      std::swap(current, next);
      keys = next_keys;
    } while (keys != 0);
  }
};

/// Runs the first `Rounds` rounds of each key, or all rounds if that is zero. It prefetches unless
/// the slice is in cache.
template <class V, class Sequence, action Action, std::uint32_t Rounds, class Word,
          std::same_as<counter_sink>... Sink>
BLOOMERY_KERNEL void run_rounds(const typename Sequence::layout_type& layout, std::span<Word> words,
                                std::span<const digest> digests, bool* answers, Sink... sink) {
  if (words.size_bytes() > cached_bytes) {
    pipeline<V, Sequence, Action, Rounds, true, Sink...>::run(layout, words.data(), digests,
                                                              answers, sink...);
  } else {
    pipeline<V, Sequence, Action, Rounds, false, Sink...>::run(layout, words.data(), digests,
                                                               answers, sink...);
  }
}

/// Runs all rounds of each key, unrolled for the usual one or two cache lines of a blocked key.
template <class V, class Sequence, action Action, class Word, std::same_as<counter_sink>... Sink>
BLOOMERY_KERNEL void run_pipeline(const typename Sequence::layout_type& layout,
                                  std::span<Word> words, std::span<const digest> digests,
                                  bool* answers, Sink... sink) {
  if constexpr (Sequence::probe_unit::words == layout::blocked::lanes) {
    const std::uint32_t rounds = Sequence::rounds(layout);
    if constexpr (Action != action::confirm) {
      if (rounds == 1)
        return run_rounds<V, Sequence, Action, 1>(layout, words, digests, answers, sink...);
    }
    if (rounds == 2)
      return run_rounds<V, Sequence, Action, 2>(layout, words, digests, answers, sink...);
  }
  run_rounds<V, Sequence, Action, 0>(layout, words, digests, answers, sink...);
}

}  // namespace bloomery::kernel::BLOOMERY_CPU

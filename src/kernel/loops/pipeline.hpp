// The batch that takes keys one after another, exactly as a loop of single calls would.
//
// Keys go through in tiles. Vector code finds the spots of the next tile; then each key of the
// current tile is probed while the lines of one key of the next are fetched.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// `confirm` is `test` for keys whose first spot is known to match.
enum class action { test, confirm, insert, erase };

/// `Rounds` is the spots per key, or zero to take that from the layout. `Far` cells are not in
/// cache. An insert into counters has a `Spill`.
template <class V, class Sequence, action Action, std::uint32_t Rounds, bool Far,
          std::same_as<spill>... Spill>
class pipeline {
 public:
  using layout_type = typename Sequence::layout_type;
  static constexpr bool writes = Action == action::insert || Action == action::erase;
  using word_type = std::conditional_t<writes, word, const word>;

  BLOOMERY_KERNEL static void run(const layout_type& layout, word_type* words,
                                  std::span<const digest> digests, bool* answers, Spill... to) {
    if constexpr (writes) {
      if (answers == nullptr) return pass<false>(layout, words, digests, answers, to...);
    }
    pass<true>(layout, words, digests, answers, to...);
  }

 private:
  using spot = typename Sequence::spot;
  static constexpr std::size_t first_round = Action == action::confirm ? 1 : 0;

  // A tile is also the distance of the prefetch. In cache a small one is faster: the processor
  // then overlaps the arithmetic of one with the loads and stores of the other. Other sizes gained
  // nothing.
  static constexpr std::size_t tile_lines = Far ? lines_ahead : V::width == 8 ? 32 : 16;
  static constexpr std::size_t tile_keys =
      Rounds == 0 ? 16 : tile_lines / std::max<std::size_t>(Rounds - first_round, 1);
  static constexpr std::size_t tile_spots = tile_keys * (Rounds == 0 ? layout::max_probes : Rounds);

  struct alignas(cache_line_bytes) tile {
    word sites[tile_spots];
    word patterns[tile_spots];

    [[nodiscard]] word index(std::size_t at) const { return Sequence::word_at(sites[at]); }
    [[nodiscard]] decltype(auto) pattern(std::size_t at) const {
      return Sequence::pattern_at(sites[at], patterns[at]);
    }
  };

  BLOOMERY_KERNEL static void locate(const layout_type& layout, std::uint32_t rounds,
                                     std::span<const digest> digests, tile& spots) {
    for (std::size_t key = 0; key < digests.size(); key += V::width) {
      Sequence::locate(layout, rounds, V::load(&digests[key], digests.size() - key),
                       &spots.sites[key], &spots.patterns[key], tile_keys);
    }
  }

  /// The hardware's own prefetch falls behind among the probes, which cost a fifth of the speed.
  [[gnu::always_inline]] static void fetch_input(std::span<const digest> digests) {
    constexpr std::size_t ahead = 256;
    if (digests.size() < ahead + tile_keys) return;
    for (std::size_t key = 0; key < tile_keys; key += cache_line_bytes / sizeof(digest)) {
      __builtin_prefetch(&digests[ahead + key]);
    }
  }

  [[gnu::always_inline]] BLOOMERY_KERNEL static void fetch(word_type* words, std::uint32_t rounds,
                                                           const tile& spots, std::size_t key) {
    for (std::size_t round = first_round; round < rounds; ++round) {
      fetch_line(words + spots.index(round * tile_keys + key));
    }
  }

  [[gnu::always_inline]] BLOOMERY_KERNEL static bool probe(word_type* words, std::uint32_t rounds,
                                                           const tile& spots, std::size_t key,
                                                           Spill... to) {
    const std::size_t end = key + rounds * tile_keys;
    bool present = true;
    for (std::size_t at = key + first_round * tile_keys; at != end; at += tile_keys) {
      if constexpr (Action == action::insert) {
        present &= spot::raise(words + spots.index(at), spots.pattern(at), to...);
      } else {
        present &= spot::test(words + spots.index(at), spots.pattern(at));
      }
    }
    if constexpr (Action == action::erase) {
      for (std::size_t at = key; present && at != end; at += tile_keys) {
        spot::lower(words + spots.index(at), spots.pattern(at));
      }
    }
    return Action == action::insert ? !present : present;
  }

  /// Probes the first `keys` of `current`, and fetches the first `next_keys` of `next`.
  template <bool Answers>
  [[gnu::always_inline]] BLOOMERY_KERNEL static void step(word_type* words, std::uint32_t rounds,
                                                          const tile& current, std::size_t keys,
                                                          const tile& next, std::size_t next_keys,
                                                          bool* answers, Spill... to) {
    const std::size_t end = Far ? std::max(keys, next_keys) : keys;
#pragma GCC unroll 8
    for (std::size_t key = 0; key < end; ++key) {
      if (Far && key < next_keys) fetch(words, rounds, next, key);
      if (key >= keys) continue;
      const bool answer = probe(words, rounds, current, key, to...);
      if constexpr (Answers) answers[key] = answer;
    }
  }

  // The layout comes by value, so that writes to the words cannot be taken to change it.
  template <bool Answers>
  BLOOMERY_KERNEL static void pass(const layout_type layout, word_type* words,
                                   std::span<const digest> digests, bool* answers, Spill... to) {
    const std::uint32_t rounds = Rounds == 0 ? Sequence::rounds(layout) : Rounds;
    tile tiles[2];
    tile* current = &tiles[0];
    tile* next = &tiles[1];
    std::size_t keys = 0;
    do {
      const std::size_t next_keys = std::min(tile_keys, digests.size());
      if (next_keys == tile_keys) {  // The same, but with a count that the compiler knows.
        fetch_input(digests);
        locate(layout, rounds, digests.first(tile_keys), *next);
      } else {
        locate(layout, rounds, digests.first(next_keys), *next);
      }
      digests = digests.subspan(next_keys);
      if (keys != tile_keys || (Far && next_keys != tile_keys)) {
        step<Answers>(words, rounds, *current, keys, *next, next_keys, answers, to...);
      } else if constexpr (Action == action::insert && !Answers) {
        // Raising cells gives the same words in any order, so all spots go in one run.
        const std::size_t spots = rounds * tile_keys;
        step<false>(words, 1, *current, spots, *next, spots, answers, to...);
      } else {
        step<Answers>(words, rounds, *current, tile_keys, *next, tile_keys, answers, to...);
      }
      if constexpr (Answers) answers += keys;
      std::swap(current, next);
      keys = next_keys;
    } while (keys != 0);
  }
};

/// Probes the first `Rounds` spots of each key, or all of them if that is zero.
template <class V, class Sequence, action Action, std::uint32_t Rounds, class Word,
          std::same_as<spill>... Spill>
BLOOMERY_KERNEL void run_rounds(const typename Sequence::layout_type& layout, std::span<Word> words,
                                std::span<const digest> digests, bool* answers, Spill... to) {
  if (words.size_bytes() > cached_bytes) {
    pipeline<V, Sequence, Action, Rounds, true, Spill...>::run(layout, words.data(), digests,
                                                               answers, to...);
  } else {
    pipeline<V, Sequence, Action, Rounds, false, Spill...>::run(layout, words.data(), digests,
                                                                answers, to...);
  }
}

/// Probes every spot, with the rounds unrolled for the usual one or two cache lines to a key.
template <class V, class Sequence, action Action, class Word, std::same_as<spill>... Spill>
BLOOMERY_KERNEL void run_pipeline(const typename Sequence::layout_type& layout,
                                  std::span<Word> words, std::span<const digest> digests,
                                  bool* answers, Spill... to) {
  if constexpr (Sequence::spot::words == layout::blocked::lanes) {
    const std::uint32_t rounds = Sequence::rounds(layout);
    if constexpr (Action != action::confirm) {
      if (rounds == 1)
        return run_rounds<V, Sequence, Action, 1>(layout, words, digests, answers, to...);
    }
    if (rounds == 2)
      return run_rounds<V, Sequence, Action, 2>(layout, words, digests, answers, to...);
  }
  run_rounds<V, Sequence, Action, 0>(layout, words, digests, answers, to...);
}

}  // namespace bloomery::kernel::BLOOMERY_CPU

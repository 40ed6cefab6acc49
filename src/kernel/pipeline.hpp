// The batch that takes keys one after another, exactly as a loop of single calls would.
//
// Keys go through in tiles. Vector code finds the spots of the next tile; then each key of the
// current tile is probed while the lines of one key of the next are fetched.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "bloomery/kernel/table.hpp"
#include "lanes.hpp"

namespace bloomery::kernel {

enum class action { test, insert, erase };

/// `Rounds` is the spots per key, or zero to take that from the layout.
template <class V, class Walk, action Action, std::uint32_t Rounds>
class pipeline {
 public:
  using layout_type = typename Walk::layout_type;
  using word_type = std::conditional_t<Action == action::test, const word, word>;

  BLOOMERY_KERNEL static void run(const layout_type& layout, std::span<word_type> words,
                                  std::span<const digest> digests, bool* answers) {
    const bool far = words.size_bytes() > cached_bytes;
    if constexpr (Action != action::test) {
      if (answers == nullptr) {
        return far ? pass<true, false>(layout, words.data(), digests, answers)
                   : pass<false, false>(layout, words.data(), digests, answers);
      }
    }
    return far ? pass<true, true>(layout, words.data(), digests, answers)
               : pass<false, true>(layout, words.data(), digests, answers);
  }

 private:
  using spot = typename Walk::spot;

  // A tile is the prefetch distance: about 64 lines, and a whole number of the widest vector.
  static constexpr std::size_t tile_keys = Rounds == 0 ? 16 : 64 / std::max(Rounds, 1U);
  static constexpr std::size_t tile_spots = tile_keys * (Rounds == 0 ? 64 : Rounds);

  struct alignas(cache_line_bytes) tile {
    word places[tile_spots];
    word patterns[tile_spots];
  };

  BLOOMERY_KERNEL static void locate(const layout_type& layout, std::uint32_t rounds,
                                     std::span<const digest> digests, tile& spots) {
    for (std::size_t key = 0; key < digests.size(); key += V::width) {
      Walk::locate(layout, rounds, V::load(&digests[key], digests.size() - key), &spots.places[key],
                   &spots.patterns[key], tile_keys);
    }
  }

  [[gnu::always_inline]] BLOOMERY_KERNEL static void fetch(word_type* words, std::uint32_t rounds,
                                                           const tile& spots, std::size_t key) {
    for (std::size_t round = 0; round < rounds; ++round) {
      __builtin_prefetch(words + spots.places[round * tile_keys + key], 0, 2);
    }
  }

  [[gnu::always_inline]] BLOOMERY_KERNEL static bool probe(word_type* words, std::uint32_t rounds,
                                                           const tile& spots, std::size_t key) {
    const std::size_t end = key + rounds * tile_keys;
    bool present = true;
    for (std::size_t at = key; at != end; at += tile_keys) {
      if constexpr (Action == action::insert) {
        present &= spot::raise(words + spots.places[at], spots.patterns[at]);
      } else {
        present &= spot::test(words + spots.places[at], spots.patterns[at]);
      }
    }
    if constexpr (Action == action::erase) {
      for (std::size_t at = key; present && at != end; at += tile_keys) {
        spot::lower(words + spots.places[at], spots.patterns[at]);
      }
    }
    return Action == action::insert ? !present : present;
  }

  // The layout comes by value, so that writes to the words cannot be taken to change it.
  template <bool Far, bool Answers>
  BLOOMERY_KERNEL static void pass(const layout_type layout, word_type* words,
                                   std::span<const digest> digests, bool* answers) {
    const std::uint32_t rounds = Rounds == 0 ? Walk::rounds(layout) : Rounds;
    tile tiles[2];
    tile* current = &tiles[0];
    tile* next = &tiles[1];
    std::size_t keys = 0;
    do {
      const std::size_t next_keys = std::min(tile_keys, digests.size());
      locate(layout, rounds, digests.first(next_keys), *next);
      digests = digests.subspan(next_keys);
      const std::size_t overlap = Far ? std::min(keys, next_keys) : 0;
#pragma GCC unroll 4
      for (std::size_t key = 0; key < overlap; ++key) {
        fetch(words, rounds, *next, key);
        const bool answer = probe(words, rounds, *current, key);
        if constexpr (Answers) answers[key] = answer;
      }
      for (std::size_t key = overlap; Far && key < next_keys; ++key) {
        fetch(words, rounds, *next, key);
      }
#pragma GCC unroll 4
      for (std::size_t key = overlap; key < keys; ++key) {
        const bool answer = probe(words, rounds, *current, key);
        if constexpr (Answers) answers[key] = answer;
      }
      if constexpr (Answers) answers += keys;
      std::swap(current, next);
      keys = next_keys;
    } while (keys != 0);
  }
};

/// Picks a pipeline with its rounds unrolled for the usual one or two blocks to a key.
template <class V, class Walk, action Action, class Word>
BLOOMERY_KERNEL void run_pipeline(const typename Walk::layout_type& layout, std::span<Word> words,
                                  std::span<const digest> digests, bool* answers) {
  if constexpr (std::is_same_v<typename Walk::layout_type, layout::blocked>) {
    const std::uint32_t rounds = Walk::rounds(layout);
    if (rounds == 1) return pipeline<V, Walk, Action, 1>::run(layout, words, digests, answers);
    if (rounds == 2) return pipeline<V, Walk, Action, 2>::run(layout, words, digests, answers);
  }
  pipeline<V, Walk, Action, 0>::run(layout, words, digests, answers);
}

}  // namespace bloomery::kernel

// Lookups, inserts and erases, carried through growth and replacement. Each puts in `answers`, for
// each key, a number that is zero if the key was absent before.
//
// In a scalable filter a key has one shard in each slice, and belongs in the first of them that has
// room. A shard without room never changes, so every client passes the same shards and reaches the
// same one, where a single command decides. Only a client that finds all of them full needs to ask
// whether there are more slices. An expiring filter does the same within its present generation.
#pragma once

#include <algorithm>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "probes.hpp"
#include "session.hpp"

namespace bloomery::redis {

/// True if a shard was missing, and the filter has moved on to another manifest.
inline bool recover(session& filter, std::span<const target> open) {
  const auto gap = std::ranges::find_if(open, &target::missing);
  if (gap != open.end()) filter.recover({gap->shard, gap->slice});
  return gap != open.end();
}

/// For a fixed-size filter. After `action::test` the number is the smallest of the key's cells.
inline void apply(session& filter, action what, std::vector<target> open,
                  std::span<unsigned> answers) {
  do {
    filter.probe(what, open);
    for (const target& key : open) answers[key.position] = key.least;
    std::erase_if(open, [](const target& key) { return !key.missing; });
  } while (recover(filter, open));
}

/// Tests the keys in all slices at once, and answers those that any slice holds. Each key is left
/// as its shard that is missing; or else, from slice `first` on, the one that holds it or the first
/// with room; or else as full.
inline void screen(session& filter, std::span<target> keys, std::size_t first,
                   std::span<unsigned> answers) {
  const std::size_t slices = filter.description().slices.size();
  std::vector<target> all;
  for (const target& key : keys) {
    for (std::size_t at = 0; at < slices; ++at) all.push_back({key.hashed, key.position, at});
  }
  filter.probe(action::test, all);
  for (std::size_t at = 0; at < keys.size(); ++at) {
    const std::span<const target> own = std::span(all).subspan(at * slices, slices);
    auto found = std::ranges::find_if(own, &target::missing);
    if (found == own.end()) {
      if (std::ranges::any_of(own, &target::least)) answers[keys[at].position] = 1;
      found = std::ranges::find_if(own.subspan(first), &target::least);
    }
    if (found == own.end()) found = std::ranges::find(own.subspan(first), false, &target::full);
    keys[at] = found != own.end() ? *found : target{keys[at].hashed, keys[at].position, 0, true};
  }
}

inline void find_in_chain(session& filter, std::vector<target> open, std::span<unsigned> answers) {
  do {
    screen(filter, open, 0, answers);
    // A key that has room nowhere is absent unless the chain has grown.
    std::erase_if(open, [](const target& key) { return !key.is_open(); });
  } while (recover(filter, open) || (!open.empty() && filter.reload()));
}

inline void add_to_chain(session& filter, std::vector<target> open, std::span<unsigned> answers) {
  filter.record_setback();
  while (!open.empty()) {
    screen(filter, open, filter.closed_slices(), answers);
    std::vector<target> placed;
    std::set<std::pair<std::size_t, std::uint64_t>> confirmed;
    for (const target& key : std::exchange(open, {})) {
      if (key.is_open()) {
        open.push_back(key);
      } else if (key.least == 0 || (filter.servers().any_replicas() &&
                                    confirmed.emplace(key.slice, key.shard).second)) {
        // A key that is there may not have reached the replicas. A write to its shard waits for
        // that.
        placed.push_back(key);
      }
    }
    const bool outgrown = !open.empty();
    filter.probe(action::admit, placed);
    for (const target& key : placed) {
      answers[key.position] |= key.least;
      if (key.is_open()) open.push_back(key);
    }
    std::ranges::sort(open, {}, &target::position);
    if (!recover(filter, open) && outgrown) filter.grow();
  }
}

}  // namespace bloomery::redis

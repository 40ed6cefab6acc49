// The batch that works for any layout and access policy: a loop of single calls that prefetches the
// cells of later digests.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>

namespace bloomery::detail {

/// Calls `operation` for each digest in order, some time after `cells.prefetch` for that digest.
/// Stores the results in `answers`, unless that is null.
template <class Cells, class Digest, std::predicate<Digest> Operation>
void prefetching(const Cells& cells, std::span<const Digest> digests, bool* answers,
                 Operation operation) {
  constexpr std::size_t distance = 64;  // Keeps the memory busy at one cache line for each key.
  for (std::size_t i = 0; i < digests.size() + distance; ++i) {
    if (i < digests.size()) cells.prefetch(digests[i]);
    if (i < distance) continue;
    const bool answer = operation(digests[i - distance]);
    if (answers != nullptr) answers[i - distance] = answer;
  }
}

}  // namespace bloomery::detail

// Reads or changes the cells of a batch of keys: some commands for each shard, all pipelined in one
// exchange, or in up to three for a large batch. A shard is one of the Redis strings that hold a
// slice, and its quota is the number of new keys that it may still take: see `trailer` in
// shard_map.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "../client/router.hpp"
#include "../session/manifest.hpp"
#include "bloomery/detail/redis/layout_functions.hpp"

namespace bloomery::redis {

enum class probe_action {
  /// Reads the key's cells.
  test,
  /// Sets bits or increments counters.
  insert,
  /// An `insert` whose caller ignores the answer. On bits, such an insert is safe to retry.
  insert_blindly,
  /// Decrements the key's counters, if none is zero.
  erase,
  /// Sets bits if the shard has a quota left, and takes one from the quota if the key is new.
  insert_within_quota,
};

/// One key in one slice. The caller sets the first three members, and `probe` the others.
struct key_probe {
  digest hashed;
  std::size_t position;  ///< The key's index in its batch.
  std::size_t slice = 0;

  /// The shard's quota is zero. That matters only in a chain. After `insert_within_quota`, true
  /// also means that the key is still absent.
  bool shard_full = false;
  /// The shard does not exist, and nothing was done.
  bool shard_missing = false;
  /// Zero if the key was absent before. After `test`, the smallest of the key's cells.
  unsigned count = 0;
  std::uint64_t shard = 0;
  /// The shard's quota before the command, and after it had dealt with this key.
  std::uint32_t quota_before = 0;
  std::uint32_t quota_after = 0;

  /// In a chain, tells whether this probe settles nothing: the key is absent from a full shard and
  /// may belong in a later slice, or its shard is missing and the manifest has to be read again.
  [[nodiscard]] bool is_undecided() const noexcept {
    return shard_missing || (shard_full && count == 0);
  }
};

/// Tells whether `insert_within_quota` fetches the blocks of that many keys, so that a key which is
/// present costs no more than its lookup would.
[[nodiscard]] bool inserts_whole_blocks(const descriptor& chain, std::size_t key_count);

/// Applies `action` to each of `keys`, and makes each key's change atomically. Keys of one shard
/// are dealt with in order, unless a server postpones one command and runs the next.
void probe(router& servers, const manifest& filter, const detail::layout_functions& layout,
           probe_action action, std::span<key_probe> keys);

}  // namespace bloomery::redis

// The manifest: the one Redis value that says what a filter is, and which Redis keys hold it.
// docs/formats.md has the bytes.
//
// A filter is stored in one of two ways, and consists of *parts*. Each part is a set of Redis keys:
//
//   sharded  A Bloom filter. Each slice is a part. Its cells are split into *shards*, which are
//            Redis strings.
//   logged   A compact filter. One part is its log, and the other the shards of its snapshot.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bloomery/descriptor.hpp"

namespace bloomery::redis {

/// Tells whether the filter is stored as a snapshot and a log.
[[nodiscard]] bool is_logged(const descriptor& description);

/// The indexes of a logged filter's parts.
inline constexpr std::size_t log_part = 0;
inline constexpr std::size_t snapshot_part = 1;

/// The time to live of a *draft's* Redis keys: those that no stored manifest names yet. A day is
/// meant to be longer than any push takes.
inline constexpr std::uint64_t draft_seconds = 86'400;

/// The point in a log just after some record. The default is the start of the log.
struct log_position {
  /// The sequence number of that record.
  std::uint64_t sequence = 0;
  /// The random tag of that record. If a server loses the record and gives its sequence number to
  /// another, the tags differ.
  std::uint64_t tag = 1;
  /// An estimate of the server's memory for all records up to here.
  std::uint64_t log_bytes = 0;

  friend bool operator==(const log_position&, const log_position&) = default;
};

/// A manifest is immutable: clients only replace it whole, by compare-and-swap.
struct manifest {
  /// A random number that is drawn when the name is created, and kept when the filter is replaced.
  /// It lets a client tell a replacement from a filter that was dropped and created again.
  std::uint64_t identity = 0;
  /// For each part, the random number in the names of its Redis keys. No id is ever reused, so a
  /// shard that is gone never comes back.
  std::vector<std::uint64_t> part_ids;
  descriptor description;
  /// When the whole filter expires, in milliseconds of the servers' Unix time; zero for never.
  std::uint64_t deadline = 0;
  /// Of a logged filter: the size of its snapshot, and the last record that the snapshot includes.
  std::uint64_t snapshot_words = 0;
  log_position snapshot{};

  friend bool operator==(const manifest&, const manifest&) = default;
};

/// Returns the Redis key that holds the manifest of the filter `name`.
[[nodiscard]] std::string manifest_key(std::string_view name);
/// Returns the prefix of the Redis keys of the part `id`. The id zero is used for the keys of
/// journal.hpp and lease.hpp.
[[nodiscard]] std::string part_prefix(std::string_view name, std::uint64_t id);

[[nodiscard]] std::string encode_manifest(const manifest& filter);
/// Throws `format_error` if the value is damaged, foreign, or from a later release.
[[nodiscard]] manifest decode_manifest(std::string_view stored);

/// Returns the number of parts that a filter with this descriptor has.
[[nodiscard]] std::size_t part_count(const descriptor& description);

/// The size of a part, and of its shards. A snapshot counts as cells of one bit.
struct part_size {
  std::uint64_t cells = 0;
  unsigned cell_bits = 1;
  std::uint64_t cells_per_shard = 0;
};
[[nodiscard]] part_size size_of_part(const manifest& filter, std::size_t part);

/// Returns when a part's Redis keys expire, in the unit of `manifest::deadline`, or zero for never.
/// That is the filter's deadline, except that a slice of an expiring filter can go sooner.
[[nodiscard]] std::uint64_t deadline_of(const manifest& filter, std::size_t part);

/// Tells whether a sharded filter is a chain, which adds slices, and not one slice of a fixed size.
[[nodiscard]] bool is_chain(const descriptor& description);

/// Throws `std::invalid_argument` or `std::length_error` unless a manifest can describe the filter.
void check_shareable(const descriptor& description);

}  // namespace bloomery::redis

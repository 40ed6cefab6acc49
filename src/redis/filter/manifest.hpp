// The stored form of a shared filter: its keys and what is in them. docs/redis.md describes it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/optimize_for.hpp"

namespace bloomery::redis {

/// Whether the servers keep the filter as a snapshot and a log, and not as shards of cells.
[[nodiscard]] inline bool is_logged(const descriptor& made) { return made.own_kind == "compact"; }

/// Such a filter has no slices. In their stead come its log and the pieces of its snapshot.
inline constexpr std::size_t log_slice = 0;
inline constexpr std::size_t snapshot_slice = 1;

/// What a new shard lives for unless it is kept: longer than any push.
inline constexpr std::uint64_t draft_seconds = 86'400;

/// Just after some record of a log. The default is its start.
struct log_position {
  std::uint64_t place = 0;
  /// Random, so that it differs if a server loses the record and gives its place to another.
  std::uint64_t mark = 1;
  /// About the bytes that the server took for all records until here.
  std::uint64_t weight = 0;

  friend bool operator==(const log_position&, const log_position&) = default;
};

/// The value under the filter's name. It is only ever replaced whole.
struct manifest {
  /// Drawn when the name is created and kept when the filter is replaced, so that a client can tell
  /// a successor from a stranger.
  std::uint64_t identity = 0;
  /// For each slice, the random number in the keys of its shards. None is used twice, so a shard is
  /// never made again once it is gone.
  std::vector<std::uint64_t> slice_ids;
  descriptor description;
  /// When all of it expires, in milliseconds of the servers' Unix time; zero for never.
  std::uint64_t deadline = 0;
  /// Of a compact filter.
  std::uint64_t snapshot_words = 0;
  log_position snapshot{};

  friend bool operator==(const manifest&, const manifest&) = default;
};

[[nodiscard]] std::string manifest_key(std::string_view name);
/// How the keys of a slice begin. Those of leases have the id zero.
[[nodiscard]] std::string slice_prefix(std::string_view name, std::uint64_t id);

[[nodiscard]] std::string encode_manifest(const manifest& filter);

/// Throws `format_error`.
[[nodiscard]] manifest decode_manifest(std::string_view stored);

/// As `manifest::deadline`, for the shards of one slice, which may expire sooner.
[[nodiscard]] std::uint64_t deadline_of(const manifest& filter, std::size_t slice);

/// Less the slices that no longer count in a period of an expiring filter.
[[nodiscard]] manifest living_part(manifest filter, std::uint64_t period);

[[nodiscard]] std::size_t slice_count(const descriptor& description);

/// The form of a compact filter, and the default for any other kind.
[[nodiscard]] optimize_for goal_of(const descriptor& description);

/// Whether a shared filter is a chain that adds slices, or one slice for good.
[[nodiscard]] bool grows(const descriptor& description);

/// Throws `std::invalid_argument` or `std::length_error` unless the filter can be shared.
void check_shareable(const descriptor& description);

/// What follows a shard's cells, in big-endian fields as BITFIELD reads them:
///
///     | marker: 1 byte, always 1 | room: 4 bytes | added: 4 bytes |
///
/// A missing key reads as zeros, so the marker tells a lost shard from an empty one. In a scalable
/// filter, each new key moves one from `room` to `added`. A shard without room never changes again.
/// In a fixed-size filter each change takes one from `room`, which wraps. So `room` only ever
/// falls, and a client that finds it higher than before knows that the server has gone back in
/// time.
struct trailer {
  static constexpr std::size_t size = 9;

  bool intact = false;
  std::uint32_t room = 0;

  /// The BITFIELD type that reads the marker and the room together, as the shard's *status*.
  static constexpr std::string_view status_type = "u40";
  static constexpr std::uint64_t room_bit = 8;
  static constexpr std::uint64_t added_bit = 40;

  [[nodiscard]] static trailer from_status(std::int64_t status) noexcept {
    return {status >> 32 == 1, static_cast<std::uint32_t>(status)};
  }

  /// That of a new shard.
  [[nodiscard]] static std::string bytes(std::uint32_t room);
};

/// How one slice is cut into shards. A shard is eight regions of bits or two of counters: the
/// fewest that always end on a byte, and about 4 MiB.
class shard_map {
 public:
  shard_map(std::string_view name, const manifest& filter, std::size_t slice);

  [[nodiscard]] std::uint64_t count() const noexcept {
    return detail::divide_up(cells_, shard_cells_);
  }
  [[nodiscard]] std::string key(std::uint64_t shard) const {
    return prefix_ + std::to_string(shard);
  }

  [[nodiscard]] std::uint64_t shard_of(std::uint64_t cell) const noexcept {
    return cell / shard_cells_;
  }

  [[nodiscard]] std::uint64_t cells(std::uint64_t shard) const noexcept {
    return first_cell(shard + 1) - first_cell(shard);
  }

  /// Where BITFIELD finds a cell in its shard. It counts a byte's bits from the top, and the local
  /// words count them from the bottom.
  [[nodiscard]] std::uint64_t bit_of(std::uint64_t cell) const noexcept {
    return (cell % shard_cells_ * cell_bits_) ^ (8 - cell_bits_);
  }

  /// The part of the slice's bytes that a shard holds.
  [[nodiscard]] std::uint64_t first_byte(std::uint64_t shard) const noexcept {
    return detail::divide_up(first_cell(shard) * cell_bits_, 8);
  }
  [[nodiscard]] std::uint64_t size_bytes(std::uint64_t shard) const noexcept {
    return first_byte(shard + 1) - first_byte(shard);
  }
  [[nodiscard]] std::uint64_t trailer_bit(std::uint64_t shard) const noexcept {
    return size_bytes(shard) * 8;
  }

  /// A shard's part of `keys`, in proportion to its cells. The parts add up to the whole.
  [[nodiscard]] std::uint32_t share(std::uint64_t keys, std::uint64_t shard) const noexcept;

 private:
  [[nodiscard]] std::uint64_t first_cell(std::uint64_t shard) const noexcept {
    return std::min(cells_, shard * shard_cells_);
  }

  std::string prefix_;
  std::uint64_t cells_ = 0;
  unsigned cell_bits_ = 1;
  std::uint64_t shard_cells_ = 0;
};

}  // namespace bloomery::redis

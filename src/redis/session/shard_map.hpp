// Where a part's cells are: in which Redis key, and at which bit of its value. A part is a slice, a
// log or a snapshot, and each of its Redis keys is a *shard*; see manifest.hpp.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "manifest.hpp"

namespace bloomery::redis {

/// The bytes that follow a shard's cells, in big-endian fields as BITFIELD reads them:
///
///     | marker: 1 byte, always 1 | quota: 4 bytes | added: 4 bytes |
///
/// Redis reads a missing key as zeros, so the marker tells a lost shard from an empty one.
///
/// In a chain (a scalable or expiring filter), the *quota* is the number of new filter keys that
/// the shard may still take. Each new key moves one from `quota` to `added`, and the cells of a
/// shard whose quota is zero never change again. In a fixed-size filter the quota limits nothing:
/// it starts at zero, and each command that writes subtracts one, modulo 2^32. So the quota only
/// ever falls, and a client that finds it higher than before knows that the server was rolled back.
struct trailer {
  static constexpr std::size_t size = 9;

  /// The BITFIELD type that reads the marker and the quota together, as the shard's *status*.
  static constexpr std::string_view status_type = "u40";
  /// Offsets from the start of the trailer.
  static constexpr std::uint64_t quota_bit = 8;
  static constexpr std::uint64_t added_bit = 40;

  bool has_marker = false;
  std::uint32_t quota = 0;

  [[nodiscard]] static trailer from_status(std::int64_t status) noexcept {
    return {status >> 32 == 1, static_cast<std::uint32_t>(status)};
  }

  /// Returns the trailer of a new shard.
  [[nodiscard]] static std::string encode(std::uint32_t quota);
};

/// The division of one part into shards, which are numbered from zero. All but the last have the
/// same size.
class shard_map {
 public:
  /// `name` is the filter's name.
  shard_map(std::string_view name, const manifest& filter, std::size_t part);

  [[nodiscard]] const part_size& size() const noexcept { return size_; }

  [[nodiscard]] std::uint64_t shard_count() const noexcept {
    return detail::divide_up(size_.cells, size_.cells_per_shard);
  }
  [[nodiscard]] std::string redis_key(std::uint64_t shard) const {
    return prefix_ + std::to_string(shard);
  }

  [[nodiscard]] std::uint64_t shard_of(std::uint64_t cell) const noexcept {
    return cell / size_.cells_per_shard;
  }

  [[nodiscard]] std::uint64_t cells_in(std::uint64_t shard) const noexcept {
    return first_cell(shard + 1) - first_cell(shard);
  }

  /// Returns the offset at which BITFIELD finds a cell in its shard. Redis numbers a byte's bits
  /// from the top, and a local filter's words number them from the bottom.
  [[nodiscard]] std::uint64_t bit_of(std::uint64_t cell) const noexcept {
    return (cell % size_.cells_per_shard * size_.cell_bits) ^ (8 - size_.cell_bits);
  }

  /// Returns the offset of a shard's cells within the bytes of the whole part.
  [[nodiscard]] std::uint64_t first_byte(std::uint64_t shard) const noexcept {
    return detail::divide_up(first_cell(shard) * size_.cell_bits, 8);
  }
  /// Returns the size of a shard's cells, without its trailer.
  [[nodiscard]] std::uint64_t size_bytes(std::uint64_t shard) const noexcept {
    return first_byte(shard + 1) - first_byte(shard);
  }
  /// Returns the offset of a shard's trailer within its value.
  [[nodiscard]] std::uint64_t trailer_bit(std::uint64_t shard) const noexcept {
    return size_bytes(shard) * 8;
  }

  /// Returns a shard's share of `total_quota`, in proportion to its cells. The shares add up to the
  /// total, unless one is capped at 2^32 - 1.
  [[nodiscard]] std::uint32_t quota_of(std::uint64_t shard,
                                       std::uint64_t total_quota) const noexcept;

 private:
  [[nodiscard]] std::uint64_t first_cell(std::uint64_t shard) const noexcept {
    return std::min(size_.cells, shard * size_.cells_per_shard);
  }

  std::string prefix_;
  part_size size_;
};

}  // namespace bloomery::redis

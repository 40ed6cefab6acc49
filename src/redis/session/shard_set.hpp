// Commands that go to every shard of one part: create, keep, read and delete. manifest.hpp defines
// parts and shards, and shard_map.hpp a shard's quota.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "../client/router.hpp"
#include "shard_map.hpp"

namespace bloomery::redis {

/// Thrown if a shard does not exist, or lacks its trailer. That is data loss only if the manifest
/// is unchanged, since a filter that was replaced has none of its old shards. `session::recover`
/// tells which.
struct missing_shard {
  std::uint64_t shard;
  std::size_t part;
};

/// The shards of one part, on their servers.
class shard_set : public shard_map {
 public:
  shard_set(router& servers, const manifest& filter, std::size_t part);

  /// Creates the shards, filled from `words` or with zeros if there are no words, and shares
  /// `quota` out among them. They expire after `seconds` unless `keep` is called, so a client that
  /// dies leaks nothing.
  void create(std::span<const word> words, std::uint64_t quota, std::uint64_t seconds) const;

  /// Sets each shard's expiry to the deadline that the manifest has for it, or to never.
  void keep() const;

  void remove() const;

  /// Sets each quota to zero, so that no shard takes another of the filter's keys. Returns the
  /// number of keys that have been added to the shards. A missing shard counts as zero.
  [[nodiscard]] std::uint64_t close() const;

  // Each of the next three throws `missing_shard` if a shard is gone.

  /// Returns the number of keys that a chain has added to the slice since its creation. It passes
  /// each shard's quota to `observe`, if that is given.
  [[nodiscard]] std::uint64_t added_keys(
      const std::function<void(std::uint64_t shard, std::uint32_t quota)>& observe = {}) const;

  /// Only checks that every shard exists.
  void check_complete() const { static_cast<void>(added_keys()); }

  /// Copies the cells of all shards into `words`.
  void read(std::span<word> words) const;

  // For commands of the caller's own.

  /// Whether a command's work and reply grow with the size of its shard.
  enum class cost { constant, per_byte };

  /// Sends `command_for(shard)` for every shard, pipelined in groups, and passes the replies to
  /// `on_reply` in order.
  void for_each(cost command_cost, const std::function<command(std::uint64_t shard)>& command_for,
                const std::function<void(std::uint64_t shard, const redisReply&)>& on_reply) const;

  /// Returns the command that fetches a whole shard.
  [[nodiscard]] command get(std::uint64_t shard) const {
    return {"GET", redis_key(shard), effect::none};
  }
  /// Returns the cells in the reply to `get`, without the trailer. Throws `missing_shard`.
  [[nodiscard]] std::string_view cells_of(std::uint64_t shard, const redisReply& value) const;

 private:
  void send_to_each(std::string_view command_name, const argument_list& arguments) const;

  router& servers_;
  std::size_t part_;
  std::uint64_t deadline_;
};

}  // namespace bloomery::redis

// The Redis commands that probe a shard's cells, and how to read their replies. A `shard_key` is
// the name of a shard in Redis, and any other "key" is a key of the filter. `trailer`, in
// shard_map.hpp, defines a shard's status and quota.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "../client/command.hpp"
#include "../client/reply.hpp"
#include "../session/shard_map.hpp"
#include "probes.hpp"

namespace bloomery::redis {

/// Returns the command that reads the status in a shard's trailer. More reads can be added to it.
[[nodiscard]] command read_status(std::string_view shard_key, std::uint64_t trailer_bit);

/// Returns the status that comes first in the reply to any command of this file.
[[nodiscard]] trailer status_of(const redisReply& answer);

/// Builds the commands for one action on one kind of cell, and parses their replies. An action is a
/// BITFIELD command, or a Lua script if it has a condition.
class probe_syntax {
 public:
  probe_syntax(probe_action action, bool has_counters);

  /// Tells whether the command is a BITFIELD that writes, and so creates the shard's Redis key if
  /// that is missing.
  [[nodiscard]] bool creates_redis_key() const {
    return !uses_script() && action_ != probe_action::test;
  }

  /// Returns a command for one shard, without any cells yet. Each key has `probes` cells.
  [[nodiscard]] command start(std::string_view shard_key, std::uint64_t trailer_bit,
                              std::uint32_t probes) const;

  /// Adds the cell at the offset `bit` to `request`.
  void add_cell(command& request, std::uint64_t bit) const {
    request.add(before_offset_, bit, after_offset_);
  }

  /// Fills in the results of the `keys` that one command was for.
  void parse(const redisReply& answer, std::uint32_t probes,
             std::span<key_probe* const> keys) const;

 private:
  [[nodiscard]] bool uses_script() const {
    return action_ == probe_action::erase || action_ == probe_action::insert_within_quota;
  }

  probe_action action_;
  bool has_counters_;
  /// The BITFIELD arguments on either side of a cell's offset. A script takes the offset alone.
  argument_list before_offset_;
  argument_list after_offset_;
};

}  // namespace bloomery::redis

// Operations on all the shards of one slice, a few shards to an exchange.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "../client/router.hpp"
#include "bloomery/detail/fixed/crowding.hpp"
#include "bloomery/digest.hpp"
#include "manifest.hpp"

namespace bloomery::redis {

/// Thrown where a shard is not there. Whether that is a loss depends on the manifest, since a
/// filter that was replaced has none of its old shards.
struct missing_shard {
  std::uint64_t shard;
  std::size_t slice;
};

class slice_shards : public shard_map {
 public:
  slice_shards(router& servers, const manifest& filter, std::size_t slice);

  /// Makes the shards, with `words` or empty, and with room for `room` keys between them. They
  /// expire after `seconds` unless they are kept, so a client that dies here leaves nothing for
  /// good.
  void make(std::span<const word> words, std::uint64_t room, std::uint64_t seconds) const;

  /// Gives the shards the deadline that the manifest has for them, or none.
  void keep() const;

  /// Leaves no room in any shard, and returns the keys that those which are there have taken.
  [[nodiscard]] std::uint64_t seal() const;

  void remove() const { send_to_each("UNLINK", {}); }

  // Each of these throws `missing_shard`.

  /// The keys that a scalable filter has put in the slice since it was made. It tells `seen` the
  /// room of each shard.
  [[nodiscard]] std::uint64_t added_keys(
      const std::function<void(std::uint64_t shard, std::uint32_t room)>& seen = {}) const;
  /// A shard of bits that is missing may pass for an empty one.
  [[nodiscard]] detail::occupancy_stats occupancy(detail::error_model model) const;
  void read(std::span<word> words) const;

 private:
  /// Whether a command's work grows with the size of its shard.
  enum class cost { constant, per_byte };

  template <std::invocable<std::uint64_t> Request,
            std::invocable<std::uint64_t, const redisReply&> Use>
  void for_each(cost each, Request request, Use use) const;

  void send_to_each(std::string_view verb, const argument_list& more) const;

  [[nodiscard]] command fetch(std::uint64_t shard) const {
    return {"GET", key(shard), effect::none};
  }
  [[nodiscard]] std::string_view cells_in(std::uint64_t shard, const redisReply& stored) const;
  [[nodiscard]] std::vector<std::uint64_t> occupied_cells() const;  ///< Of each shard.

  router& servers_;
  std::size_t slice_;
  unsigned cell_bits_;
  geometry shape_;
  std::uint64_t deadline_;
};

}  // namespace bloomery::redis

// A client's copy of some blocks of one shard, for a batch of keys of the blocked layout.
// `trailer`, in shard_map.hpp, defines a shard's status and quota.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "../client/router.hpp"
#include "../session/shard_map.hpp"
#include "bloomery/policy/blocked_layout.hpp"

namespace bloomery::redis {

/// To move a whole 64-byte block costs both sides less than a BITFIELD field for each of its cells.
/// Blocks that lie close together are moved as one *range*, with the bytes between them.
///
/// Fetching takes several commands, so it is not atomic. The shard's status is read after the
/// blocks, to prove that the shard existed. In a chain it is also read before them, since only a
/// shard that was already full then cannot have gained a key afterwards.
class shard_excerpt {
 public:
  static constexpr std::size_t cells_per_key_in_block = layout::blocked::lanes;

  /// Will hold the blocks of `cells`, which are numbered within the slice. Each eight of them in a
  /// row must lie in one block. `cells` has to outlive this object.
  shard_excerpt(const shard_map& map, std::uint64_t shard, std::span<const std::uint64_t> cells);

  /// Reads all of `excerpts` in one exchange.
  static void fetch(router& servers, bool is_chain, std::span<shard_excerpt> excerpts);

  /// Returns false if the shard was missing. No other member may be used then.
  [[nodiscard]] bool exists() const noexcept { return exists_; }
  [[nodiscard]] std::uint32_t quota_before() const noexcept { return quota_before_; }
  [[nodiscard]] std::uint32_t quota_after() const noexcept { return quota_after_; }

  /// Returns the smallest of `count` cells, which begin with `cells[first]`. Both numbers
  /// are multiples of eight.
  [[nodiscard]] unsigned smallest_cell(std::size_t first, std::size_t count) const;
  /// Sets those cells, which are bits, in this copy.
  void set_bits(std::size_t first, std::size_t count);

  /// Returns a command that writes this copy to a shard of a chain, and counts `new_keys` against
  /// its quota. Every change to such a shard lowers the quota, so the command is a
  /// compare-and-swap: it replies 1 if the quota was still `quota_before`, and otherwise 0 without
  /// writing.
  [[nodiscard]] command write_back(std::uint32_t new_keys) const;

 private:
  struct byte_range {
    std::uint64_t offset = 0;  ///< Within the shard.
    std::uint64_t size = 0;
    reply bytes{};  ///< The reply to GETRANGE, which `set_bits` changes in place.
  };

  struct block_place {
    std::uint32_t range;
    std::uint32_t offset;  ///< Within the range.
  };

  /// Sets `ranges_` and `places_`. Each of `sorted_blocks` has a block's offset in the shard in its
  /// upper half, and its index in `places_` in its lower one.
  void join_into_ranges(std::span<const std::uint64_t> sorted_blocks, std::uint64_t max_gap_bytes);
  /// Takes the replies to this excerpt's commands.
  void load(std::span<reply> replies, bool is_chain);
  /// Returns the block that holds the cell `cells[index]`.
  [[nodiscard]] unsigned char* block_of(std::size_t index) const;

  std::string redis_key_;
  command get_range_;  ///< Lacks only the two offsets.
  std::uint64_t trailer_bit_;
  unsigned cell_bits_;
  std::span<const std::uint64_t> cells_;
  std::vector<byte_range> ranges_;
  std::vector<block_place> places_;  ///< One for each eight of `cells_`.
  bool exists_ = false;
  std::uint32_t quota_before_ = 0;
  std::uint32_t quota_after_ = 0;
};

}  // namespace bloomery::redis

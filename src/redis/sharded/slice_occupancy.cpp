// Counts each shard's occupied cells, and looks for crowded digests in the fullest shard.
// fixed/crowding.hpp says what crowding is.
#include "slice_occupancy.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "bloomery/detail/chain/growth.hpp"
#include "bloomery/detail/fixed/bloom_stats.hpp"
#include "bloomery/policy/cell.hpp"

namespace bloomery::redis {
namespace {

/// Returns the number of cells in `bytes` that are not zero.
std::uint64_t count_occupied(std::string_view bytes, unsigned cell_bits) {
  std::uint64_t total = 0;
  for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(word)) {
    word cells = 0;
    std::memcpy(&cells, &bytes[offset], std::min(sizeof cells, bytes.size() - offset));
    if (cell_bits != 1) cells = cell::counter::occupied(cells);
    total += static_cast<unsigned>(std::popcount(cells));
  }
  return total;
}

std::vector<std::uint64_t> occupied_in_each_shard(const shard_set& shards) {
  const unsigned cell_bits = shards.size().cell_bits;
  std::vector<std::uint64_t> counts;
  shards.for_each(
      shard_set::cost::per_byte,
      [&](std::uint64_t shard) {
        if (cell_bits != 1) return shards.get(shard);
        return command("BITCOUNT", shards.redis_key(shard), effect::none)
            .add("0", shards.size_bytes(shard) - 1);
      },
      [&](std::uint64_t shard, const redisReply& answer) {
        counts.push_back(cell_bits != 1 ? count_occupied(shards.cells_of(shard, answer), cell_bits)
                                        : static_cast<std::uint64_t>(integer_of(answer)));
      });
  return counts;
}

}  // namespace

// If digests crowd into some cells, the fullest shard shows it as well as any, so only that one is
// fetched and examined.
detail::occupancy_stats measure_occupancy(router& servers, const shard_set& shards,
                                          const geometry& shape, detail::error_model model) {
  const unsigned cell_bits = shards.size().cell_bits;
  const std::vector<std::uint64_t> counts = occupied_in_each_shard(shards);
  std::uint64_t total = 0;
  std::uint64_t fullest = 0;
  for (std::uint64_t shard = 0; shard < counts.size(); ++shard) {
    total += counts[shard];
    if (counts[shard] * shards.cells_in(fullest) > counts[fullest] * shards.cells_in(shard))
      fullest = shard;
  }

  geometry shard_shape = shape;
  shard_shape.cells = shards.cells_in(fullest);
  shard_shape.regions =
      static_cast<std::uint32_t>(shard_shape.cells / (shape.cells / shape.regions));
  const reply value = servers.run(shards.get(fullest));
  const std::string_view bytes = shards.cells_of(fullest, *value);
  const auto occupied_in_words = [&](std::size_t first, std::size_t words) {
    return count_occupied(bytes.substr(first * sizeof(word), words * sizeof(word)), cell_bits);
  };
  detail::occupancy_stats in_shard =
      detail::occupancy_stats_of(shard_shape, counts[fullest], model);
  const double rate_if_uniform = in_shard.estimated_error_rate;
  detail::correct_for_crowding(in_shard, shard_shape, cell_bits, occupied_in_words, model);

  const detail::occupancy_stats whole = detail::occupancy_stats_of(shape, total, model);
  // The number of keys in a shard has a Poisson distribution. An occupancy that is over seven
  // standard deviations above the mean is not chance.
  const double expected = double(total) * double(shard_shape.cells) / double(shape.cells);
  const bool is_outlier =
      double(counts[fullest]) > expected + 7 * std::sqrt(expected * shard_shape.probes);
  if (!is_outlier && in_shard.estimated_error_rate == rate_if_uniform) return whole;
  return {total, whole.estimated_size, in_shard.estimated_error_rate, in_shard.crowd};
}

filter_stats stats_of(const descriptor& stored, const detail::occupancy_stats& occupancy) {
  std::string kind =
      detail::bloom_kind_name(detail::stored_kind(stored), stored.layout, stored.cell_bits);
  if (stored.kind == filter_kind::fixed) {
    return detail::fixed_size_stats(std::move(kind), stored.slices.front(), occupancy,
                                    size_bytes(stored));
  }
  return {.kind = std::move(kind),
          .keys = detail::whole_keys(occupancy.estimated_size),
          .capacity = detail::present_capacity(stored),
          .error_rate = stored.error_rate,
          .current_error_rate = occupancy.estimated_error_rate,
          .size_bytes = size_bytes(stored)};
}

}  // namespace bloomery::redis

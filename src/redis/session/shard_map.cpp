// The trailer's bytes, and the division of a part into shards.
#include "shard_map.hpp"

#include <limits>

#include <boost/endian/conversion.hpp>

namespace bloomery::redis {

std::string trailer::encode(std::uint32_t quota) {
  std::string bytes(size, '\0');
  bytes[0] = 1;
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&bytes[1]), quota);
  return bytes;
}

shard_map::shard_map(std::string_view name, const manifest& filter, std::size_t part)
    : prefix_(part_prefix(name, filter.part_ids[part])), size_(size_of_part(filter, part)) {}

std::uint32_t shard_map::quota_of(std::uint64_t shard, std::uint64_t total_quota) const noexcept {
  const auto quota_before = [&](std::uint64_t index) {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(total_quota) * first_cell(index) /
                                      size_.cells);
  };
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(
      quota_before(shard + 1) - quota_before(shard), std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace bloomery::redis

// Joins blocks into ranges, reads those with GETRANGE, and writes them back with a script.
#include "shard_excerpt.hpp"

#include <algorithm>
#include <utility>

#include <boost/sort/spreadsort/integer_sort.hpp>

#include "probe_commands.hpp"

namespace bloomery::redis {
namespace {

constexpr std::uint64_t block_bytes = layout::blocked::lanes * sizeof(word);

/// A further command costs about as much as moving this many bytes.
constexpr std::uint64_t break_even_gap_bytes = 1024;
/// Each range takes two arguments of the script below.
constexpr std::size_t max_ranges = (max_arguments - 16) / 2;

// ARGV: the trailer's bit offset, the expected quota, the number of new keys, and then the offset
// and the bytes of each range.
constexpr std::string_view write_back_script = R"(local shard = KEYS[1]
if redis.call('BITFIELD_RO', shard, 'GET', 'u40', ARGV[1])[1] ~= 2^32 + ARGV[2] then return 0 end
for at = 4, #ARGV, 2 do redis.call('SETRANGE', shard, ARGV[at], ARGV[at+1]) end
redis.call('BITFIELD', shard, 'INCRBY', 'u32', ARGV[1] + 8, -ARGV[3],
                              'INCRBY', 'u32', ARGV[1] + 40, ARGV[3])
return 1)";

}  // namespace

shard_excerpt::shard_excerpt(const shard_map& map, std::uint64_t shard,
                             std::span<const std::uint64_t> cells)
    : redis_key_(map.redis_key(shard)),
      get_range_("GETRANGE", redis_key_, effect::none),
      trailer_bit_(map.trailer_bit(shard)),
      cell_bits_(map.size().cell_bits),
      cells_(cells),
      places_(cells.size() / cells_per_key_in_block) {
  std::vector<std::uint64_t> blocks(places_.size());
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const std::uint64_t byte = map.bit_of(cells[index * cells_per_key_in_block]) / 8;
    blocks[index] = byte / block_bytes * block_bytes << 32 | index;
  }
  boost::sort::spreadsort::integer_sort(blocks.begin(), blocks.end());
  std::uint64_t max_gap_bytes = break_even_gap_bytes;
  do {
    join_into_ranges(blocks, max_gap_bytes);
    max_gap_bytes += max_gap_bytes / 4;
  } while (ranges_.size() > max_ranges);
}

void shard_excerpt::join_into_ranges(std::span<const std::uint64_t> sorted_blocks,
                                     std::uint64_t max_gap_bytes) {
  // Longer ranges would save little, and would no longer fit the processor's cache.
  const std::uint64_t max_range_bytes = 32 * max_gap_bytes;
  ranges_.clear();
  for (const std::uint64_t block : sorted_blocks) {
    const std::uint64_t offset = block >> 32;
    if (ranges_.empty() || offset > ranges_.back().offset + ranges_.back().size + max_gap_bytes ||
        offset >= ranges_.back().offset + max_range_bytes) {
      ranges_.push_back({offset});
    }
    byte_range& range = ranges_.back();
    range.size = offset + block_bytes - range.offset;
    places_[static_cast<std::uint32_t>(block)] = {
        static_cast<std::uint32_t>(ranges_.size() - 1),
        static_cast<std::uint32_t>(offset - range.offset)};
  }
}

void shard_excerpt::fetch(router& servers, bool is_chain, std::span<shard_excerpt> excerpts) {
  const std::size_t statuses_before = is_chain ? 1 : 0;
  const auto command_count = [&](const shard_excerpt& excerpt) {
    return statuses_before + excerpt.ranges_.size() + 1;
  };
  std::size_t total = 0;
  for (const shard_excerpt& excerpt : excerpts) total += command_count(excerpt);

  // Each command is built just before it is sent, so that the server works meanwhile.
  const shard_excerpt* current = excerpts.data();
  std::size_t first_of_current = 0;
  std::vector<reply> replies = servers.run(total, [&](std::size_t index) {
    if (index == first_of_current + command_count(*current)) {
      first_of_current = index;
      ++current;
    }
    const std::size_t step = index - first_of_current;
    if (step < statuses_before || step + 1 == command_count(*current)) {
      return read_status(current->redis_key_, current->trailer_bit_);
    }
    const byte_range& range = current->ranges_[step - statuses_before];
    command request = current->get_range_;
    request.add(range.offset, range.offset + range.size - 1);
    return request;
  });

  std::span<reply> rest = replies;
  for (shard_excerpt& excerpt : excerpts) {
    excerpt.load(rest.first(command_count(excerpt)), is_chain);
    rest = rest.subspan(command_count(excerpt));
  }
}

void shard_excerpt::load(std::span<reply> replies, bool is_chain) {
  const trailer after = status_of(*replies.back());
  exists_ = after.has_marker;
  quota_after_ = after.quota;
  quota_before_ = is_chain ? status_of(*replies.front()).quota : after.quota;
  reply* next = replies.last(ranges_.size() + 1).data();
  for (byte_range& range : ranges_) {
    range.bytes = std::move(*next++);
    exists_ = exists_ && text_of(*range.bytes).size() == range.size;
  }
}

unsigned char* shard_excerpt::block_of(std::size_t index) const {
  const block_place place = places_[index / cells_per_key_in_block];
  return reinterpret_cast<unsigned char*>(ranges_[place.range].bytes->str) + place.offset;
}

unsigned shard_excerpt::smallest_cell(std::size_t first, std::size_t count) const {
  const unsigned max_cell = (1U << cell_bits_) - 1;
  unsigned smallest = max_cell;
  for (std::size_t index = first; index < first + count && smallest != 0;
       index += cells_per_key_in_block) {
    const unsigned char* const block = block_of(index);
    for (const std::uint64_t cell : cells_.subspan(index, cells_per_key_in_block)) {
      const std::uint64_t bit = cell * cell_bits_;
      smallest = std::min(smallest, (unsigned{block[bit / 8 % block_bytes]} >> bit % 8) & max_cell);
    }
  }
  return smallest;
}

void shard_excerpt::set_bits(std::size_t first, std::size_t count) {
  for (std::size_t index = first; index < first + count; index += cells_per_key_in_block) {
    unsigned char* const block = block_of(index);
    for (const std::uint64_t bit : cells_.subspan(index, cells_per_key_in_block)) {
      block[bit / 8 % block_bytes] |= static_cast<unsigned char>(1U << bit % 8);
    }
  }
}

command shard_excerpt::write_back(std::uint32_t new_keys) const {
  command script = command::script(write_back_script, redis_key_, effect::non_idempotent);
  script.add(trailer_bit_, quota_before_, new_keys);
  for (const byte_range& range : ranges_) script.add(range.offset, text_of(*range.bytes));
  return script;
}

}  // namespace bloomery::redis

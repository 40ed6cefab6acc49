// Groups a batch of keys by shard, and pipelines the commands for all groups.
#include "probes.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "bloomery/error.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "probe_commands.hpp"

namespace bloomery::redis {
namespace {

/// Keys that map to one shard.
struct shard_group {
  const shard_map& map;
  std::uint64_t shard;
  std::uint32_t probes;  ///< The number of cells of each key.
  std::vector<key_probe*> keys{};
  std::vector<std::uint64_t> cells{};  ///< The first key's cells, then the second's, and so on.
};

/// Returns the most keys to put in one command. With short commands, the client writes one and
/// reads another while the server runs a third, and the server can serve other clients in between.
std::size_t keys_per_command(std::uint32_t probes) {
  constexpr std::size_t opening_arguments = 16;
  constexpr std::size_t probe_arguments = 4;
  return std::clamp<std::size_t>((max_arguments - opening_arguments) / probe_arguments / probes, 1,
                                 64);
}

/// Computes each key's cells and shard, and groups the keys, keeping their order within a shard.
/// With `one_command_each`, a group has no more than `keys_per_command` keys.
std::vector<shard_group> group_by_shard(const descriptor& filter,
                                        const detail::layout_functions& layout,
                                        std::span<const shard_map> maps, std::span<key_probe> keys,
                                        bool one_command_each) {
  std::vector<shard_group> groups;
  // The index of the group that is being filled, by slice and shard.
  std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> open_groups;
  std::vector<std::uint64_t> cells;
  for (key_probe& key : keys) {
    const shard_map& map = maps[key.slice];
    const geometry& shape = filter.slices[key.slice].shape;
    cells.clear();
    layout.locate(shape, key.hashed, cells);
    const auto [low, high] = std::minmax_element(cells.begin(), cells.end());
    if (cells.size() != shape.probes || map.shard_of(*low) != map.shard_of(*high)) {
      detail::fail<std::invalid_argument>("the layout ", filter.layout,
                                          " does not give a key its probes within one region");
    }
    key.shard = map.shard_of(*low);
    std::size_t& index =
        open_groups.try_emplace({key.slice, key.shard}, groups.size()).first->second;
    if (index == groups.size() ||
        (one_command_each && groups[index].keys.size() == keys_per_command(shape.probes))) {
      index = groups.size();
      groups.push_back({map, key.shard, shape.probes});
    }
    groups[index].keys.push_back(&key);
    groups[index].cells.insert(groups[index].cells.end(), cells.begin(), cells.end());
  }
  return groups;
}

/// Sends one command for each group, which addresses each cell by itself.
void probe_cells(router& servers, const probe_syntax& syntax, std::span<const shard_group> groups) {
  const std::vector<reply> replies = servers.run(groups.size(), [&](std::size_t index) {
    const auto& [map, shard, probes, keys, cells] = groups[index];
    command request = syntax.start(map.redis_key(shard), map.trailer_bit(shard), probes);
    for (const std::uint64_t cell : cells) syntax.add_cell(request, map.bit_of(cell));
    return request;
  });
  // A write to a missing shard has created its Redis key, which has to be deleted again.
  std::vector<std::string> stray_shards;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const auto& [map, shard, probes, keys, cells] = groups[index];
    syntax.parse(*replies[index], probes, keys);
    if (syntax.creates_redis_key() && keys.front()->shard_missing) {
      stray_shards.push_back(map.redis_key(shard));
    }
  }
  servers.run(stray_shards.size(),
              [&](std::size_t i) { return command("UNLINK", stray_shards[i], effect::none); });
}

/// Tests keys of the blocked layout by fetching their 64-byte blocks with GETRANGE, which costs
/// both sides less than a BITFIELD field for each cell.
///
/// A test takes several commands, so it is not atomic. The shard's status is read after the blocks,
/// to prove that the shard existed. In a chain it is also read before them, since only a shard that
/// was already full then cannot have gained the key afterwards.
void test_blocks(router& servers, const descriptor& filter, std::span<const shard_group> groups) {
  constexpr std::size_t probes_per_block = layout::blocked::lanes;
  constexpr std::uint64_t block_bytes = layout::blocked::lanes * sizeof(word);
  const std::size_t statuses_before = is_chain(filter) ? 1 : 0;
  std::vector<command> commands;
  for (const auto& [map, shard, probes, keys, cells] : groups) {
    const command status = read_status(map.redis_key(shard), map.trailer_bit(shard));
    const command get_range("GETRANGE", map.redis_key(shard), effect::none);
    commands.insert(commands.end(), statuses_before, status);
    for (std::size_t i = 0; i < cells.size(); i += probes_per_block) {
      const std::uint64_t first_byte = map.bit_of(cells[i]) / 8 / block_bytes * block_bytes;
      commands.emplace_back(get_range).add(first_byte, first_byte + block_bytes - 1);
    }
    commands.push_back(status);
  }
  const std::vector<reply> replies =
      servers.run(commands.size(), [&](std::size_t i) { return std::move(commands[i]); });

  const unsigned max_cell = (1U << filter.cell_bits) - 1;
  const reply* first_reply = replies.data();  // Of the group.
  for (const auto& [map, shard, probes, keys, cells] : groups) {
    const std::span blocks(first_reply + statuses_before, cells.size() / probes_per_block);
    const reply* const last_reply = blocks.data() + blocks.size();
    const trailer before = status_of(statuses_before == 0 ? **last_reply : **first_reply);
    const trailer after = status_of(**last_reply);
    first_reply = last_reply + 1;
    for (std::size_t index = 0; index < keys.size(); ++index) {
      key_probe& key = *keys[index];
      key.shard_full = before.quota == 0;
      key.shard_missing = !after.has_marker;
      key.count = max_cell;
      key.quota_before = before.quota;
      key.quota_after = after.quota;
      for (std::size_t i = index * probes; i < (index + 1) * probes && key.count != 0; ++i) {
        const std::string_view block = text_of(*blocks[i / probes_per_block]);
        key.shard_missing = key.shard_missing || block.size() != block_bytes;
        if (key.shard_missing) break;
        const std::uint64_t bit = cells[i] * filter.cell_bits % (8 * block_bytes);
        const unsigned byte = static_cast<unsigned char>(block[bit / 8]);
        key.count = std::min(key.count, (byte >> bit % 8) & max_cell);
      }
    }
  }
}

}  // namespace

void probe(router& servers, const manifest& filter, const detail::layout_functions& layout,
           probe_action action, std::span<key_probe> keys) {
  const descriptor& description = filter.description;
  std::vector<shard_map> maps;
  for (std::size_t slice = 0; slice < description.slices.size(); ++slice) {
    maps.emplace_back(servers.where().name(), filter, slice);
  }
  const bool fetches_blocks =
      action == probe_action::test && description.layout == layout::blocked::name;
  const std::vector<shard_group> groups =
      group_by_shard(description, layout, maps, keys, !fetches_blocks);
  if (fetches_blocks) return test_blocks(servers, description, groups);
  probe_cells(servers, {action, detail::has_counters(description)}, groups);
}

}  // namespace bloomery::redis

// Groups a batch of keys by shard, and pipelines the commands for all groups.
#include "probes.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "bloomery/error.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "probe_commands.hpp"
#include "shard_excerpt.hpp"

namespace bloomery::redis {
namespace {

/// From this many keys on, a second round trip costs less than the work that it spares the server.
constexpr std::size_t large_batch = 64;

/// Keys that map to one shard.
struct shard_group {
  const shard_map& map;
  std::uint64_t shard;
  std::uint32_t probes;  ///< The number of cells of each key.
  std::vector<key_probe*> keys{};
  std::vector<std::uint64_t> cells{};  ///< The first key's cells, then the second's, and so on.

  void add(key_probe* key, std::span<const std::uint64_t> its_cells) {
    keys.push_back(key);
    cells.insert(cells.end(), its_cells.begin(), its_cells.end());
  }
  [[nodiscard]] std::span<const std::uint64_t> cells_of(std::size_t index) const {
    return std::span(cells).subspan(index * probes, probes);
  }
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
std::vector<shard_group> group_by_shard(const descriptor& filter,
                                        const detail::layout_functions& layout,
                                        std::span<const shard_map> maps,
                                        std::span<key_probe> keys) {
  std::vector<shard_group> groups;
  // The index of each group, by slice and shard.
  std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> indices;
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
    const std::size_t index =
        indices.try_emplace({key.slice, key.shard}, groups.size()).first->second;
    if (index == groups.size()) groups.push_back({map, key.shard, shape.probes});
    groups[index].add(&key, cells);
  }
  return groups;
}

/// Splits the groups into ones that have no more than `keys_per_command` keys.
std::vector<shard_group> split_into_commands(std::span<const shard_group> groups) {
  std::vector<shard_group> pieces;
  for (const shard_group& group : groups) {
    for (std::size_t index = 0; index < group.keys.size(); ++index) {
      if (index % keys_per_command(group.probes) == 0) {
        pieces.push_back({group.map, group.shard, group.probes});
      }
      pieces.back().add(group.keys[index], group.cells_of(index));
    }
  }
  return pieces;
}

/// Sends a few commands for each group, which address each cell by itself.
void probe_cells(router& servers, const probe_syntax& syntax,
                 std::span<const shard_group> whole_groups) {
  const std::vector<shard_group> groups = split_into_commands(whole_groups);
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

std::vector<shard_excerpt> fetch_blocks(router& servers, const descriptor& filter,
                                        std::span<const shard_group> groups) {
  std::vector<shard_excerpt> excerpts;
  excerpts.reserve(groups.size());
  for (const shard_group& group : groups)
    excerpts.emplace_back(group.map, group.shard, group.cells);
  shard_excerpt::fetch(servers, is_chain(filter), excerpts);
  return excerpts;
}

/// Tests keys of the blocked layout, and lowers each key's `count` to the smallest of its cells.
void test_blocks(router& servers, const descriptor& filter, std::span<const shard_group> groups) {
  const std::vector<shard_excerpt> excerpts = fetch_blocks(servers, filter, groups);
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const shard_excerpt& copy = excerpts[group];
    const std::uint32_t probes = groups[group].probes;
    for (std::size_t index = 0; index < groups[group].keys.size(); ++index) {
      key_probe& key = *groups[group].keys[index];
      key.shard_missing = !copy.exists();
      key.shard_full = copy.quota_before() == 0;
      key.quota_before = copy.quota_before();
      key.quota_after = copy.quota_after();
      key.count =
          copy.exists() ? std::min(key.count, copy.smallest_cell(index * probes, probes)) : 0;
    }
  }
}

/// Does what `test_blocks` does, but reads a key's other blocks only if its first has all of its
/// cells. That one block rules out all but about 1 in 250 absent keys.
void test_first_blocks_first(router& servers, const descriptor& filter,
                             std::span<const shard_group> groups) {
  constexpr std::uint32_t in_block = shard_excerpt::cells_per_key_in_block;
  std::vector<shard_group> first_blocks;
  for (const shard_group& group : groups) {
    shard_group firsts{group.map, group.shard, in_block};
    for (std::size_t index = 0; index < group.keys.size(); ++index) {
      firsts.add(group.keys[index], group.cells_of(index).first(in_block));
    }
    first_blocks.push_back(std::move(firsts));
  }
  test_blocks(servers, filter, first_blocks);

  std::vector<shard_group> other_blocks;
  for (const shard_group& group : groups) {
    shard_group others{group.map, group.shard, group.probes - in_block};
    for (std::size_t index = 0; index < group.keys.size(); ++index) {
      if (group.keys[index]->count == 0) continue;
      others.add(group.keys[index], group.cells_of(index).subspan(in_block));
    }
    if (!others.cells.empty()) other_blocks.push_back(std::move(others));
  }
  test_blocks(servers, filter, other_blocks);
}

/// Does to `copy` what `insert_within_quota` does to a shard, and returns the number of new keys.
std::uint32_t insert_into_copy(const shard_group& group, shard_excerpt& copy) {
  std::uint32_t quota = copy.quota_before();
  for (std::size_t index = 0; index < group.keys.size(); ++index) {
    key_probe& key = *group.keys[index];
    key.count = copy.smallest_cell(index * group.probes, group.probes);
    key.shard_missing = false;
    key.shard_full = key.count == 0 && quota == 0;
    if (key.count == 0 && quota != 0) {
      copy.set_bits(index * group.probes, group.probes);
      --quota;
    }
    key.quota_before = copy.quota_before();
    key.quota_after = quota;
  }
  return copy.quota_before() - quota;
}

/// Returns the indices of the keys that `insert_within_quota` has to be run for: those that `copy`
/// lacks, or else the first. That one makes the call wait for the replicas to have the others.
std::vector<std::size_t> keys_to_write(const shard_group& group, const shard_excerpt& copy) {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < group.keys.size(); ++index) {
    if (!copy.exists() || copy.smallest_cell(index * group.probes, group.probes) == 0) {
      indices.push_back(index);
    }
  }
  if (indices.empty()) indices.push_back(0);
  return indices;
}

/// Inserts into a chain of the blocked layout with optimistic concurrency: it fetches the blocks,
/// sets the bits here, and writes the blocks back unless their shard has changed meanwhile. That
/// takes a fraction of the server's time for the script that sets each bit. Returns the keys that
/// still need that script.
std::vector<shard_group> try_to_insert_blocks(router& servers, const descriptor& filter,
                                              std::span<const shard_group> groups) {
  std::vector<shard_excerpt> excerpts = fetch_blocks(servers, filter, groups);
  // This is decided before any bit is set, since a key may seem present in a copy that is dropped.
  std::vector<std::vector<std::size_t>> unwritten;
  std::vector<std::pair<std::size_t, std::uint32_t>> writes;  // A group, and its new keys.
  for (std::size_t group = 0; group < groups.size(); ++group) {
    shard_excerpt& copy = excerpts[group];
    unwritten.push_back(keys_to_write(groups[group], copy));
    const std::uint32_t new_keys = copy.exists() ? insert_into_copy(groups[group], copy) : 0;
    if (new_keys != 0 && copy.quota_before() == copy.quota_after()) {
      writes.emplace_back(group, new_keys);
    }
  }
  const std::vector<reply> replies = servers.run(writes.size(), [&](std::size_t index) {
    return excerpts[writes[index].first].write_back(writes[index].second);
  });
  for (std::size_t index = 0; index < writes.size(); ++index) {
    if (integer_of(*replies[index]) == 1) unwritten[writes[index].first].clear();
  }

  std::vector<shard_group> left;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const shard_group& all = groups[group];
    left.push_back({all.map, all.shard, all.probes});
    for (const std::size_t index : unwritten[group]) {
      left.back().add(all.keys[index], all.cells_of(index));
    }
  }
  return left;
}

}  // namespace

bool inserts_whole_blocks(const descriptor& chain, std::size_t key_count) {
  return chain.layout == layout::blocked::name && key_count >= large_batch;
}

void probe(router& servers, const manifest& filter, const detail::layout_functions& layout,
           probe_action action, std::span<key_probe> keys) {
  const descriptor& description = filter.description;
  std::vector<shard_map> maps;
  for (std::size_t slice = 0; slice < description.slices.size(); ++slice) {
    maps.emplace_back(servers.where().name(), filter, slice);
  }
  std::vector<shard_group> groups = group_by_shard(description, layout, maps, keys);
  if (action == probe_action::test && description.layout == layout::blocked::name) {
    for (key_probe& key : keys) key.count = std::numeric_limits<unsigned>::max();
    return keys.size() >= large_batch ? test_first_blocks_first(servers, description, groups)
                                      : test_blocks(servers, description, groups);
  }
  if (action == probe_action::insert_within_quota &&
      inserts_whole_blocks(description, keys.size())) {
    groups = try_to_insert_blocks(servers, description, groups);
  }
  probe_cells(servers, {action, detail::has_counters(description)}, groups);
}

}  // namespace bloomery::redis

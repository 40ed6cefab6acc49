// The end of a shared filter: now, or at a time.
#include <set>
#include <string>

#include "bloomery/detail/redis/store.hpp"
#include "publish.hpp"
#include "shards.hpp"

namespace bloomery::redis {
namespace {

constexpr std::size_t id_digits = 16;

// Another filter's name can look like a shard of this one.
constexpr std::string_view unlink_unless_manifest =
    R"(if redis.call('GETRANGE', KEYS[1], 0, 7) == 'BLOOMRDS' then return 0 end
return redis.call('UNLINK', KEYS[1]))";

/// The keys of all slices that were ever made for the name. It scans every key of every primary.
std::set<std::string> slice_keys(router& servers) {
  const std::string prefix = manifest_key(servers.where().name()) + ':';
  std::string pattern;
  for (const char each : prefix) (pattern += '\\') += each;
  for (std::size_t at = 0; at < id_digits; ++at) pattern += "[0-9a-f]";
  pattern += ":[0-9]*";
  std::set<std::string> found;
  for (const std::size_t slot : servers.slot_of_each_primary()) {
    std::string cursor = "0";
    do {
      const reply page = servers.run(
          command(slot, argument_list().add("SCAN", cursor, "MATCH", pattern, "COUNT", "10000")));
      cursor = text_of(*elements_of(*page, 2)[0]);
      for (const redisReply* const each : elements_of(*elements_of(*page, 2)[1])) {
        const std::string_view key = text_of(*each);
        if (key.find_last_not_of("0123456789") == prefix.size() + id_digits) found.emplace(key);
      }
    } while (cursor != "0");
  }
  return found;
}

}  // namespace

bool drop(const address& where, strays fate) {
  router servers(where);
  // They are listed first, so that a filter which is made just afterwards keeps its shards.
  const std::set<std::string> keys =
      fate == strays::swept ? slice_keys(servers) : std::set<std::string>();
  bool found = unpublish(servers);
  for (const std::string& key : keys) {
    found |= integer_of(*servers.run(
                 command::script(unlink_unless_manifest, key, effect::repeatable))) != 0;
  }
  return found;
}

// No shard may end before the manifest, wherever this is cut short. And the first write is a swap
// in any case, because a full server refuses that, and would let the shards be changed.
bool expire(const address& where, std::optional<std::chrono::milliseconds> lifetime) {
  router servers(where);
  const std::uint64_t deadline = deadline_in(servers, lifetime);
  while (const std::optional<manifest> current = find_manifest(servers)) {
    manifest changed = *current;
    changed.deadline = deadline;
    const bool sooner = deadline != 0 && (current->deadline == 0 || deadline < current->deadline);
    if (!swap_manifest(servers, current, sooner ? changed : *current)) continue;
    for (std::size_t at = 0; at < changed.slice_ids.size(); ++at) {
      slice_shards(servers, changed, at).keep();
    }
    // Another client may have added a slice meanwhile, or set a deadline of its own.
    if (sooner ? find_manifest(servers).value_or(changed).deadline == deadline
               : swap_manifest(servers, current, changed)) {
      return true;
    }
  }
  return false;
}

}  // namespace bloomery::redis

// Describes, deletes and expires a filter, from its manifest alone. session/manifest.hpp defines
// the manifest, parts and shards. Every key in this file is a Redis key.
#include "bloomery/redis/management.hpp"

#include <set>
#include <string>

#include "session/manifest_commands.hpp"
#include "session/publish.hpp"
#include "session/shard_set.hpp"

namespace bloomery::redis {
namespace {

/// The number of hexadecimal digits of a part's id in a key.
constexpr std::size_t id_digits = 16;

// Deletes a key unless it holds a manifest: another filter's name can look like a shard of ours.
constexpr std::string_view unlink_unless_manifest =
    R"(if redis.call('GETRANGE', KEYS[1], 0, 7) == 'BLOOMRDS' then return 0 end
return redis.call('UNLINK', KEYS[1]))";

/// Returns every key that has the form of one of the filter's shards, whether a manifest names it
/// or not. It scans all keys of every primary.
std::set<std::string> scan_shard_keys(router& servers) {
  const std::string prefix = manifest_key(servers.where().name()) + ':';
  std::string pattern;
  for (const char letter : prefix) (pattern += '\\') += letter;  // Escapes any wildcard.
  for (std::size_t i = 0; i < id_digits; ++i) pattern += "[0-9a-f]";
  pattern += ":[0-9]*";
  std::set<std::string> keys;
  for (const std::size_t slot : servers.slot_of_each_primary()) {
    std::string cursor = "0";
    do {
      const reply page = servers.run(
          command(slot, argument_list().add("SCAN", cursor, "MATCH", pattern, "COUNT", "10000")));
      cursor = text_of(*elements_of(*page, 2)[0]);
      for (const redisReply* const element : elements_of(*elements_of(*page, 2)[1])) {
        const std::string_view key = text_of(*element);
        if (key.find_last_not_of("0123456789") == prefix.size() + id_digits) keys.emplace(key);
      }
    } while (cursor != "0");
  }
  return keys;
}

}  // namespace

descriptor read_descriptor(const address& where) {
  router servers(where);
  return read_manifest(servers).description;
}

bool drop(const address& where, strays fate) {
  router servers(where);
  // The scan comes first, so that a filter which is created just after the drop keeps its shards.
  const std::set<std::string> keys =
      fate == strays::swept ? scan_shard_keys(servers) : std::set<std::string>();
  bool existed = unpublish(servers);
  for (const std::string& key : keys) {
    existed |= integer_of(*servers.run(
                   command::script(unlink_unless_manifest, key, effect::idempotent))) != 0;
  }
  return existed;
}

// Wherever this is interrupted, no shard may expire before the manifest. So a deadline that comes
// sooner goes into the manifest first, and one that comes later goes there last. The first write is
// a swap of the manifest in either case, even if it changes nothing. A server that is out of memory
// refuses a swap, and so stops the call before it has changed any shard's expiry.
bool expire(const address& where, std::optional<std::chrono::milliseconds> lifetime) {
  router servers(where);
  const std::uint64_t deadline = deadline_in(servers, lifetime);
  while (const std::optional<manifest> current = find_manifest(servers)) {
    manifest changed = *current;
    changed.deadline = deadline;
    const bool sooner = deadline != 0 && (current->deadline == 0 || deadline < current->deadline);
    if (!swap_manifest(servers, current, sooner ? changed : *current)) continue;
    for (std::size_t part = 0; part < changed.part_ids.size(); ++part) {
      shard_set(servers, changed, part).keep();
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

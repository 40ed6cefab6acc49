// Describes, deletes and expires a filter, from its manifest alone. session/manifest.hpp defines
// the manifest, parts and shards.
#include "bloomery/redis/management.hpp"

#include "session/manifest_commands.hpp"
#include "session/publish.hpp"
#include "session/shard_set.hpp"
#include "session/strays.hpp"

namespace bloomery::redis {

descriptor read_descriptor(const address& where) {
  router servers(where);
  return read_manifest(servers).description;
}

bool drop(const address& where, strays fate) {
  router servers(where);
  if (fate == strays::left) {
    return unpublish(servers) || remove_strays(servers, find_orphans(servers));
  }
  // The scan comes first, so that a filter which is created just after the drop keeps its shards.
  const key_set keys = scan_shard_keys(servers);
  const bool existed = unpublish(servers);
  return remove_strays(servers, keys) || existed;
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

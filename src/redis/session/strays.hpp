// Finds and deletes *strays*: shards that the filter's manifest does not name. manifest.hpp defines
// manifests, shards and drafts. Every key in this file is a Redis key.
//
// A stray is either of a draft, which was never published, or an *orphan*: a shard of a filter
// whose manifest alone was evicted or deleted. Only a scan of all keys finds them, since the ids in
// their names are random. A second copy of the manifest would not do, because a server that evicts
// the least recently used keys would take that copy first.
#pragma once

#include <set>
#include <string>

#include "../client/router.hpp"

namespace bloomery::redis {

using key_set = std::set<std::string>;

/// Returns every key that has the form of one of the filter's shards, whether a manifest names it
/// or not. It scans all keys of every primary.
[[nodiscard]] key_set scan_shard_keys(router& servers);

/// Returns the orphans of a name that has just been found free. Returns none if the name has been
/// taken meanwhile, if the servers refuse to scan, or without `client_options::scan_for_orphans`.
[[nodiscard]] key_set find_orphans(router& servers);

/// Deletes `keys`, except any that holds a manifest. Returns false if that deleted nothing.
bool remove_strays(router& servers, const key_set& keys);

}  // namespace bloomery::redis

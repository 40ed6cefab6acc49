// The journal: a list in Redis of the manifests that clients are swapping. It keeps a client that
// dies during a swap from leaking shards. manifest.hpp defines manifests, parts and shards.
//
// Before a swap, a client adds the old and the new manifest to the journal. Afterwards the client
// deletes the shards that only the manifest which is not in force names, and removes both entries.
// If it dies in between, the next client to swap finds the entries and cleans up.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "../client/router.hpp"
#include "manifest.hpp"

namespace bloomery::redis {

/// Encoded manifests.
using journal_entries = std::vector<std::string>;

/// Appends `entries`, which may be none, and returns the whole journal.
[[nodiscard]] journal_entries add_to_journal(router& servers, const journal_entries& entries);

void remove_from_journal(router& servers, const journal_entries& entries);

/// Deletes the shards of each part of `filter` whose id is not in `ids_in_use`.
void remove_parts(router& servers, const manifest& filter,
                  std::span<const std::uint64_t> ids_in_use);

/// Calls `remove_parts` for each of `entries`, and removes them from the journal. The caller must
/// have swapped the manifest since it read the entries: only then has the swap that each entry
/// announces either happened or become impossible.
void collect_garbage(router& servers, const journal_entries& entries,
                     std::span<const std::uint64_t> ids_in_use);

}  // namespace bloomery::redis

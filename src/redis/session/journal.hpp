// The journal, which keeps a client that dies while it replaces a manifest from leaking shards.
//
// Before a swap, a client adds the old and the new manifest to the journal. After it, the client
// deletes the shards of the one that lost, and removes both entries. If it dies in between, the
// next client to swap finds the entries and does that.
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
/// have swapped the manifest since it read them: only then has each of their swaps either happened
/// or become impossible.
void collect_garbage(router& servers, const journal_entries& entries,
                     std::span<const std::uint64_t> ids_in_use);

}  // namespace bloomery::redis

// The protocol of a replacement: create the new Redis keys with a time to live, add both manifests
// to the journal (see journal.hpp), lift that time to live, compare-and-swap the manifest, and
// delete the Redis keys that are no longer named.
#include "publish.hpp"

#include <system_error>
#include <vector>

#include "../client/reply.hpp"
#include "journal.hpp"
#include "manifest_commands.hpp"
#include "shard_set.hpp"

namespace bloomery::redis {
namespace {

/// Replaces the new parts' short time to live by the manifest's deadline, or by none. Returns false
/// if a part that `writer` wants checked has lost a shard meanwhile.
bool keep_new_parts(router& servers, const manifest& draft, std::size_t first_new_part,
                    const part_writer& writer) {
  try {
    for (std::size_t part = first_new_part; part < draft.part_ids.size(); ++part) {
      const shard_set shards(servers, draft, part);
      shards.keep();
      if (writer.needs_check(draft, part)) shards.check_complete();
    }
  } catch (const missing_shard&) {
    return false;
  }
  return true;
}

/// Makes one attempt to publish `draft`. If it succeeds, returns the journal as it was before the
/// swap. Otherwise it deletes the new Redis keys and returns no value: they cannot serve a second
/// attempt, since the client that won the race may be deleting them.
std::optional<journal_entries> try_publish(router& servers, manifest& draft,
                                           const precondition& allowed, const part_writer& writer) {
  const std::vector<std::uint64_t> existing_ids = draft.part_ids;
  while (draft.part_ids.size() < part_count(draft.description)) {
    draft.part_ids.push_back(random_seed().value);
  }
  journal_entries our_entries;
  const auto roll_back = [&] {
    remove_parts(servers, draft, existing_ids);
    remove_from_journal(servers, our_entries);
  };
  bool reached_swap = false;
  try {
    writer.create(draft, existing_ids.size());
    if (const std::optional<manifest> current = find_manifest(servers); allowed(current)) {
      draft.identity = current ? current->identity : random_seed().value;
      our_entries = {encode_manifest(draft)};
      if (current) our_entries.push_back(encode_manifest(*current));
      journal_entries journal = add_to_journal(servers, our_entries);
      reached_swap = keep_new_parts(servers, draft, existing_ids.size(), writer);
      if (reached_swap && swap_manifest(servers, current, draft)) return journal;
      if (!reached_swap && find_manifest(servers) == current) {
        fail_with(errc::lost, to_string(servers.where()), ": a new shard was evicted");
      }
    }
  } catch (const std::system_error& failure) {
    // Other failures get no rollback: either the servers are unreachable, or the swap may have
    // happened and the new Redis keys may be in use.
    if (failure.code() == errc::refused || failure.code() == errc::lost ||
        (failure.code() == errc::unknown_outcome && !reached_swap)) {
      roll_back();
    }
    throw;
  }
  roll_back();
  return std::nullopt;
}

}  // namespace

std::optional<manifest> publish(router& servers, const manifest& draft, const precondition& allowed,
                                const part_writer& writer) {
  check_shareable(draft.description);
  validate(draft.description);
  for (;;) {
    if (std::optional<manifest> current = find_manifest(servers); !allowed(current)) return current;
    manifest published = draft;
    const std::optional<journal_entries> journal = try_publish(servers, published, allowed, writer);
    if (!journal) continue;
    try {
      collect_garbage(servers, *journal, published.part_ids);
    } catch (const std::system_error& failure) {
      throw std::system_error(
          failure.code(), to_string(servers.where()) + " was changed, but old shards may be left");
    }
    return published;
  }
}

// The manifest is deleted last, since a repeated call needs it to find the remaining shards.
bool unpublish(router& servers) {
  for (bool existed = false;; existed = true) {
    const std::optional<manifest> current = find_manifest(servers);
    if (!current) return existed;
    remove_parts(servers, *current, {});
    const journal_entries journal = add_to_journal(servers, {});
    if (!swap_manifest(servers, current, std::nullopt)) continue;
    collect_garbage(servers, journal, {});
    return true;
  }
}

}  // namespace bloomery::redis

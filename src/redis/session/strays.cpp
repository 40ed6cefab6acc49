// Scans for strays, and tells an orphan from a shard that another client is about to publish.
#include "strays.hpp"

#include <cstdint>
#include <string_view>
#include <system_error>

#include "journal.hpp"
#include "manifest_commands.hpp"

namespace bloomery::redis {
namespace {

/// The number of hexadecimal digits of a part's id in a key.
constexpr std::size_t id_digits = 16;

/// How far the clocks of a cluster's nodes may be apart. A shard can outlive by so much a manifest
/// that has the same deadline.
constexpr std::uint64_t max_clock_skew_ms = 60'000;

// Deletes a key unless it holds a manifest: another filter's name can look like a shard of ours.
constexpr std::string_view unlink_unless_manifest =
    R"(if redis.pcall('GETRANGE', KEYS[1], 0, 7) == 'BLOOMRDS' then return 0 end
return redis.call('UNLINK', KEYS[1]))";

/// What a stray shows of its past.
enum class stray_state : std::int64_t {
  /// It may be a draft, or it is about to expire, or it is no shard at all.
  inconclusive = 0,
  /// It outlives any draft, so it has been published or its client is just publishing it.
  kept = 1,
  /// It has taken a change, and so has been published.
  changed = 2,
};

// Returns a `stray_state`. A change adds an entry to a log, raises `added` in a chain's shard, and
// takes the quota of any other shard below zero; see `trailer`. An ACL rule for release 1.2 lacks
// PTTL. ARGV: a draft's time to live, and the time to live that is too short to count, in ms.
constexpr std::string_view inspect_stray_script = R"(local ttl = redis.pcall('PTTL', KEYS[1])
if type(ttl) ~= 'number' then ttl = tonumber(ARGV[1]) end
if ttl ~= -1 and ttl <= tonumber(ARGV[2]) then return 0 end
local trailer = redis.pcall('GETRANGE', KEYS[1], -9, -1)
if type(trailer) == 'string' then
  if #trailer < 9 or redis.call('GETRANGE', KEYS[1], 0, 7) == 'BLOOMRDS' then return 0 end
  local marker, quota, added = struct.unpack('>Bi4I4', trailer)
  if marker ~= 1 then return 0 end
  if quota < 0 or added > 0 then return 2 end
else
  local changes = redis.pcall('XRANGE', KEYS[1], '1', '+', 'COUNT', 1)
  if changes.err then return 0 end
  if #changes > 0 then return 2 end
end
return (ttl == -1 or ttl > tonumber(ARGV[1])) and 1 or 0)";

stray_state inspect_stray(router& servers, const std::string& key, std::uint64_t clock_skew_ms) {
  const reply state = servers.run(command::script(inspect_stray_script, key, effect::none)
                                      .add(draft_seconds * 1000, clock_skew_ms));
  return static_cast<stray_state>(integer_of(*state));
}

/// Removes from `keys` those of the part `id`.
void erase_part(key_set& keys, std::string_view name, std::uint64_t id) {
  const std::string prefix = part_prefix(name, id);
  std::erase_if(keys, [&prefix](const std::string& key) { return key.starts_with(prefix); });
}

/// Returns the orphans among `strays`. The steps go in the order in which a client publishes a
/// part: it enters the journal, is kept, gets its manifest, and leaves the journal. So a part that
/// is being published shows in the journal or else in the manifest.
key_set orphans_among(router& servers, const key_set& strays) {
  const std::uint64_t clock_skew_ms =
      servers.slot_of_each_primary().size() > 1 ? max_clock_skew_ms : 0;
  key_set orphans;
  key_set kept;
  for (const std::string& key : strays) {
    const stray_state state = inspect_stray(servers, key, clock_skew_ms);
    if (state == stray_state::changed) orphans.insert(key);
    if (state == stray_state::kept) kept.insert(key);
  }
  for (const std::string& entry : add_to_journal(servers, {})) {
    for (const std::uint64_t id : decode_manifest(entry).part_ids) {
      erase_part(kept, servers.where().name(), id);
    }
  }
  orphans.merge(kept);
  return find_manifest(servers) ? key_set() : orphans;
}

}  // namespace

key_set scan_shard_keys(router& servers) {
  const std::string prefix = manifest_key(servers.where().name()) + ':';
  std::string pattern;
  for (const char letter : prefix) (pattern += '\\') += letter;  // Escapes any wildcard.
  for (std::size_t i = 0; i < id_digits; ++i) pattern += "[0-9a-f]";
  pattern += ":[0-9]*";
  key_set keys;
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

key_set find_orphans(router& servers) {
  if (!servers.where().options().scan_for_orphans) return {};
  key_set strays;
  try {
    strays = scan_shard_keys(servers);
  } catch (const std::system_error& failure) {
    // SCAN shows the names of all keys, so an ACL may well forbid it to a user who creates filters.
    if (failure.code() != errc::refused) throw;
  }
  erase_part(strays, servers.where().name(), 0);
  // A drop deletes the manifest last, so no shard that it is deleting gets past this check.
  if (strays.empty() || find_manifest(servers)) return {};
  return orphans_among(servers, strays);
}

bool remove_strays(router& servers, const key_set& keys) {
  bool removed_any = false;
  for (const std::string& key : keys) {
    const reply removed =
        servers.run(command::script(unlink_unless_manifest, key, effect::idempotent));
    removed_any |= integer_of(*removed) != 0;
  }
  return removed_any;
}

}  // namespace bloomery::redis

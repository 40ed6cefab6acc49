#include "publish.hpp"

#include <algorithm>
#include <string>
#include <system_error>
#include <vector>

#include "../client/reply.hpp"
#include "bloomery/detail/chain/expiry.hpp"
#include "bloomery/detail/redis/store.hpp"
#include "shards.hpp"
#include "stream.hpp"

namespace bloomery::redis {
namespace {

// ARGV: the value expected and the value wanted, each empty for none; the deadline, or zero.
constexpr std::string_view compare_and_swap =
    R"(if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then
  return 0
end
if ARGV[2] == '' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[2]) end
if ARGV[3] ~= '0' then redis.call('PEXPIREAT', KEYS[1], ARGV[3]) end
return 1)";

/// Encoded manifests, whose shards a client that dies around a swap would leave behind.
using journal = std::vector<std::string>;

// The journal lists the manifests on both sides of each swap that has not been cleared up after.
// ARGV: 'add' or 'strike', and manifests. It returns the list.
constexpr std::string_view journal_script = R"(local stored = redis.call('GET', KEYS[1])
local list = stored and cmsgpack.unpack(stored) or {}
for i = 2, #ARGV do
  if ARGV[1] == 'add' then list[#list + 1] = ARGV[i] else
    for at = 1, #list do if list[at] == ARGV[i] then table.remove(list, at) break end end
  end
end
if #list == 0 then redis.call('DEL', KEYS[1])
elseif #ARGV > 1 then redis.call('SET', KEYS[1], cmsgpack.pack(list)) end
return list)";

/// Its key has the form of a shard's, so that a sweep by any release takes it too.
journal edit_journal(router& servers, std::string_view verb, const journal& entries) {
  command edit =
      command::script(journal_script, slice_prefix(servers.where().name(), 0) + '0', effect::none);
  edit.add(verb);
  for (const std::string& each : entries) edit.add(each);
  const reply list = servers.run(edit);
  journal result;
  for (const redisReply* const each : elements_of(*list)) result.emplace_back(text_of(*each));
  return result;
}

/// Deletes the shards of every slice whose id is not among `spared`.
void remove_slices(router& servers, const manifest& filter, std::span<const std::uint64_t> spared) {
  for (std::size_t at = 0; at < filter.slice_ids.size(); ++at) {
    if (std::find(spared.begin(), spared.end(), filter.slice_ids[at]) == spared.end()) {
      slice_shards(servers, filter, at).remove();
    }
  }
}

/// Deletes the shards that the journal leads to. The caller must have swapped the manifest since it
/// read the journal: then each swap in it has been made or can no longer be.
void clear_up(router& servers, const journal& listed, std::span<const std::uint64_t> spared) {
  for (const std::string& each : listed) remove_slices(servers, decode_manifest(each), spared);
  edit_journal(servers, "strike", listed);
}

void make_slices(router& servers, const manifest& draft, std::size_t first,
                 std::span<const std::span<const word>> words) {
  if (is_logged(draft.description)) {
    if (first == log_slice) log_stream(servers, draft).make();
    // A later snapshot needs to outlive only its writer's exchanges, each of which has a deadline.
    const slice_shards pieces(servers, draft, snapshot_slice);
    const auto exchange =
        std::chrono::ceil<std::chrono::seconds>(servers.where().options().timeout);
    const std::uint64_t seconds = (pieces.count() / 8 + 5) * std::uint64_t(exchange.count());
    if (!words.empty()) pieces.make(words[0], 0, first == log_slice ? draft_seconds : seconds);
    return;
  }
  const std::vector<slice_descriptor>& slices = draft.description.slices;
  for (std::size_t at = first; at < slices.size(); ++at) {
    // A lookup ends at a shard with room, so of a chain that is pushed only the newest gets any.
    const bool has_room = grows(draft.description) && at + 1 == slices.size();
    slice_shards(servers, draft, at)
        .make(words.empty() ? std::span<const word>() : words[at],
              has_room ? slices[at].capacity - slices[at].load : 0, draft_seconds);
  }
}

/// False if a shard is gone.
bool keep_slices(router& servers, const manifest& draft, std::size_t first) {
  try {
    for (std::size_t at = first; at < draft.slice_ids.size(); ++at) {
      const slice_shards shards(servers, draft, at);
      shards.keep();
      if (is_logged(draft.description) && at == log_slice) continue;
      // Finds a shard that was evicted while it could expire, or whose writer stood still too long.
      if (deadline_of(draft, at) == 0 || draft.snapshot.place != 0)
        static_cast<void>(shards.added_keys());
    }
  } catch (const missing_shard&) {
    return false;
  }
  return true;
}

/// Makes the new shards and swaps once. If that fails they are of no further use, since the client
/// that came first may be deleting them. Returns the journal from before a swap that was made.
std::optional<journal> try_swap(router& servers, manifest& draft, const precondition& allowed,
                                std::span<const std::span<const word>> words) {
  const std::vector<std::uint64_t> inherited = draft.slice_ids;
  while (draft.slice_ids.size() < slice_count(draft.description)) {
    draft.slice_ids.push_back(random_seed().value);
  }
  journal own;
  const auto discard = [&] {
    remove_slices(servers, draft, inherited);
    edit_journal(servers, "strike", own);
  };
  bool made = false;
  try {
    make_slices(servers, draft, inherited.size(), words);
    if (const std::optional<manifest> current = find_manifest(servers); allowed(current)) {
      draft.identity = current ? current->identity : random_seed().value;
      own = {encode_manifest(draft)};
      if (current) own.push_back(encode_manifest(*current));
      journal listed = edit_journal(servers, "add", own);
      made = keep_slices(servers, draft, inherited.size());
      if (made && swap_manifest(servers, current, draft)) return listed;
      if (!made && find_manifest(servers) == current) {
        fail_with(errc::lost, to_string(servers.where()), ": a new shard was evicted");
      }
    }
  } catch (const std::system_error& failure) {
    // After the other failures the servers are out of reach, or the shards may be in use.
    if (failure.code() == errc::refused || failure.code() == errc::lost ||
        (failure.code() == errc::unknown_outcome && !made)) {
      discard();
    }
    throw;
  }
  discard();
  return std::nullopt;
}

}  // namespace

std::optional<manifest> find_manifest(router& servers) {
  const reply stored =
      servers.run(command("GET", manifest_key(servers.where().name()), effect::none));
  if (stored->type == REDIS_REPLY_NIL) return std::nullopt;
  try {
    return decode_manifest(text_of(*stored));
  } catch (const format_error& damage) {
    detail::fail<format_error>(to_string(servers.where()), ": ", damage.what());
  }
}

manifest read_manifest(router& servers) {
  std::optional<manifest> found = find_manifest(servers);
  if (const std::string hint = detail::database_hint(servers.where()); !found) {
    fail_with(errc::not_found, to_string(servers.where()), hint.empty() ? "" : " (" + hint + ')');
  }
  return std::move(*found);
}

std::chrono::microseconds server_time(router& servers) {
  const reply now = servers.run(
      command::script("local now = redis.call('TIME') return {tonumber(now[1]), tonumber(now[2])}",
                      manifest_key(servers.where().name()), effect::none));
  const auto parts = elements_of(*now, 2);
  return std::chrono::seconds(integer_of(*parts[0])) +
         std::chrono::microseconds(integer_of(*parts[1]));
}

std::uint64_t deadline_in(router& servers, std::optional<std::chrono::milliseconds> lifetime) {
  if (!lifetime) return 0;
  detail::check_lifetime(*lifetime);
  const auto now = std::chrono::ceil<std::chrono::milliseconds>(server_time(servers));
  return static_cast<std::uint64_t>((now + *lifetime).count());
}

// Never resent: a second try would take its own success for a rival's, and delete live shards.
bool swap_manifest(router& servers, const std::optional<manifest>& from,
                   const std::optional<manifest>& to) {
  const auto bytes = [](const std::optional<manifest>& each) {
    return each ? encode_manifest(*each) : "";
  };
  const std::string key = manifest_key(servers.where().name());
  return integer_of(*servers.run(command::script(compare_and_swap, key, effect::once)
                                     .add(bytes(from), bytes(to), to ? to->deadline : 0))) == 1;
}

std::optional<manifest> publish(router& servers, const manifest& draft, const precondition& allowed,
                                std::span<const std::span<const word>> words) {
  check_shareable(draft.description);
  validate(draft.description);
  for (;;) {
    if (std::optional<manifest> now = find_manifest(servers); !allowed(now)) return now;
    manifest made = draft;
    const std::optional<journal> listed = try_swap(servers, made, allowed, words);
    if (!listed) continue;
    try {
      clear_up(servers, *listed, made.slice_ids);
    } catch (const std::system_error& failure) {
      throw std::system_error(
          failure.code(), to_string(servers.where()) + " was changed, but old shards may be left");
    }
    return made;
  }
}

// The manifest goes last, since it alone names the shards that are left.
bool unpublish(router& servers) {
  for (bool found = false;; found = true) {
    const std::optional<manifest> current = find_manifest(servers);
    if (!current) return found;
    remove_slices(servers, *current, {});
    const journal listed = edit_journal(servers, "add", {});
    if (!swap_manifest(servers, current, std::nullopt)) continue;
    clear_up(servers, listed, {});
    return true;
  }
}

descriptor read_descriptor(const address& where) {
  router servers(where);
  return read_manifest(servers).description;
}

}  // namespace bloomery::redis

// The journal is one Redis string, which holds a MessagePack list of manifests.
#include "journal.hpp"

#include <algorithm>
#include <string_view>

#include "../client/reply.hpp"
#include "shard_set.hpp"

namespace bloomery::redis {
namespace {

// ARGV: 'add' or 'strike', and then the entries to add or remove. It returns the list.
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

journal_entries edit_journal(router& servers, std::string_view edit,
                             const journal_entries& entries) {
  // The journal's Redis key has the form of a shard's, so that every release's `drop` with
  // `strays::swept` deletes it too.
  const std::string key = part_prefix(servers.where().name(), 0) + '0';
  command script = command::script(journal_script, key, effect::none);
  script.add(edit);
  for (const std::string& entry : entries) script.add(entry);
  const reply list = servers.run(script);
  journal_entries journal;
  for (const redisReply* const entry : elements_of(*list)) journal.emplace_back(text_of(*entry));
  return journal;
}

}  // namespace

journal_entries add_to_journal(router& servers, const journal_entries& entries) {
  return edit_journal(servers, "add", entries);
}

void remove_from_journal(router& servers, const journal_entries& entries) {
  edit_journal(servers, "strike", entries);
}

void remove_parts(router& servers, const manifest& filter,
                  std::span<const std::uint64_t> ids_in_use) {
  for (std::size_t part = 0; part < filter.part_ids.size(); ++part) {
    if (std::ranges::count(ids_in_use, filter.part_ids[part]) == 0) {
      shard_set(servers, filter, part).remove();
    }
  }
}

void collect_garbage(router& servers, const journal_entries& entries,
                     std::span<const std::uint64_t> ids_in_use) {
  for (const std::string& entry : entries)
    remove_parts(servers, decode_manifest(entry), ids_in_use);
  remove_from_journal(servers, entries);
}

}  // namespace bloomery::redis

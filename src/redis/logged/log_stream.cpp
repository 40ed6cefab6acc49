// The scripts that read and append to the log, and the parser of their replies.
//
// An append makes up to two stream entries. "SEQUENCE-0" holds the record, and "SEQUENCE-TAG" holds
// the writer's id. So a `log_position` is itself a stream ID, and XRANGE can confirm it.
#include "log_stream.hpp"

#include <charconv>
#include <utility>

#include "../session/shard_map.hpp"

namespace bloomery::redis {
namespace {

/// The most stream entries in one reply. A record takes two entries and up to about 8 KiB, so a
/// reply has up to about 4 MiB.
constexpr std::uint64_t max_page_entries = 1024;

// ARGV: the stream ID of the start of the log, and the seconds to live.
constexpr std::string_view create_log_script = R"(if redis.call('EXISTS', KEYS[1]) == 0 then
  redis.call('XADD', KEYS[1], ARGV[1], 'v', '0')
  redis.call('EXPIRE', KEYS[1], ARGV[2])
end)";

// ARGV: the stream ID to read from, the most entries, the tag, the writer's id and the record.
constexpr std::string_view read_and_append_script =
    R"(local page = redis.call('XRANGE', KEYS[1], ARGV[1], '+', 'COUNT', ARGV[2])
if #page == 0 or page[1][1] ~= ARGV[1] or #page == tonumber(ARGV[2]) then return page end
local writer = ARGV[4]
for at = 2, #page do if page[at][2][2] == writer then writer = '0' end end
local place = string.format('%d-', string.match(page[#page][1], '%d+') + 1)
local function add(mark, value)
  page[#page + 1] = {redis.call('XADD', KEYS[1], place .. mark, 'v', value), {'v', value}}
end
if writer ~= '0' then add('0', ARGV[5]) end
add(ARGV[3], writer)
return page)";

std::string stream_id(const log_position& position) {
  return std::to_string(position.sequence) + '-' + std::to_string(position.tag);
}

/// Returns the decimal number that `text` begins with, or zero.
std::uint64_t leading_number(std::string_view text) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// Parses the reply to an XRANGE from `position`. A gap in the sequence numbers, or a missing
/// record, counts as not finding the position.
log_page parse_page(reply answer, log_position position) {
  const auto stream_entries = elements_of(*answer);
  if (stream_entries.empty() ||
      text_of(*elements_of(*stream_entries[0], 2)[0]) != stream_id(position)) {
    return {};
  }
  log_page page{true, stream_entries.size() < max_page_entries, {}, std::move(answer)};
  std::string_view record;
  for (const redisReply* const stream_entry : stream_entries.subspan(1)) {
    const auto id_and_fields = elements_of(*stream_entry, 2);
    const std::string_view id = text_of(*id_and_fields[0]);
    const std::string_view value = text_of(*elements_of(*id_and_fields[1], 2)[1]);
    if (id.ends_with("-0")) {
      record = value;
      continue;
    }
    const std::uint64_t writer = leading_number(value);
    if (leading_number(id) != position.sequence + 1 || record.empty() != (writer == 0)) return {};
    // The server's allocator rounds up by as much as a quarter, and the two entries have their IDs.
    const std::uint64_t server_bytes = record.size() + record.size() / 4 + 64;
    position = {position.sequence + 1, leading_number(id.substr(id.find('-') + 1)),
                position.log_bytes + server_bytes};
    page.entries.push_back({position, writer, std::exchange(record, {})});
  }
  return page;
}

}  // namespace

log_stream::log_stream(router& servers, const manifest& filter)
    : servers_(servers), key_(shard_map(servers.where().name(), filter, log_part).redis_key(0)) {}

void log_stream::create() const {
  servers_.run(command::script(create_log_script, key_, effect::idempotent)
                   .add(stream_id({}), draft_seconds));
}

log_page log_stream::read(const log_position& from) const {
  command range("XRANGE", key_, effect::none);
  return parse_page(servers_.run(range.add(stream_id(from), "+", "COUNT", max_page_entries)), from);
}

log_page log_stream::append(const log_position& from, std::uint64_t tag, std::uint64_t writer,
                            std::string_view record) const {
  command script = command::script(read_and_append_script, key_, effect::non_idempotent);
  log_page page = parse_page(
      servers_.run(script.add(stream_id(from), max_page_entries, tag, writer, record)), from);
  page.reached_end = !page.entries.empty() && page.entries.back().position_after.tag == tag;
  return page;
}

void log_stream::trim_to(const log_position& first) const {
  servers_.run(command("XTRIM", key_, effect::none).add("MINID", stream_id(first)));
}

}  // namespace bloomery::redis

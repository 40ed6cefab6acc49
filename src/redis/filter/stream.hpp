// The log of a compact filter, which is one Redis stream. docs/formats.md describes its entries.
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../client/router.hpp"
#include "manifest.hpp"

namespace bloomery::redis {

/// What follows a position in the log.
struct log_page {
  struct step {
    log_position after;
    /// Zero, with no record, where a client has only waited for the replicas.
    std::uint64_t writer;
    std::string_view record;
  };

  /// False if the log lacks the position: it was trimmed, lost or replaced.
  bool continues = false;
  /// The log ended here, after what was to be appended.
  bool complete = false;
  std::vector<step> steps{};
  reply owner{};  ///< Of the records.
};

class log_stream {
 public:
  log_stream(router& servers, const manifest& filter)
      : servers_(servers), key_(shard_map(servers.where().name(), filter, log_slice).key(0)) {}

  /// As `slice_shards::make`.
  void make() const {
    servers_.run(command::script(make_log, key_, effect::repeatable).add(id_of({}), draft_seconds));
  }

  [[nodiscard]] log_page read(const log_position& from) const {
    command range("XRANGE", key_, effect::none);
    return page_of(servers_.run(range.add(id_of(from), "+", "COUNT", page_entries)), from);
  }

  /// Reads, and if that reaches the end, appends in the same step and waits for the replicas. It
  /// leaves the record out if the `writer` has one after `from`, so it can be tried again, even
  /// while the first try is still on its way. No two tries may have the same `mark`.
  [[nodiscard]] log_page append(const log_position& from, std::uint64_t mark, std::uint64_t writer,
                                std::string_view record) const {
    command script = command::script(read_and_append, key_, effect::once);
    log_page page =
        page_of(servers_.run(script.add(id_of(from), page_entries, mark, writer, record)), from);
    page.complete = !page.steps.empty() && page.steps.back().after.mark == mark;
    return page;
  }

  void trim_to(const log_position& first) const {
    servers_.run(command("XTRIM", key_, effect::none).add("MINID", id_of(first)));
  }

 private:
  /// Two for each record, so at most 4 MiB.
  static constexpr std::uint64_t page_entries = 1024;

  // ARGV: the ID of the first mark, and seconds.
  static constexpr std::string_view make_log = R"(if redis.call('EXISTS', KEYS[1]) == 0 then
  redis.call('XADD', KEYS[1], ARGV[1], 'v', '0')
  redis.call('EXPIRE', KEYS[1], ARGV[2])
end)";

  // ARGV: the ID to read from, the most entries, the mark, the writer and the record.
  static constexpr std::string_view read_and_append =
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

  static std::string id_of(const log_position& at) {
    return std::to_string(at.place) + '-' + std::to_string(at.mark);
  }

  static std::uint64_t number_in(std::string_view text) {
    std::uint64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
  }

  /// A log from which a place or its record has been deleted does not continue.
  static log_page page_of(reply answer, log_position at) {
    const auto entries = elements_of(*answer);
    if (entries.empty() || text_of(*elements_of(*entries[0], 2)[0]) != id_of(at)) return {};
    log_page page{true, entries.size() < page_entries, {}, std::move(answer)};
    std::string_view record;
    for (const redisReply* const entry : entries.subspan(1)) {
      const auto parts = elements_of(*entry, 2);
      const std::string_view id = text_of(*parts[0]);
      const std::string_view value = text_of(*elements_of(*parts[1], 2)[1]);
      if (id.ends_with("-0")) {
        record = value;
        continue;
      }
      const std::uint64_t writer = number_in(value);
      if (number_in(id) != at.place + 1 || record.empty() != (writer == 0)) return {};
      // The server's allocator rounds up by as much as a quarter, and two entries have their IDs.
      at = {at.place + 1, number_in(id.substr(id.find('-') + 1)),
            at.weight + record.size() + record.size() / 4 + 64};
      page.steps.push_back({at, writer, std::exchange(record, {})});
    }
    return page;
  }

  router& servers_;
  std::string key_;
};

}  // namespace bloomery::redis

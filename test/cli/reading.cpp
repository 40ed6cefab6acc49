#include "reading.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "cli/input/records.hpp"
#include "support/checks.hpp"

namespace bloomery::test {
namespace {

cli::text_source source_of(std::string_view text, std::size_t piece) {
  return [text, piece](std::span<char> room) mutable {
    const std::size_t count = text.copy(room.data(), std::min(piece, room.size()));
    text.remove_prefix(count);
    return count;
  };
}

}  // namespace

words keys_of(std::string_view text, std::size_t piece, const cli::record_format& format) {
  words found;
  words told;
  std::set<std::string_view> doubts;
  words doubted;
  const auto use = [&](const cli::record_batch& batch) {
    const std::string_view header = batch.header.substr(0, batch.header.rfind('\n'));
    if (!header.empty()) found.push_back('#' + std::string(header));
    std::map<const char*, std::string> in_order;
    for (std::size_t at = 0; at < batch.keys.size(); ++at) {
      in_order[batch.records[at].data()] = batch.keys[at];
    }
    for (const std::string_view each : batch.unkeyed) {
      in_order[each.data()] = '-' + std::string(each);
    }
    for (const auto& [place, key] : in_order) found.push_back(key);
  };
  const auto doubt = [&](std::uint64_t line, std::string_view reason) {
    if (doubts.insert(reason).second) doubted.push_back(std::to_string(line) + '?');
  };
  const auto skip = [&](std::uint64_t line, std::string_view /*reason*/) {
    told.push_back(std::to_string(line) + '!');
  };
  try {
    cli::read_records(source_of(text, piece), format, {use, doubt, skip});
  } catch (const cli::bad_input& fault) {
    told.push_back(std::to_string(fault.line) + "!!");
  }
  told.insert(told.end(), doubted.begin(), doubted.end());
  found.insert(found.end(), told.begin(), told.end());
  return found;
}

void check_keys(const std::string& text, const words& expected, const cli::record_format& format) {
  const auto listed = [](const words& all) {
    std::string list;
    for (const std::string& each : all) list += '<' + each + '>';
    return list;
  };
  for (std::size_t piece = 1; piece <= 2 * text.size() + 1; piece += 1 + piece / 8) {
    const words found = keys_of(text, piece, format);
    BOOST_CHECK_MESSAGE(found == expected, text << "\ngives " << listed(found) << " and not "
                                                << listed(expected) << " in reads of " << piece);
    if (found != expected) return;
  }
}

void check_has_reason(std::string_view text, const cli::record_format& format,
                      std::string_view part) {
  check_has_reason(source_of(text, text.size()), format, part);
}

void check_has_reason(const cli::text_source& source, const cli::record_format& format,
                      std::string_view part) {
  const auto ignore = [](const auto&...) {};
  check_throws<cli::bad_input>(
      [&] {
        cli::read_records(source, format, {ignore, ignore});
      },
      {part});
}

}  // namespace bloomery::test

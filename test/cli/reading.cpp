// Runs the record reader on a string, and writes what its callbacks receive as a transcript.
#include "reading.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "cli/input/records.hpp"
#include "support/checks.hpp"

namespace bloomery::test {
namespace {

cli::text_source string_source(std::string_view text, std::size_t bytes_per_read) {
  return [text, bytes_per_read](std::span<char> buffer) mutable {
    const std::size_t count = text.copy(buffer.data(), std::min(bytes_per_read, buffer.size()));
    text.remove_prefix(count);
    return count;
  };
}

}  // namespace

words read_transcript(std::string_view text, std::size_t bytes_per_read,
                      const cli::record_format& format) {
  words transcript;
  words errors;
  words warnings;
  std::set<std::string_view> seen_warnings;
  const auto on_batch = [&](const cli::record_batch& batch) {
    const std::string_view header = batch.header.substr(0, batch.header.rfind('\n'));
    if (!header.empty()) transcript.push_back('#' + std::string(header));
    std::map<const char*, std::string> entries_by_address;
    for (std::size_t i = 0; i < batch.keys.size(); ++i) {
      entries_by_address[batch.records[i].data()] =
          format.integers ? std::to_string(static_cast<std::int64_t>(batch.integers[i]))
                          : std::string(batch.keys[i]);
    }
    for (const std::string_view record : batch.unkeyed) {
      entries_by_address[record.data()] = '-' + std::string(record);
    }
    for (const auto& [address, entry] : entries_by_address) transcript.push_back(entry);
  };
  const auto on_warning = [&](std::uint64_t line, std::string_view message) {
    if (seen_warnings.insert(message).second) warnings.push_back(std::to_string(line) + '?');
  };
  const auto on_bad_record = [&](std::uint64_t line, std::string_view /*message*/) {
    errors.push_back(std::to_string(line) + '!');
  };
  try {
    cli::read_records(string_source(text, bytes_per_read), format,
                      {on_batch, on_warning, on_bad_record});
  } catch (const cli::bad_input& error) {
    errors.push_back(std::to_string(error.line) + "!!");
  }
  transcript.insert(transcript.end(), errors.begin(), errors.end());
  transcript.insert(transcript.end(), warnings.begin(), warnings.end());
  return transcript;
}

void check_keys(const std::string& text, const words& expected, const cli::record_format& format) {
  const auto bracketed = [](const words& entries) {
    std::string list;
    for (const std::string& entry : entries) list += '<' + entry + '>';
    return list;
  };
  for (std::size_t read_size = 1; read_size <= 2 * text.size() + 1;
       read_size += 1 + read_size / 8) {
    const words actual = read_transcript(text, read_size, format);
    BOOST_CHECK_MESSAGE(actual == expected, text << "\ngives " << bracketed(actual) << " and not "
                                                 << bracketed(expected) << " in reads of "
                                                 << read_size);
    if (actual != expected) return;
  }
}

void check_read_fails(std::string_view text, const cli::record_format& format,
                      std::string_view message_part) {
  check_read_fails(string_source(text, text.size()), format, message_part);
}

void check_read_fails(const cli::text_source& source, const cli::record_format& format,
                      std::string_view message_part) {
  const auto ignore = [](const auto&...) {};
  check_throws<cli::bad_input>(
      [&] {
        cli::read_records(source, format, {ignore, ignore});
      },
      {message_part});
}

}  // namespace bloomery::test

// Fuzzes the command's parsers of option values, integer keys, records and compressed input.
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/input/decompress.hpp"
#include "cli/input/integer_keys.hpp"
#include "cli/input/option_values.hpp"
#include "cli/input/records.hpp"
#include "fuzz.hpp"

namespace bloomery::fuzz {
namespace {

/// Requires that `check` returns true, unless the parser that it calls rejects the text.
template <std::predicate Check>
void require_unless_rejected(Check check, const char* property) {
  try {
    require(check(), property);
  } catch (const std::invalid_argument&) {
    // Most random text is invalid.
  }
}

/// Returns the keys of `text`, skipping bad records, or nothing if an error ends the input.
std::optional<std::vector<std::string>> read_keys(std::string_view text, std::size_t bytes_per_read,
                                                  const cli::record_format& format) {
  const auto raw = [&](std::span<char> buffer) {
    const std::size_t count = text.copy(buffer.data(), std::min(buffer.size(), bytes_per_read));
    text.remove_prefix(count);
    return count;
  };
  constexpr int max_window_bits = 24;  // Keeps zstd's window to 16 MiB.
  const cli::text_source decompressed = cli::decompressed(raw, max_window_bits);
  std::size_t total = 0;
  const auto size_limited = [&](std::span<char> buffer) {
    const std::size_t count = decompressed(buffer);
    if ((total += count) > 20'000) throw std::invalid_argument("the output is too large to fuzz");
    return count;
  };
  std::vector<std::string> keys;
  const auto on_batch = [&](const cli::record_batch& batch) {
    require(batch.keys.size() == batch.records.size(), "each record has a key");
    require(batch.integers.size() == (format.integers ? batch.keys.size() : 0),
            "each integer key has a value");
    require(std::ranges::count(batch.keys, "") == 0, "no key is empty");
    keys.insert(keys.end(), batch.keys.begin(), batch.keys.end());
  };
  const auto ignore = [](std::uint64_t /*line*/, std::string_view /*message*/) {};
  try {
    cli::read_records(size_limited, format, {on_batch, ignore, ignore});
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
  return keys;
}

}  // namespace

void run(std::span<const std::byte> input) {
  const std::string_view text(reinterpret_cast<const char*>(input.data()), input.size());
  require_unless_rejected([&] { return cli::parse_count(text) > 0; }, "a count is above zero");
  require_unless_rejected([&] { return cli::parse_rate(text) > 0 && cli::parse_rate(text) < 1; },
                          "a rate is in range");
  require_unless_rejected(
      [&] { return text == "random" || cli::parse_seed(text) == cli::parse_seed(text); },
      "a seed is repeatable");
  constexpr cli::integer_range int32_range{INT32_MIN, INT32_MAX};
  if (const std::optional<std::uint64_t> value = cli::try_parse_integer(text, int32_range)) {
    require(static_cast<std::int64_t>(*value) == std::stoi(std::string(text)),
            "an integer is read exactly");
  }
  require_unless_rejected(
      [&] {
        return cli::parse_duration(cli::format_duration(cli::parse_duration(text))) ==
               cli::parse_duration(text);
      },
      "a duration is printed as it is read");

  static const std::vector<cli::record_format> formats{
      {},
      {.field = 2},
      {.columns = {"2"}},
      {.json_pointer = "/a"},
      {.nul_separated = true},
      {.columns = {"b", "a"}, .comment_prefix = "#"},
      {.columns = {"a"}, .tsv = true},
      {.columns = {"1"}, .no_header = true},
      {.json_pointer = ""},
      {.comment_prefix = "#"},
      {.allows_lone_cr = true},
      {.integers = int32_range},
      {.columns = {"a"}, .integers = int32_range}};
  const cli::record_format& format = formats[text.size() % formats.size()];
  const auto keys = read_keys(text, text.size(), format);
  const auto keys_from_short_reads = read_keys(text, 1 + text.size() % 7, format);
  require(!keys || !keys_from_short_reads || keys == keys_from_short_reads,
          "keys do not depend on how the bytes arrive");
  for (const std::string& key : keys.value_or(std::vector<std::string>())) {
    require(&format != formats.data() ||
                (!key.empty() && key.find('\n') == key.npos && key.find('\0') == key.npos &&
                 key.find_first_not_of('\r', key.find('\r')) == key.npos),
            "a plain key is a line");
  }
}

}  // namespace bloomery::fuzz

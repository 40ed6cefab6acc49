// The command's numbers, records and packed input.
#include <algorithm>
#include <string>
#include <vector>

#include "cli/input/decompress.hpp"
#include "cli/input/numbers.hpp"
#include "cli/input/records.hpp"
#include "fuzz.hpp"

namespace bloomery::fuzz {
namespace {

template <std::predicate Check>
void unless_refused(Check check, const char* what) {
  try {
    require(check(), what);
  } catch (const std::invalid_argument&) {
    // Refused, as it may be.
  }
}

/// None if the input as a whole is refused.
std::optional<std::vector<std::string>> keys_of(std::string_view text, std::size_t bytes_per_read,
                                                const cli::record_format& format) {
  const auto raw = [&](std::span<char> into) {
    const std::size_t count = text.copy(into.data(), std::min(into.size(), bytes_per_read));
    text.remove_prefix(count);
    return count;
  };
  constexpr int modest_window_bits = 24;
  const cli::text_source unpacked = cli::decompressed(raw, modest_window_bits);
  std::size_t total = 0;
  const auto modest = [&](std::span<char> into) {
    const std::size_t count = unpacked(into);
    if ((total += count) > 20'000) throw std::invalid_argument("it unpacks to too much to fuzz");
    return count;
  };
  std::vector<std::string> keys;
  const auto use = [&](const cli::record_batch& batch) {
    require(batch.keys.size() == batch.records.size(), "each record has a key");
    require(std::ranges::count(batch.keys, "") == 0, "no key is empty");
    keys.insert(keys.end(), batch.keys.begin(), batch.keys.end());
  };
  const auto ignore = [](std::uint64_t /*line*/, std::string_view /*reason*/) {};
  try {
    cli::read_records(modest, format, {use, ignore, ignore});
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
  return keys;
}

}  // namespace

void run(std::span<const std::byte> input) {
  const std::string_view text(reinterpret_cast<const char*>(input.data()), input.size());
  unless_refused([&] { return cli::parse_count(text) > 0; }, "a count is above zero");
  unless_refused([&] { return cli::parse_rate(text) > 0 && cli::parse_rate(text) < 1; },
                 "a rate is in range");
  unless_refused([&] { return text == "random" || cli::parse_seed(text) == cli::parse_seed(text); },
                 "a seed is repeatable");
  unless_refused([&] { return cli::parse_integer(text, 32) == std::stoi(std::string(text)); },
                 "an integer is read exactly");
  unless_refused(
      [&] {
        return cli::parse_duration(cli::duration_text(cli::parse_duration(text))) ==
               cli::parse_duration(text);
      },
      "a duration is printed as it is read");

  static const std::vector<cli::record_format> formats{{},
                                                       {.field = 2},
                                                       {.columns = {"2"}},
                                                       {.pointer = "/a"},
                                                       {.nul_separated = true},
                                                       {.columns = {"b", "a"}, .comment = "#"},
                                                       {.columns = {"a"}, .tsv = true},
                                                       {.columns = {"1"}, .no_header = true},
                                                       {.pointer = ""},
                                                       {.comment = "#"}};
  const cli::record_format& format = formats[text.size() % formats.size()];
  const auto keys = keys_of(text, text.size(), format);
  const auto again = keys_of(text, 1 + text.size() % 7, format);
  require(!keys || !again || keys == again, "keys do not depend on how the bytes arrive");
  for (const std::string& key : keys.value_or(std::vector<std::string>())) {
    require(&format != formats.data() ||
                (!key.empty() && key.find('\n') == key.npos && key.find('\0') == key.npos),
            "a plain key is a line");
  }
}

}  // namespace bloomery::fuzz

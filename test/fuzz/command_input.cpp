// The command's numbers and lines.
#include <algorithm>
#include <string>

#include "cli/lines.hpp"
#include "cli/numbers.hpp"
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

/// The keys, and then the number of the line that was refused, if one was.
std::vector<std::string> keys_of(std::string_view text, std::size_t bytes_per_read) {
  cli::line_reader reader([&](std::span<char> into) {
    const std::size_t count = text.copy(into.data(), std::min(into.size(), bytes_per_read));
    text.remove_prefix(count);
    return count;
  });
  std::vector<std::string> keys;
  try {
    for (cli::key_batch batch = reader.next(); !batch.empty(); batch = reader.next()) {
      keys.insert(keys.end(), batch.begin(), batch.end());
    }
  } catch (const cli::line_error& error) {
    keys.push_back(std::to_string(error.line));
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

  const std::vector<std::string> keys = keys_of(text, text.size());
  require(keys == keys_of(text, 1 + text.size() % 5), "keys do not depend on how the bytes arrive");
  for (const std::string& key : keys) {
    require(!key.empty() && key.find('\n') == key.npos && key.find('\0') == key.npos,
            "a key is a line");
  }
}

}  // namespace bloomery::fuzz

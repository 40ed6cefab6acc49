// Repeatable keys for tests and benchmarks. Different numbers give different keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

namespace bloomery::test {

/// Keys from this number on are never inserted.
inline constexpr std::uint64_t absent = std::uint64_t{1} << 40;

inline std::vector<std::uint64_t> sequential_keys(std::size_t count, std::uint64_t first = 0) {
  std::vector<std::uint64_t> keys(count);
  std::iota(keys.begin(), keys.end(), first);
  return keys;
}

/// A bijection that has nothing in common with the library's own mixer.
constexpr std::uint64_t random_key(std::uint64_t number) {
  for (int round = 0; round < 3; ++round) {
    number = (number ^ (number >> 29)) * 0x6c8e9cf570932bd5 + 0x3b;
  }
  return number ^ (number >> 31);
}

inline std::vector<std::uint64_t> random_keys(std::size_t count, std::uint64_t first = 0) {
  std::vector<std::uint64_t> keys = sequential_keys(count, first);
  for (std::uint64_t& key : keys) key = random_key(key);
  return keys;
}

/// From 35 to 90 bytes.
inline std::string url_key(std::uint64_t number) {
  const std::uint64_t choice = random_key(number);
  return "https://www.site" + std::to_string(choice % 50'000) + ".example/" +
         std::string("catalogue/spring/articles/page/").substr((choice >> 32) % 31) +
         std::to_string(number) + "?ref=" + std::to_string(choice >> 44);
}

inline std::vector<std::string> url_keys(std::size_t count, std::uint64_t first = 0) {
  std::vector<std::string> keys;
  keys.reserve(count);
  while (keys.size() < count) keys.push_back(url_key(first + keys.size()));
  return keys;
}

}  // namespace bloomery::test

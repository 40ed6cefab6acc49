// Assertions that the tests share.
#pragma once

#include <cmath>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

#include <boost/test/unit_test.hpp>

namespace bloomery::test {

/// Checks that `action` throws an `Error` whose message has each of `parts` in it.
template <class Error, std::invocable Action>
void check_throws(Action action, std::initializer_list<std::string_view> parts = {}) {
  try {
    static_cast<void>(action());
    BOOST_ERROR("nothing was thrown; expected: " << (parts.size() == 0 ? "" : *parts.begin()));
  } catch (const Error& error) {
    const std::string message = error.what();
    for (const std::string_view part : parts) {
      BOOST_CHECK_MESSAGE(message.find(part) != std::string::npos,
                          '"' << message << "\" does not name \"" << part << '"');
    }
  }
}

/// The most false positives that `queries` absent keys may give at `rate`: the mean and four
/// standard deviations.
inline std::size_t most_false_positives(std::size_t queries, double rate) {
  const double mean = static_cast<double>(queries) * rate;
  return static_cast<std::size_t>(mean + 4 * std::sqrt(mean) + 1);
}

}  // namespace bloomery::test

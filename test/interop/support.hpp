// Helpers for the tests of both the Guava and the Parquet format.
#pragma once

#include <cstdlib>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include <boost/algorithm/hex.hpp>
#include <boost/test/unit_test.hpp>

#include "bloomery/detail/interop/foreign_filter.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace bloomery::test {

inline std::string to_hex(const std::string& bytes) { return boost::algorithm::hex_lower(bytes); }

/// Returns the bytes that hexadecimal `digits` spell. Spaces are ignored.
inline std::string from_hex(std::string digits) {
  std::erase(digits, ' ');
  return boost::algorithm::unhex(digits);
}

/// Returns the bytes that `save` writes.
template <detail::interop::interop_filter Filter>
std::string saved(const Filter& filter) {
  std::ostringstream out;
  save(filter, out);
  return out.str();
}

/// Checks that loading `bytes` throws a `format_error` that mentions `reason`, both from a stream,
/// whose size is unknown, and from a span.
template <detail::interop::interop_filter Filter>
void check_refused(const std::string& bytes, std::string_view reason) {
  std::istringstream in(bytes);
  check_throws<format_error>([&] { return load<Filter>(in); }, {reason});
  check_throws<format_error>([&] { return load<Filter>(bytes_of(bytes)); }, {reason});
}

/// If `missing` says why Guava or DuckDB is not available, exits with the code for a skipped test.
/// Under BLOOMERY_REQUIRE_PEERS=1, fails the test instead.
inline void skip_if_missing(const std::optional<std::string>& missing) {
  if (!missing) return;
  const char* const required = std::getenv("BLOOMERY_REQUIRE_PEERS");
  if (required != nullptr && std::string_view(required) == "1") BOOST_FAIL(*missing);
  std::cout << "Skipped: " << *missing << std::endl;
  constexpr int skipped_exit_code = 77;
  std::_Exit(skipped_exit_code);
}

}  // namespace bloomery::test

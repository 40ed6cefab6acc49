// `std::format` of filters and their stats. GCC 12 has no <format>, so the `musl` stage of .ci/run
// builds this file with a newer standard library.
#if __has_include(<format>)

#include <format>

#include <boost/test/unit_test.hpp>

#include "bloomery/format.hpp"
#include "bloomery/scalable_filter.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_CASE(std_format_gives_the_line_of_the_stats_and_pads_it) {
  const scalable_filter<int> filter({1, 2, 3}, 0.01);
  const std::string line = to_string(filter.stats());
  BOOST_CHECK_EQUAL(std::format("{} and {}", filter, filter.stats()), line + " and " + line);
  BOOST_CHECK_EQUAL(std::format("{:.>200}", filter), std::string(200 - line.size(), '.') + line);
}

}  // namespace bloomery::test

#endif

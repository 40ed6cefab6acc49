// The word-wide arithmetic of 4-bit counters, for every pair of values and with random neighbours.
#include "bloomery/policy/cell.hpp"

#include <algorithm>

#include <boost/test/unit_test.hpp>

#include "support/keys.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_CASE(each_counter_in_a_word_changes_independently) {
  using cell::counter;
  for (std::uint64_t round = 0; round < 2000; ++round) {  // Each pair comes up about 125 times.
    const word a = random_key(2 * round);
    const word b = random_key(2 * round + 1);
    for (unsigned shift = 0; shift < word_bits; shift += counter::bits) {
      const auto counter_in = [shift](word cells) { return (cells >> shift) & 15; };
      const auto a_with = [&](word value) { return (a & ~(word{15} << shift)) | (value << shift); };
      const word x = counter_in(a);
      BOOST_REQUIRE_EQUAL(counter_in(counter::merge(a, b)), std::min<word>(x + counter_in(b), 15));
      BOOST_REQUIRE_EQUAL(counter_in(counter::intersect(a, b)), std::min(x, counter_in(b)));
      BOOST_REQUIRE_EQUAL(counter_in(counter::occupied(a)), x != 0 ? 1U : 0U);
      BOOST_REQUIRE_EQUAL(counter_in(counter::saturated(a)), x == 15 ? 1U : 0U);
      BOOST_REQUIRE_EQUAL(counter::raise(a, shift), a_with(x == 15 ? x : x + 1));
      BOOST_REQUIRE_EQUAL(counter::lower(a, shift), a_with(x == 15 || x == 0 ? x : x - 1));
    }
  }
}

}  // namespace bloomery::test

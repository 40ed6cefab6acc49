// Tests `guava_filter` against streams that Guava 31.1 wrote. It needs no Java.
#include "bloomery/interop/guava.hpp"

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

constexpr guava_strategy old_strategy = guava_strategy::murmur128_mitz_32;
// The streams of a filter for 10 keys at 1% that holds "hello", in each strategy.
const std::string hello = "01 07 00000002 0010000009000004 8000004000002000";
const std::string old_hello = "00 07 00000002 0030000001800002 0000001000004000";

static_assert(detail::interop::guava_key<std::vector<std::byte>> &&
              detail::interop::guava_key<std::uint32_t>);
static_assert(!detail::interop::guava_key<short> && !detail::interop::guava_key<double> &&
              !detail::interop::guava_key<std::pair<int, int>>);

/// Checks that a filter of only `key` saves as the hex stream `expected`, and loads from it.
template <detail::interop::guava_key Key, class Argument>
void check_stream(const Argument& key, const std::string& expected) {
  guava_filter<Key> filter(10, 0.01);
  filter.insert(key);
  BOOST_TEST(to_hex(saved(filter)) == to_hex(from_hex(expected)));
  BOOST_CHECK(load<guava_filter<Key>>(bytes_of(from_hex(expected))).may_contain(key));
}

BOOST_AUTO_TEST_SUITE(guava)

BOOST_AUTO_TEST_CASE(each_funnel_gives_guavas_stream) {
  check_stream<std::string>("hello", hello);
  check_stream<std::string>(std::string_view("hello"), hello);
  check_stream<std::vector<std::byte>>(bytes_of("hello"), hello);
  check_stream<std::string>("", "01 07 00000002 0000000000000001 0000000000000000");
  check_stream<std::u16string>(u"hello", "01 07 00000002 0000000080808080 0000000008080800");
  // The filter's key type decides the width, not the argument's.
  check_stream<std::int64_t>(-2, "01 07 00000002 0004000004000004 0400040400000400");
  check_stream<std::int32_t>(-2LL, "01 07 00000002 0400000020000001 0010000800800040");
}

BOOST_AUTO_TEST_CASE(an_integer_hashes_as_its_bytes) {
  const auto check = [](std::integral auto key) {
    const std::string_view bytes(reinterpret_cast<const char*>(&key), sizeof key);
    const detail::interop::guava_hasher hash;
    BOOST_REQUIRE(hash(key, seed{}) == hash(bytes, seed{}));
  };
  for (const std::uint64_t key : random_keys(1000)) {
    check(key);
    check(static_cast<std::int64_t>(key));
    check(static_cast<std::int32_t>(key));
    check(static_cast<std::uint32_t>(key));
  }
}

BOOST_AUTO_TEST_CASE(the_old_strategy_is_read_built_and_kept) {
  auto loaded = load<guava_filter<std::string>>(bytes_of(from_hex(old_hello)));
  BOOST_CHECK(loaded.strategy() == old_strategy);
  BOOST_CHECK(loaded.may_contain("hello"));

  const guava_filter<std::string> moved_to = std::move(loaded);
  loaded.insert("hello");  // NOLINT(bugprone-use-after-move): it starts again, empty.
  BOOST_CHECK(loaded == moved_to);
  BOOST_CHECK(saved(loaded) == from_hex(old_hello));
}

BOOST_AUTO_TEST_CASE(strategies_do_not_mix) {
  guava_filter<int> current(10, 0.01);
  const guava_filter<int> old(current.shape(), old_strategy);
  BOOST_CHECK(current != old);
  check_throws<std::invalid_argument>([&] { current.merge(old); }, {"MITZ_64 and", "MITZ_32"});
  check_throws<std::invalid_argument>([&] { current.intersect(old); }, {"strategy"});
  check_throws<std::invalid_argument>(
      [&] { return guava_filter<int>(old.shape(), guava_strategy{2}); }, {"strategy", "2"});
}

BOOST_AUTO_TEST_CASE(sizing_is_guavas) {
  const auto check = [](std::uint64_t capacity, double rate, std::uint64_t words, unsigned probes) {
    const geometry shape = guava_filter<int>::plan(capacity, rate);
    BOOST_TEST(shape.cells == words * word_bits);
    BOOST_TEST(shape.probes == probes);
  };
  check(1000, 0.03, 115, 5);
  check(1'000'000, 0.01, 149'767, 7);
  check(3, 0.01, 1, 6);
  check_throws<std::invalid_argument>([] { return guava_filter<int>(1, 0.7); }, {"0 bits"});
  check_throws<std::invalid_argument>([] { return guava_filter<int>(1, 1e-77); }, {"256 probes"});
  check_throws<std::length_error>([] { return guava_filter<int>(20'000'000'000, 0.01); },
                                  {"16 GiB"});
}

BOOST_AUTO_TEST_CASE(cells_are_exact_remainders_at_every_size) {
  constexpr std::uint64_t max_hash = (std::uint64_t{1} << 63) - 1;
  std::vector<std::uint64_t> word_counts = {(1U << 31) - 1};
  for (unsigned bits = 0; bits < 31; ++bits) {
    const std::uint64_t power = std::uint64_t{1} << bits;
    word_counts.insert(word_counts.end(), {power, power + 1, power + random_key(bits) % power});
  }
  std::size_t mismatches = 0;
  for (const std::uint64_t words : word_counts) {
    const std::uint64_t cells = words * word_bits;
    const detail::interop::guava_layout layout(geometry{.cells = cells, .probes = 1});
    std::vector<std::uint64_t> values = random_keys(1000);
    const std::uint64_t last_multiple = max_hash - max_hash % cells;
    values.insert(values.end(), {0, cells - 1, cells, last_multiple - 1, last_multiple, max_hash});
    for (const std::uint64_t value : values) {
      if (layout.cell_of({.low = value, .high = 0}, 0) != (value & max_hash) % cells) ++mismatches;
    }
  }
  BOOST_TEST(mismatches == 0U);
}

BOOST_AUTO_TEST_CASE(bad_headers_are_refused) {
  const auto check = [](const std::string& header, std::string_view reason) {
    check_refused<guava_filter<int>>(from_hex(header), reason);
  };
  check("02 07 00000001 0000000000000000", "strategy is 2");
  check("ff 07 00000001 0000000000000000", "strategy is 255");
  check("01 00 00000001 0000000000000000", "0 probes");
  check("01 07 00000000", "0 words");
  check("01 07 ffffffff", "-1 words");
  check("01 07 7fffffff", "cut short");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

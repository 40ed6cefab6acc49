// A program and its plugin as a company builds them: perhaps by another compiler than the library,
// with hidden symbols, -masm=intel and -ffast-math.
#define BOOST_TEST_MODULE company
#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <numeric>
#include <sstream>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "company_plugin.hpp"
#ifdef WITH_INTEROP
#include <bloomery/interop/parquet.hpp>
#endif

using namespace bloomery;

namespace {

/// From bits that the compiler cannot see.
template <class Number, class Bits>
Number number_of(Bits bits) {
  const volatile Bits hidden = bits;
  return std::bit_cast<Number>(Bits{hidden});
}

template <class Filter>
void check_holds(const Filter& filter, const std::vector<std::uint64_t>& keys) {
  const auto again = load<Filter>(saved_bytes(filter));
  BOOST_CHECK(again.may_contain_many(keys).all());
  BOOST_CHECK(std::ranges::all_of(keys, [&](std::uint64_t key) { return again.may_contain(key); }));
  BOOST_CHECK(std::ranges::count_if(keys, [&](std::uint64_t key) {
                return again.may_contain(~key);
              }) < std::ssize(keys) / 50);
}

}  // namespace

BOOST_AUTO_TEST_CASE(no_kernel_loses_a_key) {
  std::vector<std::uint64_t> keys(20'000);
  std::iota(keys.begin(), keys.end(), 0);
  const auto check = [&](auto filter) {
    filter.insert_many(std::span(keys).first(keys.size() / 2));
    for (const std::uint64_t key : std::span(keys).last(keys.size() / 2)) filter.insert(key);
    check_holds(filter, keys);
  };
  for (const std::string_view kernel : supported_kernels()) {
    BOOST_TEST_INFO_SCOPE(kernel);
    use_kernel(kernel);
    check(compact_filter<std::uint64_t>(100, 0.01));
    check(blocked_filter<std::uint64_t>(keys.size(), 0.01));
    check(counting_filter<std::uint64_t>(keys.size(), 0.01));
    check(concurrent_scalable_filter<std::uint64_t>(100, 0.01));
    check_holds(static_filter<std::uint64_t>(keys, 0.01), keys);
  }
}

BOOST_AUTO_TEST_CASE(nan_and_subnormal_keys_have_the_digests_that_they_have_everywhere) {
  const standard_filter<double> wide;
  const standard_filter<float> narrow;
  const auto is = [](digest found, std::uint64_t bits) { return found == mix(bits, {}); };
  BOOST_CHECK(is(wide.digest_of(number_of<double>(0xfff8000000000123)), 0x7ff8000000000000));
  BOOST_CHECK(is(narrow.digest_of(number_of<float>(0x7fc00001U)), 0x7ff8000000000000));
  BOOST_CHECK(is(wide.digest_of(number_of<double>(0x8000000000000000)), 0));
  BOOST_CHECK(is(wide.digest_of(number_of<double>(std::uint64_t{5})), 5));
  constexpr std::uint64_t least_float = 0x36a0000000000000;  // As a double.
  BOOST_CHECK(is(narrow.digest_of(number_of<float>(1U)), least_float));
  BOOST_CHECK(is(narrow.digest_of(number_of<double>(least_float)), least_float));
  BOOST_CHECK(is(wide.digest_of(number_of<float>(1U)), least_float));

  standard_filter<float> filter(100, 1e-6);
  filter.insert_many(std::vector{number_of<float>(1U), number_of<float>(0xffc00000U)});
  BOOST_CHECK(filter.may_contain(mix(least_float, {})));
  BOOST_CHECK(filter.may_contain(mix(0x7ff8000000000000, {})));
  BOOST_CHECK_THROW(standard_filter<int>(100, number_of<double>(0x7ff8000000000000)),
                    std::invalid_argument);
}

#ifdef WITH_INTEROP
BOOST_AUTO_TEST_CASE(a_parquet_filter_finds_either_zero_and_any_nan) {
  parquet_filter<double> filter(100, 1e-6);
  filter.insert_many({number_of<double>(std::uint64_t{0}), number_of<double>(0x7ff8000000000000)});
  BOOST_CHECK(filter.may_contain(number_of<double>(0x8000000000000000)));
  BOOST_CHECK(filter.may_contain(number_of<double>(0xfff8000000000000)));
  BOOST_CHECK(!filter.may_contain(number_of<double>(std::uint64_t{1})));
}
#endif

BOOST_AUTO_TEST_CASE(a_program_and_its_plugin_share_an_archive) {
  const auto own = std::make_shared<plugin_filter>(100, 1e-6);
  const auto theirs = std::make_shared<plugin_filter>(100, 1e-6);
  own->insert(1);
  theirs->insert(2);
  std::stringstream stream;
  {
    boost::archive::text_oarchive out(stream);
    out << own;
    save_in_plugin(out, theirs);
    save_in_plugin(out, own);
  }
  std::array<std::shared_ptr<plugin_filter>, 3> loaded;
  boost::archive::text_iarchive in(stream);
  in >> loaded[0] >> loaded[1];
  load_in_plugin(in, loaded[2]);
  BOOST_CHECK(*loaded[0] == *own);
  BOOST_CHECK(*loaded[1] == *theirs);
  BOOST_CHECK(loaded[2] == loaded[0]);
}

BOOST_AUTO_TEST_CASE(the_library_replays_a_log_at_the_times_that_the_program_wrote) {
  struct clock {
    static std::chrono::system_clock::time_point now() {
      return std::chrono::system_clock::now() - std::chrono::hours(10);
    }
  };
  std::filesystem::remove("expiring.bloom");
  auto attached =
      attach<expiring_filter<int, clock>>("expiring.bloom", 100, 1e-6, std::chrono::hours(1));
  attached.insert(1);
  BOOST_CHECK(attached.may_contain(1));
  BOOST_CHECK(!load<any_filter<int>>("expiring.bloom").may_contain(1));
  BOOST_CHECK_THROW(static_cast<void>(load<standard_filter<int>>("expiring.bloom")), format_error);
}

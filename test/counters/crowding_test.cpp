// Tests the estimated false-positive rate for digests whose top bits are skewed, and that
// `shard_of` splits keys without skewing their digests.
#include <boost/test/unit_test.hpp>

#include "bloomery/shard_of.hpp"
#include "support/checks.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using bloom_filters =
    std::tuple<standard_filter<key>, partitioned_filter<key>, blocked_filter<key>,
               counting_filter<key, layout::blocked>, concurrent_filter<key>, scalable_filter<key>,
               scalable_counting_filter<key>, window_filter<key>>;

/// A source of digests whose bits in `mask` are random, and whose other bits are those of `fixed`.
struct crowd {
  word fixed;
  word mask;

  [[nodiscard]] std::vector<digest> digests(std::size_t count, std::uint64_t first) const {
    std::vector<digest> result;
    for (const key k : random_keys(count, first)) result.push_back({fixed | (k & mask)});
    return result;
  }
};

constexpr word all_bits = ~word{0};
constexpr std::array crowds{crowd{0, all_bits},
                            crowd{word{1} << 63, all_bits >> 1},
                            crowd{word{5} << 60, all_bits >> 4},
                            crowd{word{5} << 60, all_bits >> 4 | word{1} << 63},
                            crowd{word{255} << 56, all_bits >> 8},
                            crowd{0, all_bits >> 32}};

template <class Filter>
void check_estimates(std::size_t capacity, double rate, std::size_t keys) {
  constexpr std::size_t queries = 30'000;
  for (const crowd& source : crowds) {
    Filter filter(capacity, rate);
    filter.insert_many(source.digests(keys, 0));
    const auto observed =
        static_cast<double>(filter.may_contain_many(source.digests(queries, absent)).count());
    const double expected = filter.estimated_error_rate() * queries;
    BOOST_TEST_INFO_SCOPE(keys << " of " << capacity << " at " << rate << ", mask " << std::hex
                               << source.mask);
    constexpr double sampling_noise = 15;
    BOOST_CHECK_LE(expected, 2 * observed + sampling_noise);
    BOOST_CHECK_LE(observed, 2 * expected + sampling_noise);
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(crowding)

BOOST_AUTO_TEST_CASE_TEMPLATE(the_estimate_is_within_twice_the_truth, Filter, bloom_filters) {
  for (const double rate : {0.01, 1e-4}) {
    check_estimates<Filter>(2000, rate, 2000);
    check_estimates<Filter>(50'000, rate, 5000);
    check_estimates<Filter>(50'000, rate, 50'000);
  }
  if constexpr (fixed_size<Filter>)
    check_estimates<Filter>(700'000, 0.01, 200'000);  // Several regions.
}

BOOST_AUTO_TEST_CASE(even_digests_get_the_rate_of_the_model) {
  for (const std::size_t keys : {1U, 100U, 30'000U, 1'500'000U}) {
    blocked_filter<key> filter(1'000'000, 0.01);
    filter.insert_many(sequential_keys(keys));
    BOOST_CHECK_EQUAL(filter.estimated_error_rate(),
                      layout::blocked::error_rate(filter.shape(), filter.estimated_size()));
  }
}

using one_of_each = std::tuple<standard_filter<key>, blocked_filter<key>, compact_filter<key>>;

BOOST_AUTO_TEST_CASE_TEMPLATE(a_shard_keeps_the_rate_of_its_filter, Filter, one_of_each) {
  constexpr std::size_t parts = 16;
  constexpr std::size_t share = 20'000;
  Filter filter(share, 0.01);
  const auto shard = [&](std::uint64_t first) {
    std::vector<key> keys = sequential_keys(parts * share, first);
    std::erase_if(keys, [&](key k) { return shard_of(filter.digest_of(k), parts) != 3; });
    return keys;
  };
  BOOST_CHECK_CLOSE(static_cast<double>(shard(0).size()), share, 3.0);
  filter.insert_many(shard(0));
  BOOST_CHECK_LE(filter.may_contain_many(shard(absent)).count(),
                 most_false_positives(share, 0.011));
}

BOOST_AUTO_TEST_CASE(shards_follow_the_stated_formula) {
  BOOST_CHECK_EQUAL(shard_of(digest{0}, 1000), 664U);
  BOOST_CHECK_EQUAL(shard_of(digest{1}, 1000), 349U);
  BOOST_CHECK_EQUAL(shard_of(digest{all_bits}, 1000), 610U);
  BOOST_CHECK_EQUAL(shard_of(digest{all_bits}, 1), 0U);
  check_throws<std::invalid_argument>([] { return shard_of(digest{1}, 0); }, {"parts"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

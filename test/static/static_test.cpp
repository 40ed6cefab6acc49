// Tests the static filter: its size, its exact false-positive rate, its deterministic bytes, and
// those parts of the common filter contract that apply to a filter without inserts.
#include <cmath>
#include <limits>
#include <memory_resource>
#include <random>

#include <boost/test/unit_test.hpp>

#include "bloomery/any_filter.hpp"
#include "bloomery/detail/any/registry.hpp"
#include "bloomery/kernel.hpp"
#include "bloomery/policy/ignore_case.hpp"
#include "support/archives.hpp"
#include "support/checks.hpp"
#include "support/damage.hpp"
#include "support/heap.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using static_integers = static_filter<key>;

/// A single-pass range without a size. It has `length` keys, which repeat after `period`.
struct key_stream {
  struct iterator {
    using value_type = key;
    using difference_type = std::ptrdiff_t;

    key operator*() const { return random_key(stream->read % stream->period); }
    iterator& operator++() {
      ++stream->read;
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const {
      return stream->read == stream->length;
    }

    key_stream* stream;
  };

  iterator begin() { return {this}; }
  static std::default_sentinel_t end() { return {}; }

  std::uint64_t length;
  std::uint64_t period;
  std::uint64_t read = 0;
};

double bits_per_key(const static_integers& filter) {
  return 8 * static_cast<double>(filter.size_bytes()) / static_cast<double>(filter.size());
}

/// Checks that the measured false-positive rate is within four standard deviations of the filter's
/// exact rate, on either side.
template <class Keys>
void check_exact_rate(const static_integers& filter, const Keys& absent_keys) {
  const double mean = static_cast<double>(absent_keys.size()) * filter.estimated_error_rate();
  const auto matches = static_cast<double>(filter.may_contain_many(absent_keys).count());
  BOOST_CHECK_LE(std::abs(matches - mean), 4 * std::sqrt(mean) + 1);
  BOOST_CHECK_LE(filter.estimated_error_rate(), filter.error_rate());
}

template <class Filter>
concept can_change = requires(Filter filter) {
  filter.insert_many({1});
}
|| requires(Filter filter) { filter.insert(1); }
|| requires(Filter filter) { filter.clear(); };

static_assert(can_change<standard_filter<key>>);
static_assert(!can_change<static_integers>);
static_assert(!erases<static_integers>);
static_assert(!merges<static_integers>);
static_assert(!std::constructible_from<static_integers, std::uint64_t, double>);
static_assert(!std::constructible_from<static_filter<std::string>, std::string, double>);

}  // namespace

BOOST_AUTO_TEST_SUITE(static_kind)

BOOST_AUTO_TEST_CASE(small_sets_have_no_false_negatives) {
  for (std::size_t count = 0; count < 2500; count += 1 + count / 100) {
    const std::vector<key> keys = random_keys(count, count * 10'000);
    const static_integers filter(keys, 0.01);
    BOOST_REQUIRE(holds_all(filter, keys));
    BOOST_REQUIRE_EQUAL(filter.size(), count);
  }
}

BOOST_AUTO_TEST_CASE(the_bits_per_key_are_as_documented) {
  for (std::uint64_t first = 0; first < 200'000; first += 1000) {
    BOOST_REQUIRE_LE(bits_per_key(static_integers(random_keys(1000, first), 0.01)), 9);
  }
  const std::vector<key> keys = sequential_keys(1'000'000);
  const static_integers filter(keys, 0.01);
  BOOST_CHECK_LE(bits_per_key(filter), 7.6);
  BOOST_CHECK(holds_all(filter, keys));
  check_exact_rate(filter, sequential_keys(1'000'000, keys.size()));
  const detail::filter_request request{"static", keys.size(), 0.01};
  BOOST_CHECK_CLOSE(static_cast<double>(detail::kind_of(request).plan(request).size_bytes),
                    static_cast<double>(filter.size_bytes()), 0.3);
}

BOOST_AUTO_TEST_CASE(every_rate_holds_down_to_the_digests_floor) {
  const std::vector<key> absent_keys = random_keys(200'000, absent);
  for (const std::size_t count : {1U, 36U, 5000U}) {
    const std::vector<key> keys = random_keys(count);
    const double floor = std::ldexp(static_cast<double>(count), -63);
    for (const double rate : {0.99, 0.5, 0.1, 0.01, 0.004, 0.002, 1e-4, 1e-6, 1e-12, floor}) {
      BOOST_TEST_CONTEXT(count << " keys at " << rate) {
        const static_integers filter(keys, rate);
        BOOST_CHECK(holds_all(filter, keys));
        check_exact_rate(filter, absent_keys);
        BOOST_CHECK_GE(filter.estimated_error_rate(), rate / 2);
      }
    }
    check_throws<std::invalid_argument>([&] { return static_integers(keys, floor * 0.99); },
                                        {"out of reach"});
  }
}

// A rate of 1e-14 is too low to measure. So this flips each bit of one slot in turn, and checks
// that lookups depend on that bit.
BOOST_AUTO_TEST_CASE(each_bit_of_a_wide_slot_is_checked) {
  const std::vector<key> keys = random_keys(5000);
  const static_integers filter(keys, 1e-14);
  const unsigned slot_bits = detail::core_access::of(filter).slot_bits();
  BOOST_REQUIRE_EQUAL(slot_bits, 47U);
  for (unsigned bit = 0; bit < slot_bits; ++bit) {
    std::vector<word> words(filter.slice_words()[0].begin(), filter.slice_words()[0].end());
    std::as_writable_bytes(std::span(words))[4 + 4 * (20 * slot_bits + bit)] ^= std::byte{1};
    const auto damaged = static_integers::view_type::restore(
        filter.describe(), [&](std::size_t) { return storage::view(words, nullptr); });
    BOOST_CHECK(!holds_all(damaged, keys));
  }
}

BOOST_AUTO_TEST_CASE(one_set_gives_the_same_bytes_in_any_order_and_with_any_repeats) {
  const std::vector<key> keys = random_keys(20'000);
  const static_integers filter(keys, 0.01, seed{5});
  std::vector<key> repeated = keys;
  repeated.insert(repeated.end(), keys.begin(), keys.begin() + 7000);
  repeated.insert(repeated.end(), 5000, keys[0]);
  std::shuffle(repeated.begin(), repeated.end(), std::mt19937(1));
  std::vector<digest> digests;
  digests.reserve(repeated.size());
  for (const key k : repeated) digests.push_back(filter.digest_of(k));
  BOOST_CHECK(saved(static_integers(repeated, 0.01, seed{5})) == saved(filter));
  BOOST_CHECK(saved(static_integers(digests, 0.01, seed{5})) == saved(filter));
  BOOST_CHECK(saved(static_integers(key_stream{90'000, 20'000}, 0.01, seed{5})) == saved(filter));
  BOOST_CHECK_EQUAL(filter.estimated_size(), 20'000);
  BOOST_CHECK(static_integers(keys, 0.01, seed{6}) != filter);
  BOOST_CHECK(static_integers({1, 2, 2}, 0.01) == static_integers({2, 1}, 0.01));
}

BOOST_AUTO_TEST_CASE(every_kernel_builds_the_same_bytes_and_gives_the_same_answers) {
  const std::string_view original_kernel = kernel_name();
  const std::vector<key> queries = random_keys(20'000, 130'000);
  for (const double rate : {0.3, 0.01, 0.004, 1e-5}) {
    const std::vector<key> keys = random_keys(140'000);  // More than one segment of the solver.
    const static_integers reference(keys, rate);
    const boost::dynamic_bitset<> expected = reference.may_contain_many(queries);
    for (const std::string_view name : supported_kernels()) {
      use_kernel(name);
      const static_integers filter(keys, rate);
      BOOST_CHECK(filter == reference);
      BOOST_CHECK(holds_all(filter, keys));
      BOOST_CHECK(reference.may_contain_many(queries) == expected);
      boost::dynamic_bitset<> singly;
      for (const key k : queries) {
        filter.prefetch(k);
        singly.push_back(filter.may_contain(k));
      }
      BOOST_CHECK(singly == expected);
    }
    use_kernel(original_kernel);
  }
}

BOOST_AUTO_TEST_CASE(evenly_spaced_integers_cost_no_more) {
  for (const key step : {key{3}, key{1} << 17, key{1} << 32, key{1} << 46, key{1'000'000'007}}) {
    std::vector<key> keys = sequential_keys(100'000);
    for (key& k : keys) k *= step;
    const std::vector<key> absent_keys(keys.begin() + 40'000, keys.end());
    keys.resize(40'000);
    const static_integers filter(keys, 0.01);
    BOOST_CHECK(holds_all(filter, keys));
    BOOST_CHECK_LE(bits_per_key(filter), 7.7);
    check_exact_rate(filter, absent_keys);
  }
}

BOOST_AUTO_TEST_CASE(poorly_mixed_digests_cost_only_space) {
  const auto check = [](auto digest_of) {
    for (const std::uint64_t count : {1U, 40U, 20'000U}) {
      std::vector<digest> digests;
      std::vector<digest> absent_keys;
      for (std::uint64_t i = 0; i < count; ++i) digests.push_back(digest_of(i));
      for (std::uint64_t i = 0; i < 50'000; ++i) absent_keys.push_back(digest_of(count + i));
      const static_integers filter(digests, 0.01);
      BOOST_CHECK(holds_all(filter, digests));
      BOOST_CHECK_LE(filter.size_bytes(), 400 + 2 * count);
      BOOST_CHECK_LE(filter.may_contain_many(absent_keys).count(),
                     most_false_positives(absent_keys.size(), 0.01));
    }
  };
  check([](std::uint64_t i) { return digest{i}; });
  check([](std::uint64_t i) { return digest{i << 40}; });
  check([](std::uint64_t i) { return digest{random_key(i) >> 32}; });
  check([](std::uint64_t i) { return digest{random_key(i) >> 4}; });
}

BOOST_AUTO_TEST_CASE(digests_that_all_start_in_one_group_are_found) {
  std::vector<digest> digests;
  for (word position = 0; position < 5000; ++position)
    digests.push_back(detail::ribbons::digest_at(position));
  BOOST_CHECK(holds_all(static_integers(digests, 0.01), digests));
}

BOOST_AUTO_TEST_CASE(building_takes_at_most_20_bytes_a_key_and_little_for_repeats) {
  const auto peak_of = [](auto&& keys) {
    const heap_watch watch;
    BOOST_CHECK_GT(static_integers(keys, 0.01).size(), 0U);
    return watch.peak_bytes();
  };
  for (const std::uint64_t count : {500'000U, 560'000U, 620'000U}) {
    BOOST_CHECK_LE(peak_of(key_stream{count, count}), 20 * count);
  }
  BOOST_CHECK_LE(peak_of(random_keys(500'000)), 20U * 500'000);
  BOOST_CHECK_LE(peak_of(key_stream{1'000'000, 5000}), 500'000U);
}

BOOST_AUTO_TEST_CASE(a_bad_rate_is_named_before_any_key_is_read) {
  for (const double rate : {0.0, 1.0, -1.0, 5.0, 1e-30, std::numeric_limits<double>::quiet_NaN()}) {
    key_stream keys{10, 10};
    check_throws<std::invalid_argument>([&] { return static_integers(keys, rate); },
                                        {"error rate"});
    BOOST_CHECK_EQUAL(keys.read, 0U);
  }
}

BOOST_AUTO_TEST_CASE(string_keys_can_be_views_or_literals_with_any_hasher) {
  const static_filter<std::string> plain(std::array<std::string_view, 2>{"ab", "cd"}, 1e-9);
  BOOST_CHECK(plain.may_contain("ab"));
  BOOST_CHECK(!plain.may_contain("AB"));
  const static_filter<std::string, ignore_case_hasher> folded({"ab", "AB"}, 1e-9);
  BOOST_CHECK(folded.may_contain("Ab"));
  BOOST_CHECK_EQUAL(folded.size(), 1U);
  check_throws<format_error>([&] { return load<static_filter<std::string>>(saved_bytes(folded)); },
                             {"hasher"});
}

// NOLINTBEGIN(bugprone-use-after-move): that is what is tested.
BOOST_AUTO_TEST_CASE(copies_are_independent_and_moved_from_filters_are_empty) {
  static_assert(std::is_nothrow_move_constructible_v<static_integers>);
  static_assert(std::is_nothrow_move_assignable_v<static_integers>);
  const std::vector<key> keys = random_keys(3000);
  static_integers constructed_from(keys, 0.001, seed{2});
  static_integers copy({1}, 0.5);
  copy = constructed_from;
  static_integers assigned_from = std::move(constructed_from);
  static_integers target;
  target = std::move(assigned_from);
  BOOST_CHECK(target == copy);
  target = static_integers({1}, 0.5);
  swap(target, copy);
  BOOST_CHECK(holds_all(target, keys));
  BOOST_CHECK(target.may_contain(keys[0]));
  BOOST_CHECK_EQUAL(copy.error_rate(), 0.5);

  static_integers blank;
  static_integers built_from_no_keys(std::vector<key>(), 0.5);
  for (const static_integers* const filter :
       {&blank, &built_from_no_keys, &constructed_from, &assigned_from}) {
    BOOST_CHECK(!filter->may_contain(keys[0]));
    BOOST_CHECK(filter->may_contain_many(keys).none());
    BOOST_CHECK_EQUAL(filter->size_bytes(), 0U);
    BOOST_CHECK_EQUAL(filter->estimated_size() + filter->estimated_error_rate(), 0);
    BOOST_CHECK(load<static_integers>(saved_bytes(*filter)) == *filter);
  }
}

BOOST_AUTO_TEST_CASE(the_words_come_from_the_allocator) {
  using pooled = static_filter<key, default_hasher, std::pmr::polymorphic_allocator<word>>;
  std::vector<std::byte> buffer(100'000);
  std::pmr::monotonic_buffer_resource arena(buffer.data(), buffer.size(),
                                            std::pmr::null_memory_resource());
  const std::vector<key> keys = random_keys(3000);
  std::pmr::vector<pooled> filters(&arena);
  filters.emplace_back(keys, 0.01);
  filters.push_back(pooled(keys, 0.01));
  filters.emplace_back() = pooled(keys, 0.01);
  filters.push_back(load<pooled>(saved_bytes(filters[0]), &arena));
  for (const pooled& filter : filters) {
    const std::byte* const first = std::as_bytes(filter.slice_words()[0]).data();
    BOOST_CHECK(holds_all(filter, keys));
    BOOST_CHECK(first >= buffer.data());
    BOOST_CHECK(first < &buffer.back());
  }
  BOOST_CHECK(pooled(filters[0]).get_allocator().resource() == std::pmr::get_default_resource());
}
// NOLINTEND(bugprone-use-after-move)

BOOST_AUTO_TEST_CASE(files_views_and_archives_round_trip) {
  const std::vector<key> keys = random_keys(30'000);
  const static_integers filter(keys, 0.001, seed{3});
  const std::vector<std::byte> stored = saved_bytes(filter);
  const auto view = map<static_integers>(stored);
  BOOST_CHECK_EQUAL(stored.size(), saved_size(filter));
  BOOST_CHECK(holds_all(view, keys));
  BOOST_CHECK(static_integers(view) == filter);
  BOOST_CHECK(load<static_integers>(stored).describe() == filter.describe());
  BOOST_CHECK(saved_bytes(view) == stored);
#ifndef BLOOMERY_TEST_WITHOUT_ARCHIVES
  static_integers archived;
  text_archive::read(0, text_archive::write(0, filter), archived);
  BOOST_CHECK(saved_bytes(archived) == stored);
#endif
  check_throws<format_error>([&] { return load<standard_filter<key>>(stored); }, {"a static"});
  check_every_truncation_and_bit_flip_is_refused<static_integers>(
      saved(static_integers({1, 2}, 0.1)));
}

BOOST_AUTO_TEST_CASE(a_descriptor_that_does_not_fit_its_words_is_refused) {
  const static_integers filter(random_keys(100), 0.01);
  const auto refused = [&](auto forge, std::string_view cause) {
    descriptor stored = filter.describe();
    forge(stored);
    const auto words = [&](std::size_t) { return storage::view(filter.slice_words()[0], nullptr); };
    check_throws<format_error>([&] { return static_integers::view_type::restore(stored, words); },
                               {cause});
  };
  refused([](descriptor& forged) { forged.error_rate = 7; }, "error rate");
  refused([](descriptor& forged) { forged.capacity = 0; }, "0 keys");
  refused([](descriptor& forged) { forged.parameters[0] = std::byte{65}; }, "65 bits");
  refused([](descriptor& forged) { forged.parameters[0] = std::byte{8}; }, "layer");
  refused([](descriptor& forged) { forged.parameters[8] = std::byte{255}; }, "words");
  refused([](descriptor& forged) { forged.parameters.emplace_back(); }, "parameters");
}

BOOST_AUTO_TEST_CASE(any_filter_holds_a_static_filter_and_names_the_kind_in_each_error) {
  using erased_type = any_filter<key>;
  const std::vector<key> keys = random_keys(6000);
  const static_integers filter(random_keys(3000), 0.01, seed{3});
  const std::vector<std::byte> stored = saved_bytes(filter);
  erased_type erased;
  erased = erased_type(load<erased_type>(stored));
  const auto view = map<erased_type>(stored);
  BOOST_CHECK_EQUAL(erased.kind(), "static");
  BOOST_CHECK(erased_type(filter) == view);
  BOOST_CHECK(erased_type(erased).may_contain(keys[0]));
  BOOST_CHECK(view.may_contain_many(keys) == filter.may_contain_many(keys));
  BOOST_CHECK_EQUAL(erased.capacity(), 3000U);
  BOOST_CHECK_EQUAL(erased.estimated_error_rate(), filter.estimated_error_rate());
  const auto refused = [](auto call) { check_throws<std::invalid_argument>(call, {"a static"}); };
  refused([&] { erased.insert(1); });
  refused([&] { erased.insert_many(keys); });
  refused([&] { erased.erase(1); });
  refused([&] { erased.clear(); });
  refused([&] { erased.merge(view); });
  refused([&] { erased.intersect(view); });
  refused([&] { erased.fold(0.5); });
  refused([&] { return erased.estimated_union_size(view); });
  refused([] { return erased_type("static", 100, 0.01); });
  BOOST_CHECK(saved_bytes(erased) == stored);
}

BOOST_AUTO_TEST_CASE(a_builder_gives_the_filter_of_all_keys_so_far) {
  static_integers::builder builder(0.01, seed{3});
  BOOST_CHECK(builder.build() == static_integers({}, 0.01, seed{3}));
  for (const key each : random_keys(20'000)) builder.add(each);
  builder.add_many(random_keys(20'000, 10'000));
  const static_integers first = builder.build();
  BOOST_CHECK(first == static_integers(random_keys(30'000), 0.01, seed{3}));

  builder.add(first.digest_of(random_key(30'000)));
  BOOST_CHECK(builder.build() == static_integers(random_keys(30'001), 0.01, seed{3}));
  builder.clear();
  builder.add_many({1, 2});
  BOOST_CHECK(builder.build() == static_integers({1, 2}, 0.01, seed{3}));
  check_throws<std::invalid_argument>([] { return static_integers::builder(2); }, {"error rate"});
}

BOOST_AUTO_TEST_CASE(the_stats_are_exact) {
  const static_integers filter(random_keys(1000), 0.01);
  const filter_stats now = filter.stats();
  BOOST_CHECK_EQUAL(now, (filter_stats{"static", 1000, 1000, 0.01, filter.estimated_error_rate(),
                                       now.size_bytes}));
  BOOST_CHECK_LT(now.size_bytes - sizeof filter - filter.size_bytes(), sizeof(word));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

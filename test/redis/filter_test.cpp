// Shared filters against their local twins, and the life of a name: create, open, push and drop.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "bloomery/file.hpp"
#include "common.hpp"

namespace bloomery::test {
namespace {

struct needs_redis_server {
  needs_redis_server() {
    constexpr int skipped = 77;
    if (redis_server_installed()) return;
    std::fputs("Skipped: redis-server is not installed.\n", stderr);
    std::_Exit(skipped);
  }
};
BOOST_TEST_GLOBAL_FIXTURE(needs_redis_server);

static_assert(!detail::shareable_filter<window_filter<key>>);
static_assert(!detail::shareable_filter<scalable_counting_filter<key>>);

template <class Filter>
concept erases = requires(Filter filter) {
  filter.erase(1);
};
static_assert(erases<shared_counters> && !erases<shared_bits> && !erases<shared_chain>);

/// Runs the same operations on both, with repeats within a batch and keys that are absent.
template <class Shared>
void check_parity(Shared shared, typename Shared::local_type local, const redis::address& where) {
  std::vector<key> keys = random_keys(2500);
  for (std::size_t at = 5; at < keys.size(); at += 7) keys[at] = keys[at - 3];
  const std::vector<key> mixed = random_keys(3000, 1500);

  BOOST_CHECK(inserted(shared, keys) == inserted(local, keys));
  BOOST_CHECK(shared.may_contain_many(mixed) == local.may_contain_many(mixed));
  for (const key each : random_keys(40, 2480)) {
    BOOST_CHECK_EQUAL(shared.may_contain(each), local.may_contain(each));
    BOOST_CHECK_EQUAL(shared.insert(each), local.insert(each));
  }
  shared.insert_many(random_keys(100, 9000));
  local.insert_many(random_keys(100, 9000));
  if constexpr (erases<Shared>) {
    BOOST_CHECK(erased(shared, mixed) == erased(local, mixed));
    BOOST_CHECK_EQUAL(shared.count(keys[2]), local.count(keys[2]));
    BOOST_CHECK_EQUAL(shared.erase(keys[2]), local.erase(keys[2]));
  }
  BOOST_CHECK(pulled<Shared>(where) == local);
  BOOST_CHECK(shared.describe() == local.describe());
  BOOST_CHECK_EQUAL(shared.capacity(), local.capacity());
  BOOST_CHECK_EQUAL(shared.error_rate(), local.error_rate());
  BOOST_CHECK_EQUAL(shared.size_bytes(), local.size_bytes());
  BOOST_CHECK_CLOSE(shared.estimated_size(), local.estimated_size(), 1e-9);
  BOOST_CHECK_CLOSE(shared.estimated_error_rate(), local.estimated_error_rate(), 1e-9);

  // The other way: what is pushed answers alike, and goes on alike.
  local.insert_many(random_keys(500, 20'000));
  redis::push(local, where);
  BOOST_CHECK(inserted(shared, mixed) == inserted(local, mixed));
  BOOST_CHECK(pulled<Shared>(where) == local);

  shared.clear();
  local.clear();
  BOOST_CHECK(pulled<Shared>(where) == local);
  BOOST_CHECK(redis::drop(where));
}

BOOST_FIXTURE_TEST_CASE(an_any_filter_is_pushed_and_pulled_if_its_kind_can_be, with_server) {
  for (const std::string_view kind : kind_names()) {
    any_filter<key> local(kind, 1000, 0.01);
    local.insert_many(random_keys(3000));
    if (detail::kind_of(local.describe()).can.live_in_redis) {
      redis::push(local, where);
      BOOST_CHECK(redis::pull<any_filter<key>>(where) == local);
      check_throws<format_error>([&] { return redis::pull<any_filter<std::string>>(where); },
                                 {"keys"});
    } else {
      check_throws<std::invalid_argument>([&] { redis::push(local, where); },
                                          {kind, "expiring kinds can"});
    }
  }
}

/// Puts each probe in another shard of `many_shards`.
struct stray_layout : layout::classic {
  using classic::classic;

  template <std::predicate<std::uint64_t> Visit>
  bool probe(digest /*hashed*/, Visit visit) const {
    for (std::uint64_t at = 0; at < probes; ++at) visit(at * many_shards.cells / probes);
    return true;
  }
};

using fixed_kinds =
    std::tuple<redis::standard_filter<key>, redis::partitioned_filter<key>, shared_bits,
               shared_counters, redis::counting_filter<key, layout::blocked>>;

BOOST_FIXTURE_TEST_SUITE(filters, with_server)

BOOST_AUTO_TEST_CASE(a_fixed_size_filter_is_pulled_as_a_scalable_one_and_then_grows_in_redis) {
  blocked_filter<key> fixed(500, 0.01);
  fixed.insert_many(random_keys(400, 50'000));
  redis::push(fixed, where);
  const auto local = redis::pull<scalable_filter<key>>(where);
  BOOST_CHECK(local == scalable_filter<key>(fixed));
  check_throws<format_error>(
      [&] { return redis::pull<scalable_filter<key, layout::classic>>(where); },
      {"layout::blocked"});
  redis::push(local, where);
  const auto shared = shared_chain::open(where);
  BOOST_CHECK_EQUAL(shared.error_rate_bound(), 0.02);
  check_parity(shared, local, where);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(fixed_filters_match_local_ones, Shared, fixed_kinds) {
  using local = typename Shared::local_type;
  check_parity(Shared::create(where, 3000, 0.01, seed{7}), local(3000, 0.01, seed{7}), where);
  // Regions that end within a byte, a last shard that is short, and several blocks to a key.
  constexpr geometry ragged{.cells = 19 * 3001, .probes = 11, .regions = 19};
  check_parity(Shared::create(where, ragged), local(ragged), where);
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "0");
}

BOOST_AUTO_TEST_CASE(a_scalable_filter_matches_a_local_one) {
  const growth_options growth{.growth_factor = 3, .tightening_ratio = 0.8};
  check_parity(shared_chain::create(where, 20, 0.01, growth, seed{3}),
               shared_chain::local_type(20, 0.01, growth, seed{3}), where);
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "0");
}

BOOST_AUTO_TEST_CASE(counters_stick_at_15_and_absent_keys_are_not_erased) {
  auto shared = shared_counters::create(where, 100, 0.01);
  shared_counters::local_type local(100, 0.01);
  const std::vector<key> repeats(20, 42);
  BOOST_CHECK(inserted(shared, repeats) == inserted(local, repeats));
  BOOST_CHECK(erased(shared, repeats) == std::vector<bool>(20, true));
  BOOST_CHECK_EQUAL(shared.count(42), 15U);
  BOOST_CHECK(!shared.erase(43));
  BOOST_CHECK(pulled<shared_counters>(where).bits() == local.bits());

  redis::push(local, where);  // Its counts past 15 stay behind.
  shared_counters::open(where).insert_many(repeats);
  auto copy = pulled<shared_counters>(where);
  copy.erase_many(std::vector<key>(39, 42));
  BOOST_CHECK(copy.may_contain(42));
}

BOOST_AUTO_TEST_CASE(a_filter_can_be_larger_than_a_redis_string) {
  const geometry huge{.cells = (std::uint64_t{1} << 32) + (1 << 26), .probes = 8};
  auto shared = shared_bits::create(where, huge);
  const std::vector<key> keys = random_keys(2000);
  shared.insert_many(keys);
  BOOST_CHECK(shared.may_contain_many(keys).all());
  BOOST_CHECK(shared.may_contain_many(random_keys(2000, absent)).none());
  BOOST_CHECK_EQUAL(shared.size_bytes(), 520U << 20);
  const std::vector<std::string> shards = server.shard_keys("f");
  BOOST_CHECK_EQUAL(shards.size(), 130U);
  BOOST_CHECK_EQUAL(server.ask({"STRLEN", shards.at(0)}), std::to_string((4 << 20) + 9));
}

BOOST_AUTO_TEST_CASE(shards_of_a_slice_fill_up_one_by_one) {
  // A slice of several shards needs millions of keys, unless it is made by hand from small regions.
  using local_type = shared_chain::local_type;
  descriptor plan = local_type(10'000, 0.01).describe();
  plan.slices[0].shape = layout::blocked::fit(many_shards);
  redis::push(local_type::restore(plan, [](auto) { return storage::owned<>(many_shards.cells); }),
              where);

  auto shared = shared_chain::open(where);
  const auto reader = shared_chain::open(where);
  const std::vector<key> keys = random_keys(12'000);
  shared.insert_many(std::span(keys).first(9900));
  const descriptor midway = shared.describe();
  BOOST_CHECK_EQUAL(midway.slices.size(), 2U);
  BOOST_CHECK_LT(midway.slices[0].load, 9900U);

  shared.insert_many(keys);
  BOOST_CHECK_EQUAL(shared.describe().slices[0].load, 10'000U);
  BOOST_CHECK_EQUAL(shared.fill()[0].shards, 20U);
  BOOST_CHECK(reader.may_contain_many(keys).all());
  BOOST_CHECK(pulled<shared_chain>(where).may_contain_many(keys).all());
}

BOOST_AUTO_TEST_CASE(the_estimated_rate_allows_for_digests_that_crowd) {
  // Filters of one shard and of several; digests with some top bits fixed, and of 32 bits.
  for (const geometry shape : {blocked_filter<key>(20'000, 0.01).shape(),
                               geometry{.cells = 40 << 13, .probes = 8, .regions = 40}}) {
    for (const unsigned fixed_bits : {0U, 1U, 4U, 32U}) {
      blocked_filter<key> local(shape);
      const auto crowded = [&](key each) {
        return digest{(local.digest_of(each).value >> fixed_bits) ^ 0xa5a5'0000'0000'0000};
      };
      for (key each = 0; each < 30'000; ++each) local.insert(crowded(each));
      double wrong = 0;
      for (key each = 30'000; each < 60'000; ++each) wrong += local.may_contain(crowded(each));
      redis::push(local, where);
      const double estimate = shared_bits::open(where).estimated_error_rate();
      BOOST_CHECK_GT(estimate, wrong / 30'000 / 2);
      BOOST_CHECK_LT(estimate, wrong / 30'000 * 2);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_merged_chain_keeps_its_keys_in_slices_that_are_not_full) {
  shared_chain::local_type merged(100, 0.01);
  shared_chain::local_type other(1000, 0.01);
  const std::vector<key> keys = random_keys(400);
  other.insert_many(std::span(keys).first(50));
  merged.merge(other);
  redis::push(merged, where);
  BOOST_CHECK(pulled<shared_chain>(where) == merged);
  auto shared = shared_chain::open(where);
  BOOST_CHECK(inserted(shared, keys) == inserted(merged, keys));
  BOOST_CHECK(pulled<shared_chain>(where) == merged);
}

BOOST_AUTO_TEST_CASE(growth_stops_at_the_memory_cap_with_every_key_kept) {
  auto shared = shared_chain::create(where, 100, 0.01, growth_options{.max_bytes = 2000});
  key next = 0;
  const auto fill_up = [&] {
    for (; next < 10'000; ++next) shared.insert(next);
  };
  check_throws<std::length_error>(fill_up, {"memory cap"});
  BOOST_CHECK_GT(shared.slice_count(), 1U);
  BOOST_CHECK(shared.may_contain_many(sequential_keys(next)).all());
  BOOST_CHECK(!shared.may_contain(next));
}

BOOST_AUTO_TEST_CASE(only_the_right_type_opens_a_filter) {
  check_fails(errc::not_found, [&] { return shared_bits::open(where); });
  check_fails(errc::not_found, [&] { return redis::read_descriptor(where); });
  BOOST_CHECK(!redis::drop(where));

  shared_bits::create(where, 100, 0.01, seed{5});
  BOOST_CHECK_EQUAL(kind_name(redis::read_descriptor(where)), "blocked");
  BOOST_CHECK_EQUAL(shared_bits::open(where).hash_seed().value, 5U);
  check_throws<format_error>([&] { return shared_chain::open(where); }, {"scalable"});
  check_throws<format_error>([&] { return pulled<shared_counters>(where); }, {"counting"});
  check_throws<format_error>([&] { return redis::blocked_filter<std::string>::open(where); },
                             {"integer", "string"});
}

BOOST_AUTO_TEST_CASE(create_opens_refuses_or_replaces) {
  const auto create = [&](std::uint64_t capacity, redis::if_taken taken, seed salt = {}) {
    return shared_bits::create(where, capacity, 0.01, salt, taken);
  };
  using enum redis::if_taken;
  check_throws<std::invalid_argument>([&] { return shared_bits::create(where, 100, 1.5); },
                                      {"error rate"});
  create(100, refuse).insert(1);
  BOOST_CHECK(create(100, open).may_contain(1));
  check_throws<std::invalid_argument>([&] { return create(200, open); }, {"capacity 100, not 200"});
  check_throws<std::invalid_argument>([&] { return create(100, open, seed{1}); }, {"seed"});
  check_throws<format_error>([&] { return shared_counters::create(where, 100, 0.01); });
  check_fails(errc::exists, [&] { return create(100, refuse); });
  check_fails(errc::exists,
              [&] { redis::push(blocked_filter<key>(9, 0.1), where, if_exists::refuse); });
  BOOST_CHECK(!create(200, replace).may_contain(1));
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "2");
}

BOOST_AUTO_TEST_CASE(what_cannot_be_sharded_is_refused) {
  check_throws<std::invalid_argument>([&] { redis::push(blocked_filter<key>(), where); },
                                      {"no cells"});
  const geometry dust{.cells = 1 << 26, .probes = 1, .regions = 1 << 25};
  check_throws<std::length_error>([&] { return shared_counters::create(where, dust); }, {"many"});
  BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "0");
}

BOOST_AUTO_TEST_CASE(a_layout_that_leaves_its_region_is_refused) {
  using stray_filter = basic_filter<key, stray_layout, cell::bit>;
  auto shared = redis::shared_filter<stray_filter>::create(where, many_shards);
  check_throws<std::invalid_argument>([&] { return shared.insert(1); }, {"one region"});
}

BOOST_AUTO_TEST_CASE(views_and_concurrent_filters_can_be_pushed) {
  concurrent_filter<key> local(1000, 0.01);
  local.insert_many(random_keys(500));
  redis::push(local, where);
  BOOST_CHECK(redis::pull<concurrent_filter<key>>(where) == local);

  const scratch_directory directory;
  local.insert_many(random_keys(500, 500));
  save(local, directory / "filter");
  redis::push(map<blocked_filter<key>>(directory / "filter"), where);
  BOOST_CHECK(pulled<shared_bits>(where) == local);
}

BOOST_AUTO_TEST_CASE(a_name_is_only_ever_data) {
  const std::string name = std::string("a b\r\nFLUSHALL\r\n%s'\"]]*") + '\0' + "\xff";
  const redis::address odd(server.url("a%20b%0D%0AFLUSHALL%0D%0A%25s'\"]]*%00%FF"), patient);
  shared_bits::create(where, 100, 0.01).insert(1);
  auto shared = shared_chain::create(odd, 1, 0.01);
  shared.insert_many({1, 2, 3});
  BOOST_CHECK(shared.may_contain_many({1, 2, 3}).all());
  BOOST_CHECK_EQUAL(server.ask({"EXISTS", "bloomery:" + name}), "1");
  BOOST_CHECK(redis::drop(odd));
  BOOST_CHECK(shared_bits::open(where).may_contain(1));
}

BOOST_AUTO_TEST_CASE(the_example_runs) {
  const scratch_directory directory;
  const std::string output = directory / "output";
  child_process example([&] {
    if (std::freopen(output.c_str(), "w", stdout) == nullptr) return;
    ::execl(BLOOMERY_REDIS_EXAMPLE, "example", server.url("seen").c_str(), nullptr);
  });
  BOOST_CHECK(example.wait());
  BOOST_CHECK_EQUAL(contents_of(output),
                    "fetch the front page\n1 of 2 links seen\n2 of 2 links seen\n1 session is "
                    "live\nfast\nsend the alert\n");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

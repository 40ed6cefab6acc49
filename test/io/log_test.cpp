// Attached filters that log their changes, as they work on every system.
#include <boost/test/unit_test.hpp>

#include "bloomery/attach.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using namespace std::chrono_literals;
using logging = compact_filter<key>;

struct with_log {
  scratch_directory scratch;
  std::filesystem::path path = scratch / "filter";

  /// The file of `count` single inserts, up to the end of its last record.
  std::string log_of(std::size_t count, bool synced) const {
    auto attached = attach<logging>(path, 100, 1e-9);
    for (const key each : random_keys(count)) attached.insert(each);
    if (synced) attached.sync();
    return contents_of(path).substr(0, image_bytes + 16 * (count + 1));
  }

  std::size_t image_bytes = saved_size(logging(100, 1e-9));
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(logs, with_log)

BOOST_AUTO_TEST_CASE(a_missing_file_is_made_and_one_that_is_there_is_kept) {
  attach<logging>(path, 100, 0.01, seed{7}).insert(1, copies{40});
  const auto again = attach<logging>(path, 5000, 0.1);
  BOOST_CHECK_EQUAL(again.count(1), 40U);
  BOOST_CHECK_EQUAL(again.size(), 40U);
  BOOST_CHECK_EQUAL(again.error_rate(), 0.01);
  BOOST_CHECK_EQUAL(again.hash_seed().value, 7U);
  check_throws<std::invalid_argument>([&] { return attach<logging>(path, 100, 2); }, {"rate"});
  BOOST_CHECK(attach<concurrent_filter<key>>(scratch / "mapped", 100, 0.01).insert(1));
  BOOST_CHECK(load<blocked_filter<key>>(scratch / "mapped").may_contain(1));
}

BOOST_AUTO_TEST_CASE(a_second_attachment_is_refused_and_copies_share_the_first) {
  std::optional first = attach<blocked_filter<key>>(path, 100, 0.01);
  check_throws<std::system_error>([&] { return attach<blocked_filter<key>>(path); },
                                  {"attached already"});
  check_throws<std::system_error>([&] { return attach<concurrent_filter<key>>(path); },
                                  {"attached already"});
  std::optional copy = *first;
  first.reset();
  copy->insert(1);
  BOOST_CHECK(image_reader(file_source(path)).logged());
  const std::string crashed = contents_of(path);
  copy.reset();
  set_contents(path, crashed);
  const auto mapped = attach<concurrent_filter<key>>(path);
  BOOST_CHECK(mapped.may_contain(1));
  check_throws<std::system_error>([&] { return attach<blocked_filter<key>>(path); },
                                  {"attached already"});
}

BOOST_AUTO_TEST_CASE(a_file_that_is_refused_or_only_asked_stays_as_it_is) {
  const std::string sound = saved(filled<logging>(100));
  for (const std::string& contents : {sound.substr(1), saved(filled<window_filter<key>>(9))}) {
    set_contents(path, contents);
    check_throws<format_error>([&] { return attach<logging>(path); });
    BOOST_CHECK(contents_of(path) == contents);
  }
  set_contents(path, sound);
  BOOST_CHECK(attach<logging>(path).may_contain(random_key(1)));
  BOOST_CHECK(contents_of(path) == sound);
}

BOOST_AUTO_TEST_CASE(the_file_stays_within_twice_the_filter_as_it_grows_churns_and_shrinks) {
  auto attached = attach<logging>(path, 100, 0.01);
  double most = 0;
  const auto look = [&] {
    const auto bytes = static_cast<double>(std::filesystem::file_size(path)) - 65'536;
    most = std::max(most, bytes / static_cast<double>(saved_size(attached)));
  };
  for (std::size_t round = 0; round < 150; ++round) {
    if (round < 100) attached.insert_many(random_keys(1000, round * 1000));
    if (round >= 50) attached.erase_many(random_keys(1000, (round - 50) * 1000));
    look();
  }
  BOOST_CHECK_LT(most, 2.01);
  BOOST_CHECK_EQUAL(load<logging>(path).size(), 0U);
}

BOOST_AUTO_TEST_CASE(a_torn_end_is_dropped_unless_it_was_synced) {
  const std::string whole = log_of(20, false);
  for (std::size_t size = image_bytes; size <= whole.size(); ++size) {
    const std::size_t records = std::max<std::size_t>((size - image_bytes) / 16, 1) - 1;
    BOOST_CHECK_EQUAL(load<logging>(bytes_of(whole).first(size)).size(), records);
  }
  set_contents(path, whole.substr(0, whole.size() - 3));
  attach<logging>(path).insert(absent);
  BOOST_CHECK_EQUAL(load<logging>(path).size(), 20U);

  std::filesystem::remove(path);
  const std::string synced = log_of(20, true);
  check_throws<format_error>(
      [&] { return load<logging>(bytes_of(synced).first(synced.size() - 1)); }, {"record 20"});
}

BOOST_AUTO_TEST_CASE(any_flipped_bit_of_a_log_is_an_error) {
  const std::string whole = log_of(12, false) + std::string(4096, '\0');
  for (std::size_t bit = 8 * image_bytes; bit < 8 * (whole.size() - 4096); ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    check_throws<format_error>([&] { return load<logging>(bytes_of(damaged)); }, {"log"});
  }
}

BOOST_AUTO_TEST_CASE(a_power_cut_keeps_all_that_was_synced_and_a_run_of_what_followed) {
  auto attached = attach<logging>(path, 2000, 1e-9);
  attached.insert_many(random_keys(300));
  attached.sync();
  std::vector<std::string> versions{contents_of(path)};
  for (std::size_t done = 300; done < 1000; done += 7) {
    attached.insert_many(random_keys(7, done));
    versions.push_back(contents_of(path));
  }
  for (std::uint64_t cut = 0, choice = 0; cut < 100; ++cut) {
    std::string disk = versions.front();  // Each sector gets there at a time of its own.
    for (std::size_t at = 0; at < disk.size(); at += 512) {
      const std::size_t late = random_key(choice++) % (8 * versions.size());
      disk.replace(at, 512, versions[std::min(late, versions.size() - 1)], at, 512);
    }
    const auto found = load<logging>(bytes_of(disk));
    BOOST_REQUIRE_GE(found.size(), 300U);
    BOOST_REQUIRE(holds_all(found, random_keys(found.size())));
  }
}

BOOST_AUTO_TEST_CASE(replay_gives_an_expiring_filter_its_times) {
  using timed = expiring_filter<key, manual_clock>;
  manual_clock::time = manual_clock::start;
  timed expected(100, 1e-6, 4h);
  auto attached = attach<timed>(path, 100, 1e-6, 4h);
  for (key hour = 0; hour < 200; ++hour) {
    expected.insert(hour);
    attached.insert(hour);
    manual_clock::time += 1h;
    BOOST_REQUIRE(load<timed>(path) == expected);
  }
  BOOST_CHECK(load<timed>(path).may_contain(196));
  BOOST_CHECK(!load<timed>(path).may_contain(194));
  // Each generation costs a replay its memory, so the log never holds many.
  BOOST_CHECK_LT(contents_of(path).find_last_not_of('\0'), 2 * saved_size(expected) + 65 * 24);
  manual_clock::time = manual_clock::start;
}

BOOST_AUTO_TEST_CASE(replay_gives_a_window_its_turns) {
  window_filter<key> expected(100, 1e-6);
  auto attached = attach<window_filter<key>>(path, 100, 1e-6);
  for (std::size_t round = 0; round < 9; ++round) {
    expected.insert_many(random_keys(40, round * 40));
    attached.insert_many(random_keys(40, round * 40));
    expected.advance();
    attached.advance();
  }
  BOOST_CHECK(load<window_filter<key>>(path) == expected);
}

BOOST_AUTO_TEST_CASE(changes_of_the_whole_filter_reach_the_file_or_change_nothing) {
  logging expected(100, 0.01);
  auto attached = attach<logging>(path, 100, 0.01);
  const auto change = [other = filled<logging>(500)](auto& filter) {
    filter.insert(absent);
    filter.merge(other, max_error_rate{0.05});
    filter.reserve(5000);
    filter.insert(1, copies{3});
  };
  change(expected);
  change(attached);
  BOOST_CHECK(load<logging>(path) == expected);
  check_throws<std::invalid_argument>([&] { attached.merge(filled<logging>(9, 0.01, seed{1})); },
                                      {"seed"});
  BOOST_CHECK(attached == expected);
  BOOST_CHECK(load<logging>(path) == expected);

  auto fixed = attach<blocked_filter<key>>(scratch / "fixed", 100'000, 0.01);
  fixed.insert(1);
  auto other = attach<blocked_filter<key>>(scratch / "other", 100'000, 0.01);
  other |= fixed;
  BOOST_CHECK(other.may_contain(1));
  BOOST_CHECK_GT(fixed.fold(0.01), 1U);
  BOOST_CHECK(fixed == load<blocked_filter<key>>(scratch / "fixed"));
}

BOOST_AUTO_TEST_CASE(a_batch_that_meets_the_memory_cap_leaves_the_file_as_the_filter_is) {
  auto attached = attach<logging>(path, 100, 0.01, growth_options{.max_bytes = 4000});
  check_throws<std::length_error>([&] { attached.insert_many(random_keys(9000)); }, {"cap"});
  BOOST_CHECK_GT(attached.size(), 1024U);
  BOOST_CHECK(attached == load<logging>(path));
}

BOOST_AUTO_TEST_CASE(a_log_opens_whole_as_a_twin_that_needs_more_memory_than_the_cap) {
  auto attached = attach<logging>(path, 5000, 0.01, growth_options{.max_bytes = 20'000});
  attached.insert_many(random_keys(5000));
  const auto twin = load<concurrent_compact_filter<key>>(path);
  BOOST_CHECK_GT(twin.size_bytes(), 20'000U);
  BOOST_CHECK(holds_all(twin, random_keys(5000)));
  check_throws<std::length_error>([&] { attached.insert_many(random_keys(20'000)); }, {"cap"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// The write-ahead log of attached filters: its size, torn writes, damage, backups and replay. These
// run on every system.
#include <boost/test/unit_test.hpp>

#include "bloomery/attach.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using namespace std::chrono_literals;
using logging_filter = compact_filter<key>;

struct log_fixture {
  scratch_directory scratch;
  std::filesystem::path path = scratch / "filter";

  /// Returns the attached file after `count` single inserts, cut at the end of the last log record.
  std::string file_with_log(std::size_t count, bool synced) const {
    auto attached = attach<logging_filter>(path, 100, 1e-9);
    for (const key inserted : random_keys(count)) attached.insert(inserted);
    if (synced) attached.sync();
    return contents_of(path).substr(0, first_record_offset + record_bytes * count);
  }

  std::size_t image_bytes = saved_size(logging_filter(100, 1e-9));
  std::size_t first_record_offset = image_bytes + 24;
  static constexpr std::size_t record_bytes = 16;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(logs, log_fixture)

BOOST_AUTO_TEST_CASE(a_missing_file_is_created_and_an_existing_file_is_kept) {
  attach<logging_filter>(path, 100, 0.01, seed{7}).insert(1, copies{40});
  const auto reopened = attach<logging_filter>(path, 5000, 0.1);
  BOOST_CHECK_EQUAL(reopened.count(1), 40U);
  BOOST_CHECK_EQUAL(reopened.size(), 40U);
  BOOST_CHECK_EQUAL(reopened.error_rate(), 0.01);
  BOOST_CHECK_EQUAL(reopened.hash_seed().value, 7U);
  check_throws<std::invalid_argument>([&] { return attach<logging_filter>(path, 100, 2); },
                                      {"rate"});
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

BOOST_AUTO_TEST_CASE(a_file_that_is_refused_or_only_queried_stays_unchanged) {
  const std::string intact = saved(filled<logging_filter>(100));
  for (const std::string& contents : {intact.substr(1), saved(filled<window_filter<key>>(9))}) {
    set_contents(path, contents);
    check_throws<format_error>([&] { return attach<logging_filter>(path); });
    BOOST_CHECK(contents_of(path) == contents);
  }
  set_contents(path, intact);
  BOOST_CHECK(attach<logging_filter>(path).may_contain(random_key(1)));
  BOOST_CHECK(contents_of(path) == intact);
}

BOOST_AUTO_TEST_CASE(the_file_stays_within_twice_the_filter_as_it_grows_churns_and_shrinks) {
  auto attached = attach<logging_filter>(path, 100, 0.01);
  double max_ratio = 0;
  const auto measure = [&] {
    const auto bytes = static_cast<double>(std::filesystem::file_size(path)) - 65'536;
    max_ratio = std::max(max_ratio, bytes / static_cast<double>(saved_size(attached)));
  };
  for (std::size_t round = 0; round < 150; ++round) {
    if (round < 100) attached.insert_many(random_keys(1000, round * 1000));
    if (round >= 50) attached.erase_many(random_keys(1000, (round - 50) * 1000));
    measure();
  }
  BOOST_CHECK_LT(max_ratio, 2.01);
  BOOST_CHECK_EQUAL(load<logging_filter>(path).size(), 0U);
}

BOOST_AUTO_TEST_CASE(a_torn_write_ends_the_log_unless_it_was_synced) {
  const std::string full_file = file_with_log(20, false);
  for (std::size_t size = image_bytes; size <= full_file.size(); ++size) {
    const std::size_t records =
        (std::max(size, first_record_offset) - first_record_offset) / record_bytes;
    BOOST_CHECK_EQUAL(load<logging_filter>(bytes_of(full_file).first(size)).size(), records);
  }
  set_contents(path, full_file.substr(0, full_file.size() - 3));
  attach<logging_filter>(path).insert(absent);
  BOOST_CHECK_EQUAL(load<logging_filter>(path).size(), 20U);

  std::filesystem::remove(path);
  const std::string synced = file_with_log(20, true);
  check_throws<format_error>(
      [&] { return load<logging_filter>(bytes_of(synced).first(synced.size() - 1)); },
      {"record 20"});
}

BOOST_AUTO_TEST_CASE(a_synced_log_is_damaged_at_every_length_that_its_file_never_had) {
  constexpr std::size_t growth_unit = 16'384;
  const std::string full_file = file_with_log(2500, true);
  for (std::size_t size = first_record_offset; size < full_file.size(); size += 8) {
    const auto open = [&] { return load<logging_filter>(bytes_of(full_file).first(size)); };
    if ((size - first_record_offset) % growth_unit == 0) {
      BOOST_CHECK_EQUAL(open().size(), (size - first_record_offset) / record_bytes);
    } else if (size % 512 == 0 || (size + 8 - first_record_offset) % growth_unit <= 16) {
      check_throws<format_error>(open, {"damaged in record"});
    }
  }
}

BOOST_AUTO_TEST_CASE(a_log_header_may_hold_anything_until_the_file_grows_past_it) {
  const std::string full_file = file_with_log(20, true);
  for (const char filler : {'\0', 'x'}) {
    std::string torn = full_file;
    torn.replace(image_bytes, first_record_offset - image_bytes, first_record_offset - image_bytes,
                 filler);
    BOOST_CHECK_EQUAL(load<logging_filter>(bytes_of(torn).first(first_record_offset)).size(), 0U);
    check_throws<format_error>([&] { return load<logging_filter>(bytes_of(torn)); }, {"damaged"});
  }
}

BOOST_AUTO_TEST_CASE(a_copy_whose_header_is_from_before_the_attachment_opens_with_its_log) {
  const std::string sealed = saved(logging_filter(100, 1e-9));
  std::optional attached = attach<logging_filter>(path, 100, 1e-9);
  attached->insert(1);
  std::string copy = sealed + contents_of(path).substr(sealed.size());
  attached.reset();
  BOOST_CHECK(map<logging_filter>(bytes_of(copy)).may_contain(1));
  set_contents(path, copy);
  attach<logging_filter>(path).insert(2);
  BOOST_CHECK_EQUAL(load<logging_filter>(path).size(), 2U);
  copy[sealed.size()] ^= 1;
  check_throws<format_error>([&] { return load<logging_filter>(bytes_of(copy)); }, {"too long"});
  check_throws<format_error>([&] { return map<logging_filter>(bytes_of(copy)); }, {"too long"});
}

BOOST_AUTO_TEST_CASE(any_flipped_bit_of_a_synced_log_is_an_error) {
  const std::string full_file = file_with_log(12, true) + std::string(4096, '\0');
  for (std::size_t bit = 8 * image_bytes; bit < 8 * (full_file.size() - 4096); ++bit) {
    std::string damaged = full_file;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    check_throws<format_error>([&] { return load<logging_filter>(bytes_of(damaged)); }, {"log"});
  }
}

// Windows cannot replace a file that a reader has open, and the attachment must close it to try.
BOOST_AUTO_TEST_CASE(the_file_stays_attached_whether_or_not_a_reader_blocks_a_checkpoint) {
  auto attached = attach<logging_filter>(path, 100, 0.01);
  attached.insert(1);
  try {
    const std::ifstream reader(path);
    attached.reserve(1000);
  } catch (const std::system_error&) {
    BOOST_CHECK_LT(attached.capacity(), 1000U);
  }
  check_throws<std::system_error>([&] { return attach<logging_filter>(path); },
                                  {"attached already"});
  attached.insert(2);
  BOOST_CHECK_EQUAL(load<logging_filter>(path).size(), 2U);
}

BOOST_AUTO_TEST_CASE(replay_restores_the_insert_times_of_an_expiring_filter) {
  using timed_filter = expiring_filter<key, manual_clock>;
  manual_clock::time = manual_clock::start;
  timed_filter expected(100, 1e-6, 4h);
  auto attached = attach<timed_filter>(path, 100, 1e-6, 4h);
  for (key hour = 0; hour < 200; ++hour) {
    expected.insert(hour);
    attached.insert(hour);
    manual_clock::time += 1h;
    BOOST_REQUIRE(load<timed_filter>(path) == expected);
  }
  BOOST_CHECK(load<timed_filter>(path).may_contain(196));
  BOOST_CHECK(!load<timed_filter>(path).may_contain(194));
  // Replaying a new generation costs a whole slice, so a checkpoint comes after at most 64.
  BOOST_CHECK_LT(contents_of(path).find_last_not_of('\0'), 2 * saved_size(expected) + 65 * 24);
  manual_clock::time = manual_clock::start;
}

BOOST_AUTO_TEST_CASE(replay_repeats_the_advances_of_a_window_filter) {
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
  logging_filter expected(100, 0.01);
  auto attached = attach<logging_filter>(path, 100, 0.01);
  const auto change = [other = filled<logging_filter>(500)](auto& filter) {
    filter.insert(absent);
    filter.merge(other, max_error_rate{0.05});
    filter.reserve(5000);
    filter.insert(1, copies{3});
  };
  change(expected);
  change(attached);
  BOOST_CHECK(load<logging_filter>(path) == expected);
  check_throws<std::invalid_argument>(
      [&] { attached.merge(filled<logging_filter>(9, 0.01, seed{1})); }, {"seed"});
  BOOST_CHECK(attached == expected);
  BOOST_CHECK(load<logging_filter>(path) == expected);

  auto fixed = attach<blocked_filter<key>>(scratch / "fixed", 100'000, 0.01);
  fixed.insert(1);
  auto other = attach<blocked_filter<key>>(scratch / "other", 100'000, 0.01);
  other |= fixed;
  BOOST_CHECK(other.may_contain(1));
  BOOST_CHECK_GT(fixed.fold(0.01), 1U);
  BOOST_CHECK(fixed == load<blocked_filter<key>>(scratch / "fixed"));
}

using capped_kinds = std::tuple<logging_filter, concurrent_compact_filter<key>,
                                scalable_filter<key>, scalable_counting_filter<key>>;

BOOST_AUTO_TEST_CASE_TEMPLATE(a_batch_that_meets_the_memory_cap_logs_the_keys_that_it_finished,
                              Filter, capped_kinds) {
  const growth_options capped{.max_bytes = 60'000};
  std::size_t keys_that_fit = 0;
  check_throws<std::length_error>([&] {
    for (Filter trial(100, 0.01, capped);; ++keys_that_fit) trial.insert(random_key(keys_that_fit));
  });
  Filter nearly_full(100, 0.01, capped);
  nearly_full.insert_many(random_keys(keys_that_fit - 50));
  save(nearly_full, path);
  auto attached = attach<Filter>(path);
  for (std::size_t round = 0; round < 5; ++round) {
    const std::vector<key> batch = random_keys(1000, keys_that_fit - 50 + 1000 * round);
    check_throws<std::length_error>([&] { attached.insert_many(batch); }, {"cap"});
    BOOST_CHECK(attached == load<Filter>(path));
  }
  BOOST_CHECK(attached != nearly_full);
  const std::string image = saved(nearly_full);  // There has been no checkpoint.
  BOOST_CHECK(contents_of(path).substr(40, image.size() - 40) == image.substr(40));
}

BOOST_AUTO_TEST_CASE(replay_ignores_the_memory_cap_if_the_concurrent_filter_needs_more) {
  auto attached = attach<logging_filter>(path, 5000, 0.01, growth_options{.max_bytes = 20'000});
  attached.insert_many(random_keys(5000));
  const auto concurrent = load<concurrent_compact_filter<key>>(path);
  BOOST_CHECK_GT(concurrent.size_bytes(), 20'000U);
  BOOST_CHECK(holds_all(concurrent, random_keys(5000)));
  check_throws<std::length_error>([&] { attached.insert_many(random_keys(20'000)); }, {"cap"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

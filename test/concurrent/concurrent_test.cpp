// The concurrent kinds under more threads than there are cores. CI runs this under ThreadSanitizer.
// Boost.Test's assertions are not thread-safe, so threads only count.
#include <algorithm>
#include <atomic>
#include <barrier>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <thread>

#include <boost/test/unit_test.hpp>

#include "support/checks.hpp"
#include "support/compact_tables.hpp"
#include "support/variants.hpp"

namespace bloomery::test {

using shared_kinds = std::tuple<concurrent_filter<key>, concurrent_filter<key, layout::classic>,
                                concurrent_counting_filter<key>, concurrent_scalable_filter<key>>;

using shared_compact = concurrent_compact_filter<key>;

namespace {

const std::size_t thread_count = std::max(8U, 2 * std::thread::hardware_concurrency());

template <std::invocable<std::size_t> Work>
void on_all_threads(Work work) {
  std::barrier start(static_cast<std::ptrdiff_t>(thread_count));
  std::vector<std::thread> threads;
  for (std::size_t index = 0; index < thread_count; ++index) {
    threads.emplace_back([&, index] {
      start.arrive_and_wait();
      work(index);
    });
  }
  for (std::thread& each : threads) each.join();
}

/// Every thread inserts every key, half of them in a batch and half one at a time.
template <class Filter>
std::ptrdiff_t new_to_exactly_one_thread(Filter& filter, const std::vector<key>& keys) {
  std::vector<std::atomic<unsigned>> told_new(keys.size());
  on_all_threads([&](std::size_t thread) {
    const auto answers = std::make_unique<bool[]>(keys.size());
    if (thread % 2 == 0) filter.insert_many(keys, {answers.get(), keys.size()});
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (thread % 2 == 0 ? answers[at] : filter.insert(keys[at])) ++told_new[at];
    }
  });
  return std::count(told_new.begin(), told_new.end(), 1U);
}

/// Four threads insert new keys so many `times` each and erase some again, while two look up keys
/// that stay and one keeps calling `meanwhile`, which returns false if it misses one of those.
void check_no_key_tests_absent(
    shared_compact& filter, std::size_t times,
    const std::function<bool(const std::vector<key>&)>& meanwhile = nullptr) {
  constexpr std::size_t writers = 4;
  constexpr std::size_t rounds = 25;
  constexpr std::size_t batch = 400;
  constexpr std::size_t erased = 100;
  const auto keys_of = [](std::size_t part) { return random_keys(batch, part * batch); };
  const std::vector<key> kept = random_keys(1000, absent);
  filter.insert_many(kept);
  std::atomic<std::size_t> writing = writers;
  std::atomic<std::size_t> lost = 0;
  const auto write = [&](std::size_t thread) {
    for (std::size_t round = 0; round < rounds; ++round) {
      const std::vector<key> own = keys_of(thread * rounds + round);
      for (std::size_t copy = 0; copy < times; ++copy) {
        if (thread % 2 == 0) filter.insert_many(own);
        if (thread % 2 != 0) std::ranges::for_each(own, [&](key each) { filter.insert(each); });
      }
      if (!holds_all(filter, own)) ++lost;
      for (std::size_t at = 0; at < erased * times; ++at) {
        if (!filter.erase(own[at % erased])) ++lost;
      }
      std::this_thread::yield();
    }
    --writing;
  };
  const auto look = [&](std::size_t task) {
    if (task == 0) return holds_all(filter, kept);
    if (task == 1)
      return std::ranges::all_of(kept, [&](key each) { return filter.may_contain(each); });
    return !meanwhile || meanwhile(kept);
  };
  on_all_threads([&](std::size_t thread) {
    if (thread < writers) return write(thread);
    if (thread > writers + 2) return;
    do {
      if (!look(thread - writers)) ++lost;
      std::this_thread::yield();
    } while (writing != 0);
  });
  for (std::size_t part = 0; part < writers * rounds; ++part) {
    const std::vector<std::uint64_t> counts = filter.count_many(keys_of(part));
    if (std::ranges::min(std::span(counts).subspan(erased)) < times) ++lost;
  }
  BOOST_CHECK_EQUAL(lost, 0U);
  BOOST_CHECK_EQUAL(filter.size(), kept.size() + writers * rounds * (batch - erased) * times);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(concurrent)

BOOST_AUTO_TEST_CASE_TEMPLATE(of_racing_threads_at_least_one_is_told_new, Filter, shared_kinds) {
  const std::vector<key> keys = random_keys(20'000);
  Filter filter = filter_for<Filter>(keys.size(), 1e-9);
  std::vector<std::atomic<unsigned>> told_new(keys.size());
  std::atomic<std::size_t> lost = 0;
  std::atomic<std::size_t> new_again = 0;
  on_all_threads([&](std::size_t thread) {
    const auto room = std::make_unique<bool[]>(keys.size());
    const std::span answers(room.get(), keys.size());
    if (thread % 2 == 0) filter.insert_many(keys, answers);
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (thread % 2 == 0 ? answers[at] : filter.insert(keys[at])) ++told_new[at];
      if (!filter.may_contain(keys[at])) ++lost;
      if (filter.insert(keys[at])) ++new_again;
    }
    filter.insert_many(keys, answers);
    new_again += static_cast<std::size_t>(std::ranges::count(answers, true));
  });
  BOOST_CHECK_EQUAL(lost, 0U);
  BOOST_CHECK_EQUAL(std::count(told_new.begin(), told_new.end(), 0U), 0);
  BOOST_CHECK_EQUAL(new_again, 0U);
}

BOOST_AUTO_TEST_CASE(of_threads_racing_on_blocked_bits_exactly_one_is_told_new) {
  const std::vector<key> keys = random_keys(20'000);
  for (const geometry shape : {geometry{.cells = 1 << 24, .probes = 8},
                               {.cells = 1 << 23, .probes = 24},
                               {.cells = 1 << 23, .probes = 16, .lane_cells = 16}}) {
    concurrent_filter<key> filter(shape);
    BOOST_CHECK_EQUAL(new_to_exactly_one_thread(filter, keys), 20'000);
  }
}

BOOST_AUTO_TEST_CASE(no_bit_is_lost_when_inserts_and_merges_share_lines) {
  const geometry shape{.cells = 2048, .probes = 8};
  constexpr std::size_t rounds = 3000;
  std::vector<concurrent_filter<key>> filters(rounds, concurrent_filter<key>(shape));
  std::barrier next(static_cast<std::ptrdiff_t>(thread_count));
  on_all_threads([&](std::size_t thread) {
    const std::vector<key> own = random_keys(8, thread * 8);
    blocked_filter<key> other(shape);
    other.insert_many(own);
    for (concurrent_filter<key>& filter : filters) {
      next.arrive_and_wait();
      thread % 2 == 0 ? filter.merge(other) : filter.insert_many(own);
    }
  });
  blocked_filter<key> all(shape);
  all.insert_many(random_keys(8 * thread_count));
  BOOST_CHECK(std::ranges::all_of(filters, [&](const auto& each) { return each == all; }));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(readers_and_saves_see_every_finished_insert, Filter, shared_kinds) {
  constexpr std::size_t step = 50;
  constexpr std::size_t each = 100 * step;
  const std::size_t writers = thread_count - 2;
  Filter filter = filter_for<Filter>(writers * each);
  std::vector<std::atomic<std::size_t>> finished(writers);
  std::atomic<std::size_t> lost = 0;
  const auto write = [&](std::size_t thread) {
    for (std::size_t done = 0; done < each; done += step) {
      filter.insert_many(random_keys(step, thread * each + done));
      finished[thread] = done + step;
      std::this_thread::yield();
    }
  };
  const auto check = [&](std::size_t writer, bool through_a_save) {
    const std::vector<key> keys = random_keys(finished[writer], writer * each);
    if (!through_a_save) return holds_all(filter, keys) && filter.estimated_error_rate() < 0.02;
    std::istringstream stored(saved(filter));
    return holds_all(load<typename Filter::plain_type>(stored), keys);
  };
  on_all_threads([&](std::size_t thread) {
    if (thread < writers) return write(thread);
    for (std::size_t round = 0; round < 30; ++round) {
      if (!check(round % writers, thread == writers)) ++lost;
      std::this_thread::yield();
    }
  });
  BOOST_CHECK_EQUAL(lost, 0U);
  BOOST_CHECK(holds_all(filter, random_keys(writers * each)));
  BOOST_CHECK_LE(false_positives(filter, 100'000), most_false_positives(100'000, 0.0105));
}

BOOST_AUTO_TEST_CASE(no_count_is_lost_when_threads_share_words) {
  concurrent_counting_filter<key, layout::blocked> filter(geometry{.cells = 4096, .probes = 8});
  filter.insert_many(random_keys(50, absent));
  const auto before = filter;
  std::atomic<std::size_t> lost = 0;
  on_all_threads([&](std::size_t thread) {
    for (std::size_t round = 0; round < 20'000; ++round) {
      const key own = random_key(thread * 10 + round % 10);
      filter.insert(own);
      if (!filter.erase(own)) ++lost;
    }
  });
  BOOST_CHECK_EQUAL(lost, 0U);
  BOOST_CHECK(filter == before);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(the_plain_twin_has_the_same_words, Filter, shared_kinds) {
  using plain = typename Filter::plain_type;
  auto shared = filled<Filter>(5000);
  auto alone = filled<plain>(5000);
  BOOST_CHECK(saved(shared) == saved(alone));
  BOOST_CHECK(plain(shared) == alone);
  BOOST_CHECK(Filter(alone) == shared);
  const plain others = alone;
  shared.merge(others);
  alone.merge(Filter(others));
  BOOST_CHECK(shared == alone);
}

BOOST_AUTO_TEST_CASE(of_threads_racing_on_a_compact_filter_exactly_one_is_told_new) {
  in_each_form<shared_compact>([&](const maker<shared_compact>& make) {
    const std::vector<key> keys = random_keys(30'000);
    shared_compact filter = make(10, 1e-9);
    BOOST_CHECK_EQUAL(new_to_exactly_one_thread(filter, keys), 30'000);
    BOOST_CHECK_EQUAL(filter.size(), thread_count * keys.size());
    BOOST_CHECK_EQUAL(filter.count(keys[0]), thread_count);
  });
}

BOOST_AUTO_TEST_CASE(a_compact_filter_keeps_its_keys_while_threads_do_everything_else) {
  in_each_form<shared_compact>([&](const maker<shared_compact>& make) {
    const std::vector<key> kept = random_keys(5000, absent);
    shared_compact filter = make(100, 0.01);
    filter.insert_many(kept);
    std::atomic<std::size_t> lost = 0;
    on_all_threads([&](std::size_t thread) {
      const std::vector<key> own = random_keys(8000, thread * 8000);
      for (int round = 0; round < 4; ++round) {
        shared_compact other = make(10, 1e-6);
        if (thread == 0) {
          other.insert_many(own);
          filter.merge(other);
        }
        if (thread != 0) filter.insert_many(own);
        if (thread == 1) {
          filter.reserve(20'000);
          filter.shrink_to_fit();
        }
        std::istringstream stored(thread == 2 ? saved(filter) : "");
        if (thread == 2 && !holds_all(load<compact_filter<key>>(stored), kept)) ++lost;
        if (thread == 3 && !holds_all(shared_compact(filter), own)) ++lost;
        if (!holds_all(filter, kept) || filter.estimated_union_size(other) < 12'000) ++lost;
        for (const key k : own) lost += filter.erase(k) ? 0U : 1U;
      }
    });
    BOOST_CHECK_EQUAL(lost, 0U);
    BOOST_CHECK_EQUAL(filter.size(), kept.size());
    BOOST_CHECK(holds_all(filter, kept));
  });
}

// One thread takes the filter back and forth, so that the others keep finding their stripes closed.
BOOST_AUTO_TEST_CASE(no_key_is_lost_while_a_compact_filter_changes_between_array_and_tables) {
  const std::vector<key> kept = random_keys(20, absent);
  shared_compact filter(10, 1e-9);
  const auto& core = detail::core_access::of(filter);
  filter.insert_many(kept);
  std::atomic<std::size_t> returns = 0;
  std::atomic<std::size_t> lost = 0;
  const auto change = [&](std::size_t thread) {
    const std::vector<key> own = random_keys(10, 10 * thread);
    if (thread == 1) {
      filter.insert_many(own);
      filter.erase_many(own);
      return !filter.may_contain_many(own).any();
    }
    return std::ranges::all_of(own, [&](key each) {
      return filter.insert(each) && !filter.insert(each, copies{2}) && filter.count(each) == 3 &&
             filter.erase(each) && filter.erase(each) && filter.erase(each);
    });
  };
  const auto look = [&] {
    filter.prefetch(kept[0]);
    return holds_all(filter, kept) &&
           std::ranges::all_of(kept, [&](key each) { return filter.may_contain(each); });
  };
  const auto read_whole = [&] {
    return holds_all(load<compact_filter<key>>(saved_bytes(filter)), kept) &&
           holds_all(shared_compact(filter), kept) && filter.size() >= kept.size() &&
           core.sampled_size() >= 20 && core.heap_bytes() > 800 && saved_size(filter) > 0;
  };
  on_all_threads([&](std::size_t thread) {
    for (std::size_t round = 0; returns < 100 && thread < 5; ++round) {
      if (thread == 0) {
        filter.reserve(2000);
        std::this_thread::yield();
        filter.shrink_to_fit();
        returns += has_array(filter) ? 1U : 0U;
      }
      if ((thread == 1 || thread == 2) && !change(thread)) ++lost;
      if (thread == 3 && !look()) ++lost;
      if (thread == 4 && round % 16 == 0 && !read_whole()) ++lost;
      std::this_thread::yield();
    }
  });
  BOOST_CHECK_EQUAL(lost, 0U);
  BOOST_CHECK_EQUAL(filter.size(), kept.size());
}

BOOST_AUTO_TEST_CASE(a_save_that_a_conversion_or_a_clear_overtakes_is_whole) {
  for (const std::size_t keys : {5U, 5000U}) {
    auto filter = filled<shared_compact>(keys);
    std::string stored;
    detail::file_form<shared_compact>::write(filter, [&](std::span<const std::byte> bytes) {
      if (stored.empty()) keys == 5 ? filter.reserve(5000) : filter.clear();
      stored.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    });
    std::istringstream stream(stored);
    BOOST_CHECK_EQUAL(load<shared_compact>(stream).size(), keys == 5 ? 5U : 0U);
  }
}

// All keys are in one stripe, so that lookups keep meeting shifts and tables that are replaced.
BOOST_AUTO_TEST_CASE(lookups_that_take_no_lock_find_every_key_while_its_table_changes) {
  in_each_form<shared_compact>([&](const maker<shared_compact>& make) {
    const auto in_one_stripe = [](std::size_t count, std::uint64_t first) {
      std::vector<digest> digests;
      for (const key k : random_keys(count, first)) digests.push_back({k >> 6});
      return digests;
    };
    const std::vector<digest> kept = in_one_stripe(100, absent);
    const std::vector<digest> passing = in_one_stripe(600, 0);
    shared_compact filter = make(2000, 1e-4);
    filter.insert_many(kept);
    std::atomic<bool> writing = true;
    std::atomic<std::size_t> lost = 0;
    on_all_threads([&](std::size_t thread) {
      for (int round = 0; thread == 0 && round < 40; ++round) {
        for (const digest each : passing) filter.insert(each);
        for (const digest each : passing) filter.erase(each);
      }
      if (thread == 0) writing = false;
      while (writing && thread < 3) {
        if (thread == 1) lost += (~filter.may_contain_many(kept)).count();
        if (thread == 2)
          lost += static_cast<std::size_t>(
              std::ranges::count_if(kept, [&](digest each) { return !filter.may_contain(each); }));
      }
    });
    BOOST_CHECK_EQUAL(lost, 0U);
  });
}

BOOST_AUTO_TEST_CASE(no_key_tests_absent_while_tables_of_lanes_grow) {
  for (const auto& [rate, format] :
       {std::pair{0.01, line_format::lanes16}, {1e-4, line_format::lanes32}}) {
    shared_compact filter(100, rate, optimize_for::speed);
    check_no_key_tests_absent(filter, 1);
    BOOST_CHECK(has_lines(filter, format));
  }
}

BOOST_AUTO_TEST_CASE(no_key_tests_absent_while_repeats_widen_the_lanes) {
  shared_compact filter(100, 0.01, optimize_for::speed);
  BOOST_REQUIRE(!has_lines(filter, line_format::lanes32));
  check_no_key_tests_absent(filter, 5);
  BOOST_CHECK(has_lines(filter, line_format::lanes32));
}

BOOST_AUTO_TEST_CASE(no_key_tests_absent_while_another_thread_changes_the_form) {
  for (const std::size_t times : {1U, 3U}) {
    shared_compact filter(100, 0.01);
    check_no_key_tests_absent(filter, times, [&](const std::vector<key>& kept) {
      const bool is_fast = filter.optimized_for() == optimize_for::speed;
      filter.optimize(is_fast ? optimize_for::memory : optimize_for::speed);
      return holds_all(filter, kept);
    });
    BOOST_CHECK_LE(filter.estimated_error_rate(), 0.01);
  }
}

// Its header is written before the conversion, and most of its stripes after it.
BOOST_AUTO_TEST_CASE(a_save_that_a_conversion_overtakes_opens_with_every_key) {
  in_each_form<shared_compact>([](const maker<shared_compact>& make) {
    auto filter = make.filled(50'000);
    std::string stored;
    detail::file_form<shared_compact>::write(filter, [&](std::span<const std::byte> bytes) {
      stored.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      if (stored.size() < 30'000) return;
      filter.optimize(make.goal == optimize_for::speed ? optimize_for::memory
                                                       : optimize_for::speed);
    });
    std::istringstream stream(stored);
    auto loaded = load<shared_compact>(stream);
    BOOST_CHECK(holds_all(loaded, random_keys(50'000)));
    shared_compact small = loaded;
    small.optimize(optimize_for::memory);
    BOOST_CHECK(!has_lines(small, line_format::lanes16));
    loaded.insert_many(random_keys(100'000, 50'000));
    BOOST_CHECK_EQUAL(has_lines(loaded, line_format::lanes16), make.goal == optimize_for::speed);
    BOOST_CHECK(holds_all(loaded, random_keys(150'000)));
  });
}

// The save waits in its sink, where it must hold no lock, until another thread has doubled the
// filter.
BOOST_AUTO_TEST_CASE(saving_a_compact_filter_does_not_stall_its_writers) {
  auto filter = filled<concurrent_compact_filter<key>>(50'000);
  std::string stored;
  bool waited = false;
  detail::file_form<decltype(filter)>::write(filter, [&](std::span<const std::byte> bytes) {
    stored.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (stored.size() < 30'000 || std::exchange(waited, true)) return;
    std::thread([&] { filter.insert_many(random_keys(50'000, 50'000)); }).join();
  });
  std::istringstream stream(stored);
  const auto loaded = load<concurrent_compact_filter<key>>(stream);
  BOOST_CHECK(holds_all(loaded, random_keys(50'000)));
  BOOST_CHECK_GT(loaded.size(), 60'000U);
  BOOST_CHECK_LT(loaded.size(), 100'000U);
}

BOOST_AUTO_TEST_CASE(plain_and_concurrent_compact_filters_open_each_others_files) {
  in_each_form<shared_compact>([&](const maker<shared_compact>& make) {
    const auto plain = maker<compact_filter<key>>{make.goal}.filled(20'000);
    std::istringstream stored(saved(plain));
    const auto shared = load<concurrent_compact_filter<key>>(stored);
    BOOST_CHECK(shared.may_contain_many(random_keys(90'000)) ==
                plain.may_contain_many(random_keys(90'000)));
    stored.str(saved(shared));
    BOOST_CHECK(load<compact_filter<key>>(stored) == shared);
    BOOST_CHECK_EQUAL(shared.size(), 20'000U);
  });
}

using shared_from_start =
    decltype(std::tuple_cat(shared_kinds(), std::tuple<concurrent_compact_filter<key>>()));

BOOST_AUTO_TEST_CASE_TEMPLATE(racing_for_the_first_cells_loses_nothing, Filter, shared_from_start) {
  std::atomic<std::size_t> lost = 0;
  for (std::size_t round = 0; round < 150; ++round) {
    Filter filter;
    if (round % 3 != 0) filter = Filter(100'000, 0.01, seed{round});
    if (round % 3 == 1) static_cast<void>(Filter(std::move(filter)));
    if (round % 3 == 2) filter.clear();  // NOLINT(bugprone-use-after-move): that is tested.
    on_all_threads([&](std::size_t thread) {
      if (thread % 4 == 0) static_cast<void>(filter.may_contain(thread) + saved(filter).size());
      if (thread % 2 == 0) filter.insert(thread);
      if (thread % 2 == 1) filter.insert_many({key{thread}});
      if (!filter.may_contain(thread)) ++lost;
    });
    lost += (~filter.may_contain_many(sequential_keys(thread_count))).count();
  }
  BOOST_CHECK_EQUAL(lost, 0U);
}

using merged_into = std::tuple<concurrent_filter<key>, concurrent_counting_filter<key>,
                               concurrent_compact_filter<key>>;

BOOST_AUTO_TEST_CASE_TEMPLATE(racing_to_merge_first_loses_nothing, Filter, merged_into) {
  std::atomic<std::size_t> lost = 0;
  for (std::size_t round = 0; round < 100; ++round) {
    Filter sum;
    std::vector<char> added(thread_count);
    on_all_threads([&](std::size_t thread) {
      Filter part(20'000, 0.01, seed{7});
      part.insert(thread);
      static_cast<void>(sum.may_contain(thread));
      try {
        if (thread == round % thread_count) {
          sum.insert(thread);
        } else {
          sum.merge(part);
        }
        added[thread] = 1;
      } catch (const std::invalid_argument&) {
        if (sum.hash_seed() == seed{7}) ++lost;  // Only an insert that came first may refuse it.
      }
    });
    for (std::size_t thread = 0; thread < thread_count; ++thread) {
      if (added[thread] != 0 && !sum.may_contain(thread)) ++lost;
    }
  }
  BOOST_CHECK_EQUAL(lost, 0U);
}

BOOST_AUTO_TEST_CASE(threads_count_past_15_and_back) {
  concurrent_counting_filter<key> filter(100, 0.01);
  const std::vector<key> kept(13, 0);
  filter.insert_many(kept);
  const concurrent_counting_filter<key> before = filter;
  std::atomic<std::size_t> lost = 0;
  on_all_threads([&](std::size_t thread) {
    const std::vector<key> own(3 + thread, thread % 2);
    counting_filter<key> part(100, 0.01);
    part.insert_many(own);
    for (int round = 0; round < 2000; ++round) {
      round % 10 == 0 ? filter.merge(part) : filter.insert_many(own);
      const counting_filter<key> copy(filter);
      if (copy.count(own[0]) < own.size() || copy.saturated_counters() != 0) ++lost;
      filter.erase_many(own);
    }
  });
  BOOST_CHECK_EQUAL(lost, 0U);
  BOOST_CHECK(filter == before);
}

BOOST_AUTO_TEST_CASE(a_scalable_filter_is_cleared_and_merged_into_beside_inserts_and_lookups) {
  using shared = concurrent_scalable_filter<key>;
  const auto other = filled<scalable_filter<key>>(700, 1e-4);
  shared filter(10, 0.01);
  // Odd during a clear. A key has to be there if no clear has overlapped its insert and lookup.
  std::atomic<std::uint64_t> clears = 0;
  std::atomic<std::size_t> lost = 0;
  constexpr std::uint64_t rounds = 100;
  on_all_threads([&](std::size_t thread) {
    for (std::uint64_t next = thread << 32; clears < 2 * rounds; next += 20) {
      if (thread == 0) {
        ++clears;
        filter.clear();
        ++clears;
        filter.merge(other, max_error_rate{});
        lost += holds_all(filter, random_keys(700)) ? 0U : 1U;
        std::this_thread::yield();
        continue;
      }
      const std::uint64_t before = clears;
      const std::vector<key> keys = random_keys(20, absent + next);
      filter.insert_many(std::span(keys).subspan(1));
      filter.insert(keys.front());
      const bool found = thread == 1 ? holds_all(load<shared>(saved_bytes(filter)), keys)
                                     : holds_all(filter, keys) && filter.may_contain(keys.back());
      lost += !found && before % 2 == 0 && clears == before ? 1U : 0U;
      std::this_thread::yield();
    }
  });
  BOOST_CHECK_EQUAL(lost, 0U);
  filter.clear();
  BOOST_CHECK(filter == shared(10, 0.01));
}

BOOST_AUTO_TEST_CASE(merges_into_a_scalable_filter_lose_no_key_of_other_threads) {
  const auto part = [](std::size_t number) {
    scalable_filter<key> made(4000, 0.001);
    made.insert_many(random_keys(500, 500 * number));
    return made;
  };
  for (int round = 0; round < 20; ++round) {
    concurrent_scalable_filter<key> filter;  // The first merge may give it its settings.
    on_all_threads([&](std::size_t thread) {
      if (thread % 2 == 0) return filter.merge(part(thread), max_error_rate{});
      for (const key each : random_keys(500, 500 * thread)) filter.insert(each);
    });
    BOOST_REQUIRE(holds_all(filter, random_keys(500 * thread_count)));
    BOOST_REQUIRE_LE(filter.estimated_error_rate(), filter.error_rate_bound());
  }
}

BOOST_AUTO_TEST_CASE(
    a_cleared_scalable_filter_goes_on_as_its_plain_twin_in_the_slices_that_it_had) {
  concurrent_scalable_filter<key> shared(100, 0.01);
  scalable_filter<key> plain(100, 0.01);
  std::set<const word*> slices;
  for (std::uint64_t round = 0; round < 10; ++round) {
    const auto change = [&](auto& filter) {
      filter.clear();
      filter.insert_many(random_keys(30, absent + 5000 * round));
      scalable_filter<key> same_size(100, 0.01);
      same_size.insert_many(random_keys(40, round));
      filter.merge(same_size);
      filter.merge(filled<scalable_filter<key>>(700, 1e-4));
      filter.insert_many(random_keys(2000, 5000 * round));
    };
    change(shared);
    change(plain);
    BOOST_REQUIRE(shared == plain);
    for (const std::span<const word> each : shared.slice_words()) slices.insert(each.data());
  }
  BOOST_CHECK_EQUAL(slices.size(), shared.slice_count());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

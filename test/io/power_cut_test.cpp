// What was synced opens again: from every file that a power cut or a slow copier could leave of a
// recorded run.
#include <sys/mman.h>
#include <unistd.h>

#include <optional>

#include <boost/test/unit_test.hpp>

#include "bloomery/attach.hpp"
#include "support/disk_recorder.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

bool at_any_time(run_progress /*progress*/) { return true; }

struct recorded_run {
  recorded_run() = default;
  recorded_run(const recorded_run&) = delete;
  recorded_run& operator=(const recorded_run&) = delete;
  ~recorded_run() { ::munmap(progress, sizeof *progress); }

  [[nodiscard]] disk_recording record(const std::function<void()>& work) const {
    return {path, work, [this](const system_call&) { return *progress; }};
  }

  /// Each step is a system call, and so a moment of the recording.
  void begin_step() const {
    ++progress->begun;
    static_cast<void>(::getppid());
  }
  void note_synced() const { progress->synced = progress->begun; }

  /// Checks that a file holds one of the `states`, which are the saved filter after each step.
  template <class Filter>
  static disk_recording::file_check is_one_of(const std::vector<std::string>& states) {
    return [&states](const std::string* file, run_progress reached) {
      BOOST_TEST_INFO_SCOPE("with " << reached.synced << " of " << reached.begun
                                    << " steps synced");
      const std::string found = file != nullptr ? saved(load<Filter>(bytes_of(*file))) : "";
      const auto allowed = std::span(states).first(reached.begun + 1).subspan(reached.synced);
      BOOST_REQUIRE(std::ranges::count(allowed, found) != 0);
    };
  }

  /// Keys repeat, and every third step erases those of the step before last.
  template <class Filter>
  static void take_step(Filter& filter, std::uint64_t step) {
    constexpr std::size_t batch = 63;
    const std::uint64_t number = step % 3 == 2 ? step - 2 : step;
    const std::vector<key> keys = random_keys(batch, random_key(number) % 3000);
    step % 3 == 2 ? filter.erase_many(keys) : filter.insert_many(keys);
  }

  scratch_directory scratch;
  std::filesystem::path path = scratch / "filter";
  /// The child shares it.
  run_progress* progress = static_cast<run_progress*>(::mmap(
      nullptr, sizeof(run_progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(power_cuts, recorded_run)

BOOST_AUTO_TEST_CASE(a_save_leaves_the_old_file_or_the_new_one) {
  using filter = compact_filter<key>;
  const std::array filters{filled<filter>(5000), filled<filter>(10), filled<filter>(20'000)};
  const disk_recording run = record([&] {
    for (const filter& each : filters) {
      begin_step();
      save(each, path, progress->begun == 1 ? if_exists::refuse : if_exists::replace);
      note_synced();
    }
  });
  std::vector<std::string> states{""};
  for (const filter& each : filters) states.push_back(saved(each));
  BOOST_CHECK_EQUAL(run.files_named(), 3U);
  run.for_each_power_cut(5, is_one_of<filter>(states));
  run.for_each_slow_copy(5, at_any_time, is_one_of<filter>(states));
}

// The images of a fixed-size filter are of one length, so a stale sector has its records in the
// very places of the present ones.
using logging_kinds = std::tuple<counting_filter<key>, compact_filter<key>>;

BOOST_AUTO_TEST_CASE_TEMPLATE(a_log_keeps_what_was_synced_through_rewrites, Filter, logging_kinds) {
  constexpr std::uint64_t steps = 450;
  Filter expected(grows<Filter> ? 100 : 8000, 0.01);
  save(expected, path);
  const disk_recording run = record([&] {
    auto attached = attach<Filter>(path);
    for (std::uint64_t step = 0; step < steps; ++step) {
      begin_step();
      take_step(attached, step);
      if (random_key(step) % 25 != 0) continue;
      attached.sync();
      note_synced();
    }
  });
  std::vector<std::string> states{saved(expected)};
  for (std::uint64_t step = 0; step < steps; ++step) {
    take_step(expected, step);
    states.push_back(saved(expected));
  }
  BOOST_CHECK_GE(run.files_named(), 4U);
  run.for_each_power_cut(5, is_one_of<Filter>(states));
  run.for_each_slow_copy(3, at_any_time, is_one_of<Filter>(states));
}

BOOST_AUTO_TEST_CASE(a_conversion_leaves_the_old_form_or_the_new_one_and_is_on_the_disk_at_once) {
  using filter = compact_filter<key>;
  constexpr std::uint64_t steps = 60;
  const auto converts = [](std::uint64_t step) { return step % 15 == 14; };
  const auto change = [&](auto& each, std::uint64_t step) {
    if (!converts(step)) return take_step(each, step);
    each.optimize(each.optimized_for() == optimize_for::speed ? optimize_for::memory
                                                              : optimize_for::speed);
  };
  filter expected(100, 0.01, optimize_for::speed);
  save(expected, path);
  const disk_recording run = record([&] {
    auto attached = attach<filter>(path);
    for (std::uint64_t step = 0; step < steps; ++step) {
      begin_step();
      change(attached, step);
      if (converts(step)) note_synced();
    }
  });
  std::vector<std::string> states{saved(expected)};
  for (std::uint64_t step = 0; step < steps; ++step) {
    change(expected, step);
    states.push_back(saved(expected));
  }
  BOOST_CHECK_GE(run.files_named(), 5U);
  run.for_each_power_cut(5, is_one_of<filter>(states));
  run.for_each_slow_copy(3, at_any_time, is_one_of<filter>(states));
}

BOOST_AUTO_TEST_CASE(a_file_that_processes_share_keeps_every_key_that_was_synced) {
  using filter = concurrent_counting_filter<key>;
  constexpr std::size_t batch = 20;
  constexpr std::uint64_t steps = 60;  // In each of two attachments.
  save(filter(2 * steps * batch, 0.01), path);
  const disk_recording run = record([&] {
    for (int attachment = 0; attachment < 2; ++attachment) {
      auto shared = attach<filter>(path);
      for (std::uint64_t step = 0; step < steps; ++step) {
        const std::uint64_t first = batch * progress->begun;
        begin_step();
        shared.insert_many(random_keys(batch, first));
        shared.insert_many(random_keys(batch, absent + first));
        static_cast<void>(::getppid());
        shared.erase_many(random_keys(batch, absent + first));
        if (step % 13 != 5) continue;
        shared.sync();
        note_synced();
      }
    }
  });
  const auto holds_the_synced = [](const std::string* file, run_progress reached) {
    BOOST_REQUIRE(file != nullptr);
    BOOST_REQUIRE(holds_all(load<filter>(bytes_of(*file)), random_keys(batch * reached.synced)));
  };
  run.for_each_power_cut(5, holds_the_synced);
  // A copy that reads a sealed header and then cells that have changed cannot be told from damage.
  run.for_each_slow_copy(
      5, [](run_progress reached) { return reached.begun > steps; }, holds_the_synced);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

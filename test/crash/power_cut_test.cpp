// Crash consistency: records the system calls of a run, builds the files that a power cut or a slow
// backup could leave at each of them, and checks that those load with every synced change.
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

struct recording_fixture {
  recording_fixture() = default;
  recording_fixture(const recording_fixture&) = delete;
  recording_fixture& operator=(const recording_fixture&) = delete;
  ~recording_fixture() { ::munmap(progress, sizeof *progress); }

  [[nodiscard]] disk_recording record(const std::function<void()>& work) const {
    return {path, work, [this](const system_call&) { return *progress; }};
  }

  /// Counts a step, and makes a dummy system call, so that the recording has a crash point here.
  void begin_step() const {
    ++progress->begun;
    static_cast<void>(::getppid());
  }
  void note_synced() const { progress->synced = progress->begun; }

  /// Returns a check that a file loads as one of `states`, from the last synced step to the last
  /// begun step. `states[n]` is the saved filter after n steps.
  template <class Filter>
  static disk_recording::file_check is_one_of(const std::vector<std::string>& states) {
    return [&states](const std::string* file, run_progress reached) {
      BOOST_TEST_INFO_SCOPE("with " << reached.synced << " of " << reached.begun
                                    << " steps synced");
      const std::string recovered = file != nullptr ? saved(load<Filter>(bytes_of(*file))) : "";
      const auto allowed = std::span(states).first(reached.begun + 1).subspan(reached.synced);
      BOOST_REQUIRE(std::ranges::count(allowed, recovered) != 0);
    };
  }

  /// Inserts a batch, with repeats. Every third step instead erases the batch of the step before
  /// last.
  template <class Filter>
  static void apply_step(Filter& filter, std::uint64_t step) {
    constexpr std::size_t batch = 63;
    const std::uint64_t number = step % 3 == 2 ? step - 2 : step;
    const std::vector<key> keys = random_keys(batch, random_key(number) % 3000);
    step % 3 == 2 ? filter.erase_many(keys) : filter.insert_many(keys);
  }

  scratch_directory scratch;
  std::filesystem::path path = scratch / "filter";
  /// In memory that is shared with the recorded child process.
  run_progress* progress = static_cast<run_progress*>(::mmap(
      nullptr, sizeof(run_progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(power_cuts, recording_fixture)

BOOST_AUTO_TEST_CASE(a_save_leaves_the_old_file_or_the_new_one) {
  using filter = compact_filter<key>;
  const std::array filters{filled<filter>(5000), filled<filter>(10), filled<filter>(20'000)};
  const disk_recording run = record([&] {
    for (const filter& subject : filters) {
      begin_step();
      save(subject, path, progress->begun == 1 ? if_exists::refuse : if_exists::replace);
      note_synced();
    }
  });
  std::vector<std::string> states{""};
  for (const filter& subject : filters) states.push_back(saved(subject));
  BOOST_CHECK_EQUAL(run.files_named(), 3U);
  run.for_each_power_cut(5, is_one_of<filter>(states));
  run.for_each_slow_copy(5, at_any_time, is_one_of<filter>(states));
}

// All snapshots of a fixed-size filter have one length, so the log records in a stale sector are at
// exactly the offsets of current records. Only the log's salt tells them apart.
using logging_kinds = std::tuple<counting_filter<key>, compact_filter<key>>;

BOOST_AUTO_TEST_CASE_TEMPLATE(a_log_keeps_what_was_synced_through_checkpoints, Filter,
                              logging_kinds) {
  constexpr std::uint64_t steps = 450;
  Filter expected(grows<Filter> ? 100 : 8000, 0.01);
  save(expected, path);
  const disk_recording run = record([&] {
    auto attached = attach<Filter>(path);
    for (std::uint64_t step = 0; step < steps; ++step) {
      begin_step();
      apply_step(attached, step);
      if (random_key(step) % 25 != 0) continue;
      attached.sync();
      note_synced();
    }
  });
  std::vector<std::string> states{saved(expected)};
  for (std::uint64_t step = 0; step < steps; ++step) {
    apply_step(expected, step);
    states.push_back(saved(expected));
  }
  BOOST_CHECK_GE(run.files_named(), 4U);
  run.for_each_power_cut(5, is_one_of<Filter>(states));
  run.for_each_slow_copy(3, at_any_time, is_one_of<Filter>(states));
}

BOOST_AUTO_TEST_CASE(a_conversion_leaves_the_old_form_or_the_new_one_and_is_durable_at_once) {
  using filter = compact_filter<key>;
  constexpr std::uint64_t steps = 60;
  const auto converts = [](std::uint64_t step) { return step % 15 == 14; };
  const auto change = [&](auto& subject, std::uint64_t step) {
    if (!converts(step)) return apply_step(subject, step);
    subject.optimize(subject.optimized_for() == optimize_for::speed ? optimize_for::memory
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
    for (int round = 0; round < 2; ++round) {
      auto attachment = attach<filter>(path);
      for (std::uint64_t step = 0; step < steps; ++step) {
        const std::uint64_t first = batch * progress->begun;
        begin_step();
        attachment.insert_many(random_keys(batch, first));
        attachment.insert_many(random_keys(batch, absent + first));
        static_cast<void>(::getppid());
        attachment.erase_many(random_keys(batch, absent + first));
        if (step % 13 != 5) continue;
        attachment.sync();
        note_synced();
      }
    }
  });
  const auto holds_synced_keys = [](const std::string* file, run_progress reached) {
    BOOST_REQUIRE(file != nullptr);
    BOOST_REQUIRE(holds_all(load<filter>(bytes_of(*file)), random_keys(batch * reached.synced)));
  };
  run.for_each_power_cut(5, holds_synced_keys);
  // A copy that reads a sealed header and then cells that have changed cannot be told from damage.
  run.for_each_slow_copy(
      5, [](run_progress reached) { return reached.begun > steps; }, holds_synced_keys);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

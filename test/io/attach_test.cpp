// Files whose cells several processes map and update, while those processes race, fork and die.
#include "bloomery/attach.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <boost/test/unit_test.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using bit_filter = concurrent_filter<key>;
using counter_filter = concurrent_counting_filter<key>;

struct attach_fixture {
  scratch_directory scratch;
  std::filesystem::path path = scratch / "filter";

  [[nodiscard]] bool sealed() const { return image_reader(file_source(path)).sealed(); }
};

/// Runs `work` in a forked child, which exits with 1 if that throws, and otherwise with 0.
template <std::invocable Work>
pid_t run_in_child(Work work) {
  const pid_t child = ::fork();
  if (child != 0) return child;
  try {
    work();
  } catch (...) {
    ::_exit(1);
  }
  ::_exit(0);
}

int wait_for(pid_t child) {
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(attached, attach_fixture)

BOOST_AUTO_TEST_CASE(racing_attachments_lose_no_change_and_never_make_a_load_fail) {
  counting_filter<key> expected(50'000, 0.01);
  save(expected, path);
  std::vector<pid_t> writers;
  for (std::size_t writer = 0; writer < 3; ++writer) {
    writers.push_back(run_in_child([&] {
      for (std::size_t round = 0; round < 30; ++round) {
        auto attachment = attach<counter_filter>(path);
        attachment.insert_many(random_keys(200, (writer * 30 + round) * 100));
        attachment.erase_many(random_keys(100, (writer * 30 + round + 1) * 100));
      }
    }));
  }
  for (const pid_t child : writers) {
    int status = -1;
    while (::waitpid(child, &status, WNOHANG) == 0) {
      BOOST_REQUIRE(load<counter_filter>(path).shape() == map<counter_filter>(path).shape());
    }
    BOOST_CHECK_EQUAL(status, 0);
  }
  expected.insert_many(random_keys(9000));
  BOOST_CHECK(contents_of(path) == saved(expected));
}

BOOST_AUTO_TEST_CASE(a_killed_process_loses_no_insert_and_blocks_no_other_process) {
  save(bit_filter(10'000, 0.01), path);
  const auto insert_and_die = [&] {
    auto attachment = attach<bit_filter>(path);
    attachment.insert_many(random_keys(5000));
    std::raise(SIGKILL);
  };
  BOOST_CHECK(WIFSIGNALED(wait_for(run_in_child(insert_and_die))));
  BOOST_CHECK(!sealed());
  BOOST_CHECK(holds_all(load<bit_filter>(path), random_keys(5000)));
  BOOST_CHECK(attach<bit_filter>(path).insert(absent));
  BOOST_CHECK(sealed());
  BOOST_CHECK(holds_all(map<bit_filter>(path), random_keys(5000)));
  wait_for(run_in_child(insert_and_die));
  save(load<bit_filter>(path), path);
  BOOST_CHECK(sealed());
}

BOOST_AUTO_TEST_CASE(a_forked_child_that_detaches_does_not_seal_the_file_under_its_parent) {
  save(bit_filter(100, 0.01), path);
  std::optional attachment = attach<bit_filter>(path);
  const pid_t child = run_in_child([&] {
    attachment->insert(1);
    attachment.reset();
  });
  BOOST_CHECK_EQUAL(wait_for(child), 0);
  BOOST_CHECK(!sealed());
  BOOST_CHECK(attachment->may_contain(1));
}

BOOST_AUTO_TEST_CASE(sync_throws_if_the_file_has_been_replaced) {
  save(bit_filter(100, 0.01), path);
  save(bit_filter(100, 0.01), scratch / "other");
  auto attachment = attach<bit_filter>(path);
  std::filesystem::rename(scratch / "other", path);
  check_throws<std::system_error>([&] { attachment.sync(); }, {"replaced"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

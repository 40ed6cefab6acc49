// Attached files on failing disks, bind mounts, NFS and XFS, and with hard links. The system calls
// are mocked to behave as their manual pages describe.
#include <fcntl.h>
#include <linux/falloc.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <optional>
#include <sstream>

#include "bloomery/attach.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/system_calls.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using logging_filter = blocked_filter<key>;
using mapped_filter = concurrent_filter<key>;

struct saved_file_fixture {
  scratch_directory scratch;
  std::filesystem::path path = scratch / "filter";
  std::string original = saved(filled<logging_filter>(100'000));

  saved_file_fixture() { set_contents(path, original); }

  template <class Filter>
  void attach_and_insert() const {
    attach<Filter>(path).insert(absent);
  }
};

/// Returns the dirty bytes of the mapping that begins at `address`.
std::uint64_t dirty_bytes(std::uint64_t address) {
  std::istringstream maps(contents_of("/proc/self/smaps"));
  std::uint64_t total = 0;
  bool in_mapping = false;
  for (std::string name, rest; maps >> name && std::getline(maps, rest);) {
    if (!name.ends_with(':')) in_mapping = std::stoull(name, nullptr, 16) == address;
    if (in_mapping && (name == "Shared_Dirty:" || name == "Private_Dirty:")) {
      total += 1024 * std::stoull(rest);
    }
  }
  return total;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(file_systems, saved_file_fixture)

// Linux reports a writeback error once, and marks the failed pages as clean.
BOOST_AUTO_TEST_CASE(after_a_failed_msync_the_next_one_writes_every_page_again) {
  // The first msync is that of attaching, the second of `sync`, and the third of sealing.
  for (const auto& scenario : {std::pair(1, false), {2, false}, {3, false}, {2, true}}) {
    const int failing = scenario.first;
    const bool on_an_old_kernel = scenario.second;
    BOOST_TEST_INFO_SCOPE("msync " << failing);
    set_contents(path, original);
    const auto attach_and_sync = [&] {
      for (int tries = 0; tries < 2; ++tries) {
        try {
          auto attachment = attach<mapped_filter>(path);
          attachment.insert(absent);
          attachment.sync();
        } catch (const std::system_error&) {
        }
      }
    };
    int msync_calls = 0;
    std::uint64_t failed_mapping = 0;
    std::uint64_t dirty_afterwards = 0;
    with_mocked_calls(attach_and_sync, [&](const seccomp_data& call) -> call_result {
      if (call.nr == SYS_munmap && call.args[0] == failed_mapping) {
        dirty_afterwards = dirty_bytes(std::exchange(failed_mapping, 0));
      }
      if (call.nr == SYS_madvise && on_an_old_kernel) return -EINVAL;
      if (call.nr != SYS_msync || ++msync_calls != failing) return {};
      failed_mapping = call.args[0];
      ::msync(&pointee<char>(call, 0), call.args[1], MS_SYNC);
      return -EIO;
    });
    BOOST_CHECK_GE(dirty_afterwards, original.size());
    BOOST_CHECK(image_reader(file_source(path)).sealed());
    BOOST_CHECK(load<mapped_filter>(path).may_contain(absent));
  }
}

BOOST_AUTO_TEST_CASE(a_bind_mounted_file_is_refused_before_any_work) {
  const auto as_a_mount_point = [](const seccomp_data& call) -> call_result {
    if (call.nr != SYS_statx) return {};
    pointee<struct statx>(call, 4).stx_attributes = STATX_ATTR_MOUNT_ROOT;
    return 0;
  };
  const auto check_refused = [&](const std::function<void()>& work) {
    check_throws<std::system_error>([&] { with_mocked_calls(work, as_a_mount_point); },
                                    {"mounted by itself", "mount the folder"});
    BOOST_CHECK(contents_of(path) == original);
  };
  check_refused([&] { static_cast<void>(attach<logging_filter>(path)); });
  check_refused([&] { save(logging_filter(), path); });
  with_mocked_calls([&] { attach_and_insert<mapped_filter>(); }, as_a_mount_point);
  BOOST_CHECK(load<mapped_filter>(path).may_contain(absent));
}

BOOST_AUTO_TEST_CASE(on_a_network_file_system_a_filter_can_log_but_not_share_its_cells) {
  const auto as_on_nfs = [](const seccomp_data& call) -> call_result {
    if (call.nr != SYS_fstatfs) return {};
    pointee<struct statfs>(call, 1).f_type = NFS_SUPER_MAGIC;
    return 0;
  };
  check_throws<std::system_error>(
      [&] { with_mocked_calls([&] { attach_and_insert<mapped_filter>(); }, as_on_nfs); },
      {"network file system", "logs its changes"});
  BOOST_CHECK(contents_of(path) == original);
  with_mocked_calls([&] { attach_and_insert<logging_filter>(); }, as_on_nfs);
  BOOST_CHECK(load<logging_filter>(path).may_contain(absent));
}

// On a full disk, XFS refuses `fallocate` even for blocks that are already allocated.
BOOST_AUTO_TEST_CASE(only_holes_and_reflinked_blocks_need_free_space) {
  const auto attach_with_extent = [&](std::uint32_t flags, long fallocate_result) {
    std::uint64_t unshared = 0;
    with_mocked_calls([&] { attach_and_insert<mapped_filter>(); },
                      [&](const seccomp_data& call) -> call_result {
                        if (call.nr == SYS_fallocate) {
                          if (call.args[1] == FALLOC_FL_UNSHARE_RANGE) unshared += call.args[3];
                          return fallocate_result;
                        }
                        if (call.nr != SYS_ioctl || call.args[1] != FS_IOC_FIEMAP) return {};
                        fiemap& query = pointee<fiemap>(call, 2);
                        query.fm_mapped_extents = 1;
                        fiemap_extent& whole = *+query.fm_extents;
                        whole.fe_length = 1 << 20;
                        whole.fe_flags = flags | FIEMAP_EXTENT_LAST;
                        return 0;
                      });
    return unshared;
  };
  check_throws<std::system_error>([&] { return attach_with_extent(FIEMAP_EXTENT_SHARED, -ENOSPC); },
                                  {"reserve disk space"});
  BOOST_CHECK(contents_of(path) == original);
  BOOST_CHECK_EQUAL(attach_with_extent(FIEMAP_EXTENT_SHARED, 0), original.size());
  BOOST_CHECK_EQUAL(attach_with_extent(0, -ENOSPC), 0U);
}

BOOST_AUTO_TEST_CASE(only_one_of_two_attaches_if_they_race_during_a_lock_downgrade) {
  std::optional<attached_filter<logging_filter>> second;
  int exclusive_fd = -1;
  const auto attach_during_downgrade = [&](const seccomp_data& call) -> call_result {
    if (call.nr != SYS_flock || second) return {};
    const auto fd = static_cast<int>(call.args[0]);
    if (fd == exclusive_fd && (call.args[1] & LOCK_SH) != 0) {
      ::flock(fd, LOCK_UN);
      second = attach<logging_filter>(path);
    }
    exclusive_fd = (call.args[1] & LOCK_EX) != 0 ? fd : -1;
    return {};
  };
  check_throws<std::system_error>([&] {
    with_mocked_calls([&] { attach_and_insert<logging_filter>(); }, attach_during_downgrade);
  });
  BOOST_REQUIRE(second.has_value());
  second->insert(absent + 1);
  second->sync();
  BOOST_CHECK(load<logging_filter>(path).may_contain(absent + 1));
}

using attachment_modes = std::tuple<logging_filter, mapped_filter>;

BOOST_AUTO_TEST_CASE_TEMPLATE(an_earlier_hard_link_keeps_its_contents, Filter, attachment_modes) {
  for (const char* const name : {"of a sealed file", "of one that a crash left"}) {
    std::filesystem::create_hard_link(path, scratch / name);
    std::optional attached = attach<Filter>(path);
    attached->insert_many(random_keys(100, absent + original.size()));
    attached->sync();
    BOOST_CHECK(contents_of(scratch / name) == original);
    const std::string crashed = contents_of(path);
    attached.reset();
    BOOST_CHECK(contents_of(scratch / name) == original);
    BOOST_CHECK(holds_all(load<Filter>(path), random_keys(100, absent + original.size())));
    set_contents(path, original = crashed);
  }
}

BOOST_AUTO_TEST_CASE(attachments_still_share_a_file_that_gets_a_hard_link_later) {
  auto first = attach<mapped_filter>(path);
  std::filesystem::create_hard_link(path, scratch / "later");
  attach_and_insert<mapped_filter>();
  BOOST_CHECK(first.may_contain(absent));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

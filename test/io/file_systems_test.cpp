// Attached files where file systems, mounts and disks are not the plain ones. Their answers are
// mocked as their manual pages give them.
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
using sharing_filter = concurrent_filter<key>;

struct stored_blocks {
  scratch_directory scratch;
  std::filesystem::path path = scratch / "filter";
  std::string before = saved(filled<logging_filter>(100'000));

  stored_blocks() { set_contents(path, before); }

  template <class Filter>
  void attach_and_insert() const {
    attach<Filter>(path).insert(absent);
  }
};

/// The dirty bytes of the mapping that begins at `address`.
std::uint64_t dirty_bytes(std::uint64_t address) {
  std::istringstream maps(contents_of("/proc/self/smaps"));
  std::uint64_t total = 0;
  bool is_wanted = false;
  for (std::string name, rest; maps >> name && std::getline(maps, rest);) {
    if (!name.ends_with(':')) is_wanted = std::stoull(name, nullptr, 16) == address;
    if (is_wanted && (name == "Shared_Dirty:" || name == "Private_Dirty:")) {
      total += 1024 * std::stoull(rest);
    }
  }
  return total;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(file_systems, stored_blocks)

// Linux reports a failed write once, and takes its pages for clean from then on.
BOOST_AUTO_TEST_CASE(after_a_flush_has_failed_the_next_one_writes_every_page_again) {
  // The flushes are those of attaching, of `sync` and of sealing.
  for (const auto& each : {std::pair(1, false), {2, false}, {3, false}, {2, true}}) {
    const int failing = each.first;
    const bool on_an_old_kernel = each.second;
    BOOST_TEST_INFO_SCOPE("flush " << failing);
    set_contents(path, before);
    const auto attach_and_sync = [&] {
      for (int tries = 0; tries < 2; ++tries) {
        try {
          auto shared = attach<sharing_filter>(path);
          shared.insert(absent);
          shared.sync();
        } catch (const std::system_error&) {
        }
      }
    };
    int flushes = 0;
    std::uint64_t failed_mapping = 0;
    std::uint64_t dirty_afterwards = 0;
    with_mocked_calls(attach_and_sync, [&](const seccomp_data& call) -> call_result {
      if (call.nr == SYS_munmap && call.args[0] == failed_mapping) {
        dirty_afterwards = dirty_bytes(std::exchange(failed_mapping, 0));
      }
      if (call.nr == SYS_madvise && on_an_old_kernel) return -EINVAL;
      if (call.nr != SYS_msync || ++flushes != failing) return {};
      failed_mapping = call.args[0];
      ::msync(&pointee<char>(call, 0), call.args[1], MS_SYNC);
      return -EIO;
    });
    BOOST_CHECK_GE(dirty_afterwards, before.size());
    BOOST_CHECK(image_reader(file_source(path)).sealed());
    BOOST_CHECK(load<sharing_filter>(path).may_contain(absent));
  }
}

BOOST_AUTO_TEST_CASE(a_file_that_is_mounted_by_itself_is_refused_before_any_work) {
  const auto as_a_mount_point = [](const seccomp_data& call) -> call_result {
    if (call.nr != SYS_statx) return {};
    pointee<struct statx>(call, 4).stx_attributes = STATX_ATTR_MOUNT_ROOT;
    return 0;
  };
  const auto refused = [&](const std::function<void()>& work) {
    check_throws<std::system_error>([&] { with_mocked_calls(work, as_a_mount_point); },
                                    {"mounted by itself", "mount the folder"});
    BOOST_CHECK(contents_of(path) == before);
  };
  refused([&] { static_cast<void>(attach<logging_filter>(path)); });
  refused([&] { save(logging_filter(), path); });
  with_mocked_calls([&] { attach_and_insert<sharing_filter>(); }, as_a_mount_point);
  BOOST_CHECK(load<sharing_filter>(path).may_contain(absent));
}

BOOST_AUTO_TEST_CASE(on_a_network_file_system_a_filter_can_log_but_not_share_its_cells) {
  const auto as_on_nfs = [](const seccomp_data& call) -> call_result {
    if (call.nr != SYS_fstatfs) return {};
    pointee<struct statfs>(call, 1).f_type = NFS_SUPER_MAGIC;
    return 0;
  };
  check_throws<std::system_error>(
      [&] { with_mocked_calls([&] { attach_and_insert<sharing_filter>(); }, as_on_nfs); },
      {"network file system", "logs its changes"});
  BOOST_CHECK(contents_of(path) == before);
  with_mocked_calls([&] { attach_and_insert<logging_filter>(); }, as_on_nfs);
  BOOST_CHECK(load<logging_filter>(path).may_contain(absent));
}

// XFS refuses `fallocate` on a full disk even for blocks that the file has.
BOOST_AUTO_TEST_CASE(only_holes_and_blocks_that_a_copy_shares_need_room) {
  const auto attach_with_extent = [&](std::uint32_t flags, long fallocate_result) {
    std::uint64_t unshared = 0;
    with_mocked_calls([&] { attach_and_insert<sharing_filter>(); },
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
                                  {"find room"});
  BOOST_CHECK(contents_of(path) == before);
  BOOST_CHECK_EQUAL(attach_with_extent(FIEMAP_EXTENT_SHARED, 0), before.size());
  BOOST_CHECK_EQUAL(attach_with_extent(0, -ENOSPC), 0U);
}

BOOST_AUTO_TEST_CASE(of_two_who_meet_while_a_lock_is_converted_only_one_attaches) {
  std::optional<attached_filter<logging_filter>> second;
  int held_alone = -1;
  const auto let_another_in = [&](const seccomp_data& call) -> call_result {
    if (call.nr != SYS_flock || second) return {};
    const auto handle = static_cast<int>(call.args[0]);
    if (handle == held_alone && (call.args[1] & LOCK_SH) != 0) {
      ::flock(handle, LOCK_UN);
      second = attach<logging_filter>(path);
    }
    held_alone = (call.args[1] & LOCK_EX) != 0 ? handle : -1;
    return {};
  };
  check_throws<std::system_error>(
      [&] { with_mocked_calls([&] { attach_and_insert<logging_filter>(); }, let_another_in); });
  BOOST_REQUIRE(second.has_value());
  second->insert(absent + 1);
  second->sync();
  BOOST_CHECK(load<logging_filter>(path).may_contain(absent + 1));
}

using both_ways = std::tuple<logging_filter, sharing_filter>;

BOOST_AUTO_TEST_CASE_TEMPLATE(a_hard_link_keeps_what_it_had, Filter, both_ways) {
  for (const char* const name : {"of a sealed file", "of one that a crash left"}) {
    std::filesystem::create_hard_link(path, scratch / name);
    std::optional attached = attach<Filter>(path);
    attached->insert_many(random_keys(100, absent + before.size()));
    attached->sync();
    BOOST_CHECK(contents_of(scratch / name) == before);
    const std::string crashed = contents_of(path);
    attached.reset();
    BOOST_CHECK(contents_of(scratch / name) == before);
    BOOST_CHECK(holds_all(load<Filter>(path), random_keys(100, absent + before.size())));
    set_contents(path, before = crashed);
  }
}

BOOST_AUTO_TEST_CASE(a_link_that_is_made_later_does_not_part_those_who_share_a_file) {
  auto first = attach<sharing_filter>(path);
  std::filesystem::create_hard_link(path, scratch / "later");
  attach_and_insert<sharing_filter>();
  BOOST_CHECK(first.may_contain(absent));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

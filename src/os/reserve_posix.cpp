// `file::reserve_blocks` on POSIX systems: preallocates the disk blocks of a file that will be
// changed through a memory mapping. Only Linux can allocate; other systems just check free space.
#ifndef _WIN32

#include <sys/statvfs.h>
#ifdef __linux__
#include <linux/falloc.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#endif

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "posix_file.hpp"

namespace bloomery::detail {
namespace {

constexpr std::string_view reserve_action = "reserve disk space for";

/// A byte range of a file in which a write would have to allocate blocks.
struct unreserved_range {
  std::uint64_t offset;
  std::uint64_t size;
  /// A copy of the file uses the same blocks, as after `cp` on XFS. Otherwise the range is a hole.
  bool is_reflinked;
};

/// Lists the holes and reflinked extents of a file with the FIEMAP ioctl. Returns `std::nullopt` if
/// the system or the file system lacks that ioctl.
std::optional<std::vector<unreserved_range>> find_unreserved_ranges(
    [[maybe_unused]] int fd, [[maybe_unused]] std::uint64_t file_size) {
#ifdef __linux__
  constexpr std::size_t extents_per_call = 64;
  std::vector<unreserved_range> ranges;
  std::uint64_t scanned = 0;
  while (scanned < file_size) {
    alignas(fiemap) std::array<char, sizeof(fiemap) + extents_per_call * sizeof(fiemap_extent)>
        buffer{};
    fiemap& query = *reinterpret_cast<fiemap*>(buffer.data());
    query.fm_start = scanned;
    query.fm_length = file_size - scanned;
    query.fm_extent_count = extents_per_call;
    if (::ioctl(fd, FS_IOC_FIEMAP, &query) != 0) return std::nullopt;
    if (query.fm_mapped_extents == 0) break;
    for (const fiemap_extent& entry : std::span(+query.fm_extents, query.fm_mapped_extents)) {
      const std::uint64_t start = std::clamp<std::uint64_t>(entry.fe_logical, scanned, file_size);
      if (start != scanned) ranges.push_back({scanned, start - scanned, false});
      scanned = std::clamp<std::uint64_t>(entry.fe_logical + entry.fe_length, start, file_size);
      if ((entry.fe_flags & FIEMAP_EXTENT_SHARED) != 0 && start != scanned) {
        ranges.push_back({start, scanned - start, true});
      }
    }
  }
  if (scanned < file_size) ranges.push_back({scanned, file_size - scanned, false});
  return ranges;
#else
  return std::nullopt;
#endif
}

/// Allocates blocks for `range`, if the file system can. It avoids `posix_fallocate`, which glibc
/// emulates by writing zeros, and those could overwrite another process's inserts.
void allocate_range([[maybe_unused]] int fd, [[maybe_unused]] unreserved_range range,
                    [[maybe_unused]] const std::filesystem::path& name) {
#ifdef __linux__
  // XFS needs free space for the whole length of a call, even for blocks that are allocated.
  constexpr std::uint64_t bytes_per_call = 1 << 22;
  for (std::uint64_t done = 0; done < range.size; done += bytes_per_call) {
    checked_call(reserve_action, name, [&] {
      const int result =
          ::fallocate(fd, range.is_reflinked ? FALLOC_FL_UNSHARE_RANGE : 0,
                      static_cast<off_t>(range.offset + done),
                      static_cast<off_t>(std::min(bytes_per_call, range.size - done)));
      return result != 0 && is_unsupported(errno) ? 0 : result;
    });
  }
#endif
}

}  // namespace

void os::file::reserve_blocks() const {
  const struct stat status = status_of(handle_, name_);
  const auto size = static_cast<std::uint64_t>(status.st_size);
  std::optional<std::vector<unreserved_range>> ranges = find_unreserved_ranges(handle_, size);
  std::uint64_t needed = 0;
  if (ranges) {
    for (const unreserved_range& range : *ranges) needed += range.size;
  } else {  // The block count tells how large the holes are, but not where.
    constexpr std::uint64_t block_bytes = 512;
    needed = size - std::min(size, static_cast<std::uint64_t>(status.st_blocks) * block_bytes);
    ranges.emplace({unreserved_range{0, size, false}});
  }
  if (needed == 0) return;
  // Free space is checked first, since a failed `fallocate` may keep all the blocks that it got.
  if (struct statvfs disk{}; ::fstatvfs(handle_, &disk) == 0 && disk.f_blocks != 0 &&
                             std::uint64_t{disk.f_bavail} * disk.f_frsize < needed) {
    fail_io(ENOSPC, reserve_action, name_);
  }
  for (const unreserved_range& range : *ranges) allocate_range(handle_, range, name_);
}

}  // namespace bloomery::detail

#endif

// Setting the disk's blocks aside for a file that will be changed through a mapping.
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

constexpr std::string_view finding_room = "find room on the disk for";

/// A part of a file whose next write would have to allocate.
struct unreserved_range {
  std::uint64_t first;
  std::uint64_t size;
  bool is_shared;  ///< With a copy, such as `cp` makes on XFS. Otherwise it is a hole.
};

/// None if the file system does not show a file's extents.
std::optional<std::vector<unreserved_range>> unreserved_ranges(
    [[maybe_unused]] int handle, [[maybe_unused]] std::uint64_t size) {
#ifdef __linux__
  constexpr std::size_t extents_at_once = 64;
  std::vector<unreserved_range> ranges;
  std::uint64_t done = 0;
  while (done < size) {
    alignas(fiemap) std::array<char, sizeof(fiemap) + extents_at_once * sizeof(fiemap_extent)>
        room{};
    fiemap& query = *reinterpret_cast<fiemap*>(room.data());
    query.fm_start = done;
    query.fm_length = size - done;
    query.fm_extent_count = extents_at_once;
    if (::ioctl(handle, FS_IOC_FIEMAP, &query) != 0) return std::nullopt;
    if (query.fm_mapped_extents == 0) break;
    for (const fiemap_extent& each : std::span(+query.fm_extents, query.fm_mapped_extents)) {
      const std::uint64_t first = std::clamp<std::uint64_t>(each.fe_logical, done, size);
      if (first != done) ranges.push_back({done, first - done, false});
      done = std::clamp<std::uint64_t>(each.fe_logical + each.fe_length, first, size);
      if ((each.fe_flags & FIEMAP_EXTENT_SHARED) != 0 && first != done) {
        ranges.push_back({first, done - first, true});
      }
    }
  }
  if (done < size) ranges.push_back({done, size - done, false});
  return ranges;
#else
  return std::nullopt;
#endif
}

// Not posix_fallocate: where glibc emulates that, it writes zeros over other processes' inserts.
void allocate_range([[maybe_unused]] int handle, [[maybe_unused]] unreserved_range range,
                    [[maybe_unused]] const std::filesystem::path& name) {
#ifdef __linux__
  // XFS wants as much free room as a call names, even where it has just allocated all of that.
  constexpr std::uint64_t piece = 1 << 22;
  for (std::uint64_t done = 0; done < range.size; done += piece) {
    transfer(finding_room, name, [&] {
      const int result = ::fallocate(handle, range.is_shared ? FALLOC_FL_UNSHARE_RANGE : 0,
                                     static_cast<off_t>(range.first + done),
                                     static_cast<off_t>(std::min(piece, range.size - done)));
      return result != 0 && is_unsupported(errno) ? 0 : result;
    });
  }
#endif
}

}  // namespace

void os::file::reserve_blocks() const {
  const struct stat status = status_of(handle_, name_);
  const auto size = static_cast<std::uint64_t>(status.st_size);
  std::optional<std::vector<unreserved_range>> ranges = unreserved_ranges(handle_, size);
  std::uint64_t needed = 0;
  if (ranges) {
    for (const unreserved_range& each : *ranges) needed += each.size;
  } else {  // Only the number of blocks tells of holes, which may then be anywhere.
    constexpr std::uint64_t block_bytes = 512;
    needed = size - std::min(size, static_cast<std::uint64_t>(status.st_blocks) * block_bytes);
    ranges.emplace({unreserved_range{0, size, false}});
  }
  if (needed == 0) return;
  // Asked first, since an allocation that fails may keep all that it could get.
  if (struct statvfs disk{}; ::fstatvfs(handle_, &disk) == 0 && disk.f_blocks != 0 &&
                             std::uint64_t{disk.f_bavail} * disk.f_frsize < needed) {
    fail_io(ENOSPC, finding_room, name_);
  }
  for (const unreserved_range& each : *ranges) allocate_range(handle_, each, name_);
}

}  // namespace bloomery::detail

#endif

// Notices that a mapped file is written over in place, as `cp` does and `save` does not.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "../../format/frame.hpp"
#include "../../os/posix_file.hpp"
#include "../commands/commands.hpp"

namespace bloomery::cli {

class overwrite_watch {
 public:
  /// Make it before the file is checked. From then on, reading a page that the file has lost ends
  /// the process with a message.
  explicit overwrite_watch(const std::string& path)
      : path_(path), file_(path, O_RDONLY, 0, path), first_(look()) {
    std::signal(SIGBUS, end_on_lost_page);
  }

  /// Throws unless the answers so far came from the filter that was checked. One that has been seen
  /// attached may change its cells or get a log, but keeps its descriptor.
  void check() {
    const state now = look();
    const bool untouched =
        now.size == first_.size && now.changed_nanoseconds == first_.changed_nanoseconds;
    if (now.descriptor_checksum == first_.descriptor_checksum &&
        (untouched || (was_attached_ && now.size >= first_.size))) {
      return;
    }
    detail::fail<std::runtime_error>(path_, " was written over while it was read", advice);
  }

 private:
  static constexpr std::string_view advice =
      "; to replace a filter that is in use, rename a copy to it";
  static void end_on_lost_page(int /*signal*/) {
    for (const std::string_view part :
         {std::string_view("bloomery: a filter file was cut short or failed while it was read"),
          advice, std::string_view("\n")}) {
      [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, part.data(), part.size());
    }
    ::_exit(static_cast<int>(exit_status::trouble));
  }

  struct state {
    off_t size = 0;
    std::int64_t changed_nanoseconds = 0;
    std::uint64_t descriptor_checksum = 0;
  };

  [[nodiscard]] state look() {
    const struct stat status = file_.status();
#ifdef __APPLE__
    const timespec changed = status.st_mtimespec;
#else
    const timespec changed = status.st_mtim;
#endif
    // That much of the descriptor has the kind, the seed and the capacity, and no checksum of
    // cells.
    std::array<std::byte, frame::preamble_bytes + 96> start{};
    file_.transfer("read", [&] { return ::pread(file_.handle(), start.data(), start.size(), 0); });
    was_attached_ = was_attached_ || start[frame::state_at] != std::byte{0};
    return {status.st_size, changed.tv_sec * 1'000'000'000 + changed.tv_nsec,
            detail::xxh3(std::span(start).subspan(frame::preamble_bytes))};
  }

  std::string path_;
  detail::posix_file file_;
  bool was_attached_ = false;
  state first_;
};

}  // namespace bloomery::cli

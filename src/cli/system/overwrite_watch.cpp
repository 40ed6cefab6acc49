// Compares a file's size, its modification time and the start of the filter's stored `descriptor`
// with those that the file had when it was opened.
#include "overwrite_watch.hpp"

#include <array>
#include <csignal>
#include <stdexcept>

#include "../../format/frame.hpp"
#include "../../os/posix_file.hpp"
#include "../commands/commands.hpp"
#include "bloomery/detail/fields.hpp"

namespace bloomery::cli {
namespace {

constexpr std::string_view overwrite_advice =
    "; to replace a filter that is in use, rename a copy to it";

/// Uses only async-signal-safe calls.
void exit_on_sigbus(int /*signal*/) {
  for (const std::string_view part :
       {std::string_view("bloomery: a filter file was cut short or failed while it was read"),
        overwrite_advice, std::string_view("\n")}) {
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, part.data(), part.size());
  }
  ::_exit(static_cast<int>(exit_status::trouble));
}

}  // namespace

overwrite_watch::overwrite_watch(const std::string& path)
    : path_(path),
      file_(std::make_unique<detail::posix_file>(path, O_RDONLY, 0, path)),
      original_(read_version()) {
  std::signal(SIGBUS, exit_on_sigbus);
}

overwrite_watch::~overwrite_watch() = default;

void overwrite_watch::check() {
  const file_version now = read_version();
  const bool unmodified = now.size_bytes == original_.size_bytes &&
                          now.modified_nanoseconds == original_.modified_nanoseconds;
  if (now.descriptor_start_hash == original_.descriptor_start_hash &&
      (unmodified || (was_unsealed_ && now.size_bytes >= original_.size_bytes))) {
    return;
  }
  detail::fail<std::runtime_error>(path_, " was written over while it was read", overwrite_advice);
}

overwrite_watch::file_version overwrite_watch::read_version() {
  const struct stat status = file_->status();
#ifdef __APPLE__
  const timespec modified = status.st_mtimespec;
#else
  const timespec modified = status.st_mtim;
#endif
  // The first 96 bytes of the filter's descriptor include the kind, the seed and the capacity. They
  // include none of the cells' checksums, which attaching the file would change.
  std::array<std::byte, frame::preamble_bytes + 96> start{};
  file_->checked_call("read",
                      [&] { return ::pread(file_->handle(), start.data(), start.size(), 0); });
  was_unsealed_ = was_unsealed_ || start[frame::state_offset] != std::byte{0};
  return {status.st_size, modified.tv_sec * 1'000'000'000 + modified.tv_nsec,
          detail::xxh3(std::span(start).subspan(frame::preamble_bytes))};
}

}  // namespace bloomery::cli

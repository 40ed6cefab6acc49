// Takes the lock with `flock`, and reads a locked file through its descriptor.
#include "file_lock.hpp"

#include <sys/file.h>

#include <utility>

#include "../../os/posix_file.hpp"
#include "../terminal/console.hpp"
#include "../terminal/stop_signals.hpp"

namespace bloomery::cli {
namespace {

/// The file that this process has locked. A command changes at most one.
std::weak_ptr<detail::posix_file> locked_file;

}  // namespace

file_lock::file_lock(const std::filesystem::path& path) {
  std::shared_ptr<detail::posix_file> opened;
  bool has_waited = false;
  // The previous holder may have renamed a new file over the one that we waited for.
  do {
    opened = std::make_shared<detail::posix_file>(path, O_RDWR | O_NONBLOCK, 0, path);
    static_cast<void>(opened->regular_size("change"));  // Throws for a special file.
    if (opened->try_lock_to_replace() == detail::posix_file::lock_attempt::taken) continue;
    if (!std::exchange(has_waited, true)) {
      print_error("waiting for another command to finish changing " + path.string());
    }
    opened->checked_call("lock", [&] {
      throw_if_stop_requested();
      return ::flock(opened->handle(), LOCK_EX);
    });
  } while (!opened->is_at(path));
  locked_file = opened;
  file_ = std::move(opened);
}

file_lock::file_lock(std::shared_ptr<detail::os::file> locked) : file_(std::move(locked)) {
  locked_file = std::static_pointer_cast<detail::posix_file>(file_);
}

byte_source file_lock::source_of(const std::filesystem::path& path) {
  const std::shared_ptr<detail::posix_file> file = locked_file.lock();
  if (!file || !file->is_at(path)) return file_source(path);
  file->check(::lseek(file->handle(), 0, SEEK_SET), "read");
  return {[file](std::span<std::byte> buffer) { return file->read(buffer); },
          static_cast<std::uint64_t>(file->status().st_size)};
}

}  // namespace bloomery::cli

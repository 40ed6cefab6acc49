// Makes the commands that change one filter file take turns.
#pragma once

#include <sys/file.h>

#include <filesystem>
#include <memory>
#include <utility>

#include "../../os/posix_file.hpp"
#include "../terminal/console.hpp"
#include "../terminal/stop_signals.hpp"
#include "bloomery/bytes.hpp"

namespace bloomery::cli {

/// An advisory lock on the file itself, so it follows links, leaves nothing behind, and ends with
/// the process. Readers need none, because a save replaces the file whole.
class file_lock {
 public:
  /// Waits for its turn, and says so. Throws `std::system_error` if the file is missing,
  /// write-protected, attached or no regular file.
  explicit file_lock(const std::filesystem::path& path) {
    bool has_waited = false;
    // The command before us may have put a new file in place of the one that we waited for.
    do {
      file_ = std::make_shared<detail::posix_file>(path, O_RDWR | O_NONBLOCK, 0, path);
      static_cast<void>(file_->regular_size("change"));
      if (file_->try_lock_to_replace() == detail::posix_file::lock_attempt::taken) continue;
      if (!std::exchange(has_waited, true)) {
        complain("waiting for another command to finish changing " + path.string());
      }
      file_->transfer("lock", [&] {
        check_not_stopped();
        return ::flock(file_->handle(), LOCK_EX);
      });
    } while (!file_->is_at(path));
    latest = file_;
  }

  /// Takes over a file that is locked already.
  explicit file_lock(std::shared_ptr<detail::posix_file> locked) : file_(std::move(locked)) {
    latest = file_;
  }

  [[nodiscard]] std::shared_ptr<detail::posix_file> file() const { return file_; }

  /// As `file_source`, but through the locked descriptor if this command has locked the file: on
  /// SMB, a lock shuts out every other one.
  [[nodiscard]] static byte_source source_of(const std::filesystem::path& path) {
    const std::shared_ptr<detail::posix_file> file = latest.lock();
    if (!file || !file->is_at(path)) return file_source(path);
    file->check(::lseek(file->handle(), 0, SEEK_SET), "read");
    return {[file](std::span<std::byte> into) { return file->read(into); },
            static_cast<std::uint64_t>(file->status().st_size)};
  }

 private:
  /// A command changes one file.
  static inline std::weak_ptr<detail::posix_file> latest;

  std::shared_ptr<detail::posix_file> file_;
};

}  // namespace bloomery::cli

// The advisory lock that makes commands which change one filter file run one after another.
#pragma once

#include <filesystem>
#include <memory>

#include "../../os/system.hpp"
#include "bloomery/bytes.hpp"

namespace bloomery::cli {

/// An exclusive `flock` on the filter file itself. So it follows links, leaves no lock file behind,
/// and ends with the process. Readers take no lock: a save replaces the file atomically, and a
/// checkpoint only adds to the log at the end of the file.
class file_lock {
 public:
  /// Locks the file. If another command holds the lock, says so on standard error and waits. Throws
  /// `std::system_error` if the file is missing, read-only, in use by an `attached_filter`, or not
  /// a regular file. Throws `stop_requested` if a deferred stop signal ends the wait.
  explicit file_lock(const std::filesystem::path& path);

  /// Takes over the new file that `os::replace_file` has locked.
  explicit file_lock(std::shared_ptr<detail::os::file> locked);

  [[nodiscard]] const std::shared_ptr<detail::os::file>& file() const noexcept { return file_; }

  /// Returns the bytes of the file, like `file_source`. If this process has locked the file, they
  /// are read through the file descriptor that holds the lock, because on SMB a lock blocks reads
  /// through every other one.
  [[nodiscard]] static byte_source source_of(const std::filesystem::path& path);

 private:
  std::shared_ptr<detail::os::file> file_;
};

}  // namespace bloomery::cli

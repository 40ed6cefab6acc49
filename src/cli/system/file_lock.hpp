// The advisory lock that makes commands which change one filter file run one after another.
#pragma once

#include <filesystem>
#include <memory>

#include "../../os/system.hpp"
#include "bloomery/bytes.hpp"

namespace bloomery::cli {

/// An exclusive `flock` on the filter file itself. So it follows links, leaves no lock file behind,
/// and ends with the process. Readers need no lock, because a save replaces the file atomically.
class file_lock {
 public:
  /// Locks the file. If another command has it, says so on standard error and waits. Throws
  /// `std::system_error` if the file is missing, read-only, attached or not a regular file.
  explicit file_lock(const std::filesystem::path& path);

  /// Takes over the new file that `os::replace_file` has locked.
  explicit file_lock(std::shared_ptr<detail::os::file> locked);

  [[nodiscard]] const std::shared_ptr<detail::os::file>& file() const noexcept { return file_; }

  /// As `file_source`, but if this process has locked the file, it reads through the descriptor
  /// that holds the lock. On SMB, a lock blocks reads through every other descriptor.
  [[nodiscard]] static byte_source source_of(const std::filesystem::path& path);

 private:
  std::shared_ptr<detail::os::file> file_;
};

}  // namespace bloomery::cli

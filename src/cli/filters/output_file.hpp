// A filter file that the command creates or replaces.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "../system/file_lock.hpp"
#include "bloomery/bytes.hpp"
#include "bloomery/detail/any/digest_filter.hpp"

namespace bloomery::cli {

/// A filter was to be created, but its name is in use.
struct name_taken : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Throws `name_taken`, saying that `name` exists and that --force would replace it.
[[noreturn]] void refuse_to_replace(const std::string& name);

/// If the file exists at construction, this object holds its `file_lock` from then on, through any
/// number of saves. Otherwise it holds no lock, and `save` never replaces a file.
class output_file {
 public:
  /// Locks an existing file. Throws if the file is missing, or if a save could not replace it.
  explicit output_file(std::string path);
  /// Accepts a missing file too. Throws `name_taken` if it exists and is not to be replaced.
  output_file(std::string path, if_exists existing);

  /// Writes the whole filter atomically, and syncs it to disk. Only warns if the new file is in
  /// place but may not be durable. Throws if the locked file has been moved, deleted or replaced.
  void save(const detail::file_filter& filter);

  // These two need a file that existed at construction.

  /// Returns the open file that holds the lock.
  [[nodiscard]] const std::shared_ptr<detail::os::file>& locked_file() const {
    return lock_->file();
  }
  /// Throws if the locked file has been moved, deleted or replaced.
  void check_still_named() const { locked_file()->check_at(path_, "save"); }

 private:
  void lock();

  std::string path_;
  std::optional<file_lock> lock_;
};

}  // namespace bloomery::cli

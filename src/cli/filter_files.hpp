// Reading and writing filter files, with progress, and with errors that name the file.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "bloomery/io/bytes.hpp"
#include "file_lock.hpp"
#include "native_filter.hpp"

namespace bloomery::cli {

/// Throws `std::invalid_argument` for a URL.
void check_is_path(const std::string& name);

/// Throws `std::system_error` if there is no telling.
[[nodiscard]] bool file_exists(const std::string& name);

/// Throws `std::invalid_argument`, saying that `name` exists and what would replace it.
[[noreturn]] void refuse_to_replace(const std::string& name);

/// Passes `read` the bytes of the file, and puts the file's name before any `format_error`.
void read_filter_file(const std::string& path, const std::function<void(const byte_source&)>& read);

[[nodiscard]] whole_filter load_whole(const std::string& path);

/// Atomic and durable. To replace a file, hold its `file_lock`.
void save_filter(const file_handle& filter, const std::string& path, if_exists existing);

/// A file that a command will write whole, whatever it holds now.
class destination {
 public:
  /// Takes the lock of an existing file, or throws if that is not to be replaced.
  destination(std::string path, if_exists existing);

  void save(const file_handle& filter) const;

 private:
  std::string path_;
  std::optional<file_lock> lock_;
};

}  // namespace bloomery::cli

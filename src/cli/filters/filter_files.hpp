// Reading and writing filter files, with progress, and with errors that name the file.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "bloomery/bytes.hpp"
#include "bloomery/detail/digest_filter.hpp"
#include "file_lock.hpp"
#include "overwrite_watch.hpp"

namespace bloomery::cli {

using detail::digest_filter;
using filter_ptr = std::shared_ptr<digest_filter>;

struct opened_filter {
  filter_ptr held;
  bool sealed = true;  ///< See `image_reader::sealed`.
  bool logged = false;
  std::unique_ptr<overwrite_watch> mapped{};  ///< Only if its cells are those of the file.
};

/// Throws `std::invalid_argument` for a URL.
void check_is_path(const std::string& name);

/// Throws `std::system_error` if there is no telling.
[[nodiscard]] bool file_exists(const std::string& name);

struct name_taken : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Throws `name_taken`, saying that `name` exists and what would replace it.
[[noreturn]] void refuse_to_replace(const std::string& name);

/// Passes `read` the bytes of the file, and puts the file's name before any `format_error`.
void read_filter_file(const std::string& path, const std::function<void(const byte_source&)>& read);

/// The filter of a file in Bloomery's own format, whatever its key type and hasher. If it is not to
/// be changed and `may_map`, a large one is only checked and mapped.
[[nodiscard]] opened_filter read_native(const std::string& path, bool may_map = false);

/// A file that a command will write whole. It holds the file's lock, through any number of saves.
class destination {
 public:
  /// Throws unless the file is there.
  explicit destination(std::string path);
  /// Throws if the file is there and is not to be replaced.
  destination(std::string path, if_exists existing);

  /// Atomic and durable. Throws if the file that it locked has lost its name.
  void save(const digest_filter& filter);

  /// The file has to have been there.
  [[nodiscard]] std::shared_ptr<detail::os::file> locked() const { return lock_->file(); }
  /// Throws if that one has been moved, deleted or replaced.
  void check_named() const { locked()->check_at(path_, "save"); }

 private:
  void take_lock();

  std::string path_;
  std::optional<file_lock> lock_;
};

}  // namespace bloomery::cli

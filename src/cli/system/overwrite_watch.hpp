// Detects that a memory-mapped filter file is overwritten in place, as by `cp`. A save is harmless:
// it renames a new file over the old one, which leaves a mapping intact.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace bloomery::detail {
class posix_file;
}

namespace bloomery::cli {

class overwrite_watch {
 public:
  /// Construct the watch before verifying the file's checksums, so that no overwrite falls between
  /// the two. Also installs a SIGBUS handler, which ends the process with a message if a page of
  /// the mapping has been truncated away.
  explicit overwrite_watch(const std::string& path);
  overwrite_watch(const overwrite_watch&) = delete;
  overwrite_watch& operator=(const overwrite_watch&) = delete;
  ~overwrite_watch();

  /// Throws `std::runtime_error` if the file has been overwritten since construction, so that the
  /// answers so far may be wrong. A file that has been seen *unsealed*, that is, attached or with a
  /// log, has a legitimate writer. It may change and grow, as long as the start of the filter's
  /// stored `descriptor` stays the same.
  void check();

 private:
  struct file_version {
    std::int64_t size_bytes = 0;
    std::int64_t modified_nanoseconds = 0;
    std::uint64_t descriptor_start_hash = 0;
  };

  /// Also updates `was_unsealed_`.
  [[nodiscard]] file_version read_version();

  std::string path_;
  std::unique_ptr<detail::posix_file> file_;
  bool was_unsealed_ = false;
  file_version original_;
};

}  // namespace bloomery::cli

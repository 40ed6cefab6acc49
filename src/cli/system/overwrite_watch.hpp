// Detects that a memory-mapped filter file is overwritten in place, as `cp` does. `save` renames a
// new file over the old one, which leaves a mapping intact.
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
  /// Construct it before the file's checksums are verified. It also installs a SIGBUS handler,
  /// which ends the process with a message if a page of the mapping has been truncated away.
  explicit overwrite_watch(const std::string& path);
  overwrite_watch(const overwrite_watch&) = delete;
  overwrite_watch& operator=(const overwrite_watch&) = delete;
  ~overwrite_watch();

  /// Throws `std::runtime_error` if the file has been overwritten since construction, so that the
  /// answers so far may be wrong. A file that has been seen attached may change its cells or get a
  /// log, as long as its descriptor stays.
  void check();

 private:
  struct file_version {
    std::int64_t size_bytes = 0;
    std::int64_t modified_nanoseconds = 0;
    std::uint64_t descriptor_checksum = 0;
  };

  /// Also updates `was_attached_`.
  [[nodiscard]] file_version read_version();

  std::string path_;
  std::unique_ptr<detail::posix_file> file_;
  bool was_attached_ = false;
  file_version original_;
};

}  // namespace bloomery::cli

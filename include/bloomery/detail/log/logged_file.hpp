// Makes a filter in memory durable. Its file holds a *snapshot*, which is the filter's image (see
// image.hpp), followed by a write-ahead log of the changes since. Writing a new snapshot replaces
// the file atomically, and starts an empty log.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>

#include "bloomery/bytes.hpp"
#include "bloomery/detail/log/record.hpp"
#include "bloomery/image.hpp"

namespace bloomery::detail {

/// The file of an attached filter that logs. All members are thread-safe. An I/O error throws
/// `std::system_error`, and leaves the filter unchanged. The destructor leaves an ordinary file
/// without a log. If it cannot write one, the file stays as a crash would have left it.
class logged_file {
 public:
  /// Writes an image of the filter to the sink.
  using write_callback = std::function<void(const byte_sink&)>;

  /// Type-erased operations on the filter in memory, which must outlive the `logged_file`.
  struct filter_callbacks {
    /// Constructs the filter from the file. `open` calls it once, before any other callback.
    /// Returns true if the filter is of another kind than the file, as when a fixed-size filter
    /// becomes a scalable one.
    std::function<bool(image_reader&)> load;
    /// Makes a change, and stores one answer for each digest unless the pointer is null.
    std::function<void(log_record&, bool*)> apply;
    std::function<std::uint64_t()> size_bytes;  ///< Returns the bytes of the filter in memory.
    std::function<std::uint64_t()> saved_size;  ///< Returns the bytes of its image.
    write_callback write;
  };

  /// Locks the file and loads the filter. Waits for a `bloomery` command that is changing the file,
  /// and throws `std::system_error` if the file is attached already or could never be replaced.
  [[nodiscard]] static std::unique_ptr<logged_file> open(const std::filesystem::path& path,
                                                         filter_callbacks filter);
  virtual ~logged_file() = default;

  /// Applies `record` to the filter, and appends it to the log. On return the change survives a
  /// killed process, but not yet a power cut. `answers` may be null.
  virtual void change(log_record record, bool* answers) = 0;
  /// Makes a change that no log record can express, such as a merge. First writes the image that
  /// `write_changed` produces as a new snapshot, and then calls `change_in_memory` to make the
  /// filter match. If `change_in_memory` throws, the filter is saved again as it then is.
  virtual void replace(const write_callback& write_changed,
                       const std::function<void()>& change_in_memory) = 0;
  /// Makes all changes so far durable. Throws if the file has been moved, deleted or replaced.
  virtual void sync() = 0;
};

}  // namespace bloomery::detail

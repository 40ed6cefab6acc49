// A file that keeps up with a filter in memory: an image of it, and a log of its changes since.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>

#include "bloomery/bytes.hpp"
#include "bloomery/detail/log/record.hpp"

namespace bloomery::detail {

/// Any thread may call it. A failure of the disk throws `std::system_error`, and the filter has not
/// changed then. When it ends, it leaves a sealed image.
class logged_file {
 public:
  using image_writer = std::function<void(const byte_sink&)>;

  /// The filter, without its type.
  struct subject {
    std::function<void(image_reader&)> load;
    std::function<void(log_record&, bool*)> apply;
    std::function<std::uint64_t()> size_bytes;
    std::function<std::uint64_t()> saved_size;
    image_writer write;
  };

  [[nodiscard]] static std::unique_ptr<logged_file> open(const std::filesystem::path& path,
                                                         subject filter);
  virtual ~logged_file() = default;

  virtual void change(log_record made, bool* answers) = 0;
  /// For a change that no record can express: writes the filter as it will be, and then calls
  /// `make`.
  virtual void replace(const image_writer& write_changed, const std::function<void()>& make) = 0;
  virtual void sync() = 0;
};

}  // namespace bloomery::detail

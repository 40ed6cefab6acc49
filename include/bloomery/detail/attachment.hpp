// A file whose cells several processes map and change in place.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "bloomery/descriptor.hpp"
#include "bloomery/file.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery::detail {

/// One process's writable mapping of a filter's file. While any process has one, the file is
/// *unsealed*: its cells have no checksum. The last attachment to end writes the checksum, which
/// *seals* the file: it is an ordinary file again.
class attachment {
 public:
  /// Maps the file. Throws `format_error` unless it holds a filter of the type that `type`
  /// describes, whose cells are allocated and hold all of its state. If the file has a log, this
  /// first calls `apply_log`, which has to leave a sealed file.
  [[nodiscard]] static std::shared_ptr<attachment> open(const std::filesystem::path& path,
                                                        const descriptor& type, verify check,
                                                        const std::function<void()>& apply_log);
  virtual ~attachment() = default;

  [[nodiscard]] virtual const descriptor& description() const noexcept = 0;
  /// Returns the mapped words of the filter's one slice.
  [[nodiscard]] virtual std::span<word> words() const noexcept = 0;
  /// Flushes the words to the disk.
  virtual void sync() = 0;
};

/// The storage policy of a mapped attached filter. It is a writable view, which keeps its
/// attachment alive.
struct mapped_words : storage::view {
  mapped_words() = default;
  /// Allocates words on the heap, for a private copy of the filter's cells.
  explicit mapped_words(std::uint64_t bit_count);
  explicit mapped_words(const std::shared_ptr<attachment>& file) noexcept
      : view(file->words(), file) {}

  using view::words;
  [[nodiscard]] std::span<word> words() noexcept {
    return {const_cast<word*>(view::words().data()), view::words().size()};
  }
};

}  // namespace bloomery::detail

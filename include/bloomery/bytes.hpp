// Where bytes come from and go to: files, streams and memory. Failures throw `std::system_error`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <system_error>

#include "bloomery/image.hpp"

namespace bloomery {

/// It reads pipes too, but refuses one that has no writer within a second.
[[nodiscard]] byte_source file_source(const std::filesystem::path& path);
/// Leaves unread whatever follows the bytes that are asked for.
[[nodiscard]] byte_source stream_source(std::istream& in);
[[nodiscard]] byte_source memory_source(std::span<const std::byte> bytes);

/// A sink for `size_bytes` in all. Throws `std::length_error` if `out` has less room.
[[nodiscard]] byte_sink memory_sink(std::span<std::byte> out, std::size_t size_bytes);

/// Gives `write` a sink to the stream, and flushes it.
void write_stream(std::ostream& out, const std::function<void(const byte_sink&)>& write);

enum class if_exists { replace, refuse };

/// The one error of a save that comes too late to undo: the new file is in place, but the disk did
/// not confirm its name, so a crash may still bring the old one back.
class durability_error : public std::system_error {
 public:
  using std::system_error::system_error;
};

/// Gives `write` a sink to a new file beside `path`, flushes that to the disk, and only then puts
/// it in place. Whatever happens, `path` is the old file or the new one, whole, and after any error
/// but `durability_error` it is the old one. The new file keeps the old one's permissions and
/// access list, and a symbolic link is followed and stays a link. A file that is attached is not
/// replaced. If the process is killed, the next write to `path` removes the unfinished file.
void write_file(const std::filesystem::path& path,
                const std::function<void(const byte_sink&)>& write,
                if_exists existing = if_exists::replace);

namespace detail {

namespace os {
class file;
}  // namespace os

/// As `write_file`. A caller who has locked the old file can pass `locked`. On POSIX systems that
/// gets the new file, locked too, before `write` is called.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const byte_sink&)>& write, if_exists existing,
                  std::shared_ptr<os::file>* locked);

/// Changes when a regular file's header or time does. Zero for anything else.
[[nodiscard]] std::uint64_t stamp_of(const std::filesystem::path& path) noexcept;

/// What `read` returns. Readers take no lock, so a file that is attached or sealed just then can
/// look damaged to them: if it has changed, they read it again.
template <std::invocable Read>
auto read_steadily(const std::filesystem::path& path, Read read) {
  for (int tries_left = 50;; --tries_left) {
    const std::uint64_t before = stamp_of(path);
    try {
      return read();
    } catch (const format_error&) {
      if (tries_left == 0 || stamp_of(path) == before) throw;
    }
  }
}

}  // namespace detail

/// A file's bytes, readable for as long as any copy of `owner` lives.
struct mapped_bytes {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

[[nodiscard]] mapped_bytes map_file(const std::filesystem::path& path);

}  // namespace bloomery

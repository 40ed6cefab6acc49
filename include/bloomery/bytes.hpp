// Where bytes come from and go to: files, streams and memory. Failures throw `std::system_error`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <system_error>
#include <type_traits>
#include <utility>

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
class BOOST_SYMBOL_VISIBLE durability_error : public std::system_error {
 public:
  using std::system_error::system_error;
};

/// Gives `write` a sink to a new file beside `path`, flushes that to the disk, and only then puts
/// it in place. Whatever happens, `path` is the old file or the new one, whole, and after any error
/// but `durability_error` it is the old one. The new file keeps the old one's permissions and
/// access list, and a symbolic link is followed and stays a link. A file that is attached, or that
/// a command is changing, is not replaced. If the process is killed, the next write to `path`
/// removes the unfinished file.
void write_file(const std::filesystem::path& path,
                const std::function<void(const byte_sink&)>& write,
                if_exists existing = if_exists::replace);

namespace detail {

/// Calls `read`. Readers take no lock, so a file that is attached or sealed just then can look
/// damaged to them: after a `format_error`, a file that has changed meanwhile is read again.
void retry_while_changing(const std::filesystem::path& path, const std::function<void()>& read);

/// The same, for a `read` that returns something.
template <std::invocable Read>
[[nodiscard]] auto read_steadily(const std::filesystem::path& path, Read read) {
  std::optional<std::invoke_result_t<Read>> result;
  retry_while_changing(path, [&] { result.emplace(read()); });
  return std::move(*result);
}

/// Calls `create` unless there is a file at `path`. It is no error if another process comes first.
void create_if_missing(const std::filesystem::path& path, const std::function<void()>& create);

}  // namespace detail

/// A file's bytes, readable for as long as any copy of `owner` lives.
struct mapped_bytes {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

[[nodiscard]] mapped_bytes map_file(const std::filesystem::path& path);

}  // namespace bloomery

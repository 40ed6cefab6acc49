// Byte sources and sinks over files, streams and memory, and read-only memory mappings. A failed
// read or write throws `std::system_error`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <system_error>

#include <boost/config.hpp>

namespace bloomery {

/// A sequential output. Each call writes all of its bytes, or throws.
using byte_sink = std::function<void(std::span<const std::byte>)>;

/// A sequential input.
struct byte_source {
  /// Fills the span and returns the number of bytes read, which is short only at the end of input.
  std::function<std::size_t(std::span<std::byte>)> read;
  /// The total size of the input, if known. Readers check the stored lengths against this size.
  std::optional<std::uint64_t> size_bytes;
};

/// Opens a file or a named pipe. On POSIX systems, reading a pipe throws if no writer opened it
/// within a second.
[[nodiscard]] byte_source file_source(const std::filesystem::path& path);
/// Returns a source that does not read ahead, so `in` stays just after the last byte requested.
/// `in` must outlive the source.
[[nodiscard]] byte_source stream_source(std::istream& in);
/// Returns a source over `bytes`, which must outlive it.
[[nodiscard]] byte_source memory_source(std::span<const std::byte> bytes);

/// Returns a sink that fills `out` from the front. Throws `std::length_error` at once if `out` is
/// smaller than the expected `size_bytes`. The sink throws the same for any write that would
/// overflow `out`.
[[nodiscard]] byte_sink memory_sink(std::span<std::byte> out, std::size_t size_bytes);

/// Calls `write` with a sink to `out`, and then flushes `out`. A failed write does not throw until
/// that flush, unless `out` itself has exceptions enabled.
void write_stream(std::ostream& out, const std::function<void(const byte_sink&)>& write);

/// What a save does when its path already names a file.
enum class if_exists { replace, refuse };

/// The only error that a save can throw after its rename: the fsync of the directory failed. The
/// new file is in place, but a crash may still bring the old file back.
class BOOST_SYMBOL_VISIBLE durability_error : public std::system_error {
 public:
  using std::system_error::system_error;
};

/// Replaces `path` atomically and durably: calls `write` with a sink to a temporary file in the
/// same directory, fsyncs that file, and renames it over `path`.
///
/// - `path` is always the complete old file or the complete new file. After any exception but
///   `durability_error` it is the old file.
/// - The new file keeps the old file's permissions, and on Linux and Windows its access control
///   list. A symbolic link is followed, and stays a link.
/// - Throws `std::system_error` if the file is attached, or if a `bloomery` command is changing it.
/// - If the process is killed, the next write to `path` removes the temporary file.
void write_file(const std::filesystem::path& path,
                const std::function<void(const byte_sink&)>& write,
                if_exists existing = if_exists::replace);

/// A memory-mapped file. `bytes` stays readable for as long as any copy of `owner` lives.
struct mapped_bytes {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

/// Maps a whole regular file read-only. An empty file gives empty `bytes`.
[[nodiscard]] mapped_bytes map_file(const std::filesystem::path& path);

}  // namespace bloomery

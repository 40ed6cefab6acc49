// Retries for reads that race with another process's attachment, and creation that may lose a race.
#include "bloomery/detail/file/races.hpp"

#include <array>
#include <exception>
#include <system_error>

#include "../os/system.hpp"
#include "bloomery/detail/fields.hpp"
#include "bloomery/error.hpp"
#include "frame.hpp"

namespace bloomery::detail {
namespace {

/// Returns a hash of a regular file's preamble and modification time, or 0 for anything else.
std::uint64_t change_stamp(const std::filesystem::path& path) noexcept {
  std::error_code error;
  // A named pipe must not be opened here: closing it again could break its writer's pipe.
  if (!std::filesystem::is_regular_file(path, error)) return 0;
  try {
    std::array<std::byte, frame::preamble_bytes> buffer{};
    const std::size_t count = os::file(path, os::access_mode::read_only).read_start(buffer);
    const auto modified = std::filesystem::last_write_time(path, error).time_since_epoch().count();
    return xxh3(std::span(buffer).first(count), static_cast<std::uint64_t>(modified));
  } catch (const std::exception&) {
    return 0;  // The caller's own read will report the error.
  }
}

}  // namespace

void retry_while_changing(const std::filesystem::path& path, const std::function<void()>& read) {
  for (int retries_left = 50;; --retries_left) {
    const std::uint64_t stamp_before = change_stamp(path);
    try {
      return read();
    } catch (const format_error&) {
      if (retries_left == 0 || change_stamp(path) == stamp_before) throw;
    }
  }
}

void create_file_unless_exists(const std::filesystem::path& path,
                               const std::function<void()>& create) {
  try {
    if (!std::filesystem::exists(path)) create();
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::file_exists) throw;
  }
}

}  // namespace bloomery::detail

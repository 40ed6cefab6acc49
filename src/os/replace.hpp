// Atomic, durable replacement of a file: write a temporary file, fsync it, and rename it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>

#include "bloomery/bytes.hpp"
#include "file.hpp"

namespace bloomery::detail::os {

/// The offset of the byte in a filter file that is nonzero while the file is attached, and stays so
/// after a crash. If the byte is nonzero and the file has a shared lock, that lock belongs to a
/// long-lived attachment, so replacing the file fails at once instead of waiting. This is all that
/// the OS layer knows of the file format.
inline constexpr std::size_t attached_flag_offset = 20;

enum class lock_kind : bool { shared, exclusive };

/// Moves the caller's advisory lock from a file to its replacement, so that no other process can
/// lock the path in between. Only POSIX systems can do so: on Windows, `replace_file` ignores the
/// handover, and the caller has to lock the new file itself.
struct lock_handover {
  /// The file that the caller has locked. If the path no longer leads to it, nothing is replaced.
  const file* current;
  /// The lock to take on the new file.
  lock_kind kind;
  /// On POSIX systems, set to the new file, locked, before the `write` callback runs. On Windows it
  /// stays null, and `write` has to close `current`, because an open file cannot be replaced there.
  std::shared_ptr<file> next{};
};

/// Implements the public `write_file`, and has its guarantees. `handover` is null unless the caller
/// holds a lock on the file.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const byte_sink&)>& write, if_exists existing,
                  lock_handover* handover);

/// Throws `std::system_error` unless a new file could be renamed over `path`. A caller that will
/// replace the file later uses this to fail before doing any work.
void check_replaceable(const std::filesystem::path& path);

}  // namespace bloomery::detail::os

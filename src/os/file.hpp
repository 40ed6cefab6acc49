// An open file on any system: positional reads and writes, fsync, and advisory locks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

#include "bloomery/bytes.hpp"

namespace bloomery::detail::os {

#ifdef _WIN32
using native_handle = void*;
#else
using native_handle = int;
#endif

enum class access_mode : bool { read_only, read_write };

/// Owns the handle of an open file. Failures throw `std::system_error` with the file's name. Where
/// a member takes an `action`, that is the verb of the message: "cannot ACTION PATH".
class file {
 public:
  /// Opens an existing file. Never blocks, even on a named pipe, and never takes the descriptor of
  /// a standard stream. `path` must outlive this object.
  file(const std::filesystem::path& path, access_mode mode);
  file(const file&) = delete;
  file& operator=(const file&) = delete;
  virtual ~file();

  [[nodiscard]] native_handle handle() const noexcept { return handle_; }
  /// Returns the path that error messages show.
  [[nodiscard]] const std::filesystem::path& name() const noexcept { return name_; }

  /// Returns the size in bytes. Throws for a directory, a pipe or a device.
  [[nodiscard]] std::uint64_t regular_size(std::string_view action) const;
  /// Returns whether `path` currently leads to this file, by comparing device and inode.
  [[nodiscard]] bool is_at(const std::filesystem::path& path) const noexcept;
  /// Throws unless `is_at(path)`, since nobody who opens `path` would see what is written here.
  void check_at(const std::filesystem::path& path, std::string_view action) const;
  /// Returns whether the file has several names, all of which would show a change made in place.
  [[nodiscard]] bool has_hard_links() const;
  /// Returns whether the file is on a network file system, where each host caches its own copy of a
  /// mapped page.
  [[nodiscard]] bool is_remote() const;

  /// Reads from offset 0 with one system call, and returns the number of bytes read.
  [[nodiscard]] std::size_t read_start(std::span<std::byte> out) const;
  /// Writes all of `bytes` at `offset`.
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  /// Allocates disk blocks wherever the file has holes or shares blocks with a reflink copy, and
  /// throws if the disk is full. A write through a mapping could report that only with SIGBUS.
  /// POSIX systems other than Linux only check the free space.
  void reserve_blocks() const;
  /// Makes the file's data and size durable, as `fdatasync` does.
  void sync() const;

  // Advisory locks on the whole file, as with flock(2). A lock lasts until `unlock`, or until the
  // file is both closed and unmapped, so a process that dies leaves none behind.

  /// Blocks while another handle has the exclusive lock.
  void lock_shared() const;
  /// Returns false if the lock was not taken. On POSIX systems, `errno` then tells why.
  [[nodiscard]] bool try_lock_exclusive() const;
  /// Converts the exclusive lock to a shared lock. flock(2) does not promise to do so atomically,
  /// so another process may get the exclusive lock in between.
  void downgrade_lock() const;
  void unlock() const noexcept;

 protected:
  /// Takes ownership of `opened`.
  file(const std::filesystem::path& path, native_handle opened) noexcept
      : name_(path), handle_(opened) {}

  const std::filesystem::path& name_;
  native_handle handle_;
};

/// Opens a file or a pipe for sequential reading. This implements the public `file_source`.
[[nodiscard]] byte_source open_source(const std::filesystem::path& path);

}  // namespace bloomery::detail::os

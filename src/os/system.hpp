// All that the library asks of the operating system about files. The sources named *_posix.cpp, or
// else system_windows.cpp, define what is declared here, and `file_source`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include <boost/interprocess/mapped_region.hpp>

#include "../format/frame.hpp"
#include "bloomery/bytes.hpp"

namespace bloomery::detail {

[[noreturn]] inline void fail_io(std::error_code error, std::string_view action,
                                 const std::filesystem::path& path) {
  throw std::system_error(error, "cannot " + std::string(action) + " " +
                                     (path.empty() ? "a file with an empty name" : path.string()));
}

[[noreturn]] inline void fail_io(int error_number, std::string_view action,
                                 const std::filesystem::path& path) {
  fail_io(std::error_code(error_number, std::generic_category()), action, path);
}

namespace os {

using region = boost::interprocess::mapped_region;
enum class use : bool { read, update };
enum class lock_kind : bool { shared, exclusive };

/// Throws the error of the thread's last call to the system.
[[noreturn]] void fail_last(std::string_view action, const std::filesystem::path& path);

/// Differs in a child from what it was before the `fork`, and costs no system call.
[[nodiscard]] unsigned forks() noexcept;

/// Has the system take every page of a writable mapping for changed. Unlike a write to each, this
/// raises no SIGBUS if the file system has shut down. False if it has no such call, as Linux has
/// none before version 5.14.
[[nodiscard]] bool try_mark_dirty(region& mapped) noexcept;

/// Throws unless a new file could be renamed over the one at `path`, so that a caller who will need
/// to do so learns it before any work.
void check_replaceable(const std::filesystem::path& path);

/// A save writes to the first of these names that is free, and then removes the other drafts that
/// nobody is writing, up to `draft_lookahead` numbers past its own. So it need not list the folder.
[[nodiscard]] std::filesystem::path draft_of(const std::filesystem::path& target, unsigned number);
inline constexpr unsigned draft_lookahead = 32;

/// An open file. Opening never waits, and never takes the descriptor of a standard stream.
class file {
 public:
  /// `path` must outlive it.
  file(const std::filesystem::path& path, use purpose);
  file(const file&) = delete;
  file& operator=(const file&) = delete;
  virtual ~file();

  /// Refuses a directory, a pipe or a device.
  [[nodiscard]] std::uint64_t regular_size(std::string_view action) const;
  /// Whether `path` leads to this very file.
  [[nodiscard]] bool is_at(const std::filesystem::path& path) const noexcept;
  /// Throws unless it does. Nobody who opens `path` would see what is written here.
  void check_at(const std::filesystem::path& path, std::string_view action) const;
  /// Whether it has further names, which would follow a change that is made in place.
  [[nodiscard]] bool has_hard_links() const;
  /// Whether it is on a network file system, where each host caches its own copy of a mapped page.
  [[nodiscard]] bool is_remote() const;

  /// Returns how many bytes there were.
  [[nodiscard]] std::size_t read_start(std::span<std::byte> into) const;
  /// Throws `format_error` if there is none.
  [[nodiscard]] frame::preamble read_preamble() const;
  void write_at(std::uint64_t offset, std::span<const std::byte> bytes) const;
  /// Gives the file blocks of its own where it has holes or shares them with a copy, or throws. A
  /// mapping that finds no room later can only end the process.
  void reserve_blocks() const;
  /// Returns once the disk has the file.
  void flush() const;
  /// The same, with what was written to a mapping of all of it.
  void flush(region& mapped) const;

  // A lock lasts until the file is closed and unmapped.
  void lock_shared() const;
  [[nodiscard]] bool try_lock_alone() const;
  /// Turns a lock that it has alone into a shared one. Another process may have the lock alone in
  /// between: flock(2) does not promise that the conversion is atomic.
  void share_lock() const;
  void unlock() const noexcept;

  /// All of a file that is not empty. The mapping may outlive this object.
  [[nodiscard]] std::shared_ptr<region> map(use purpose) const;
  /// For Boost.Interprocess.
  [[nodiscard]] boost::interprocess::mapping_handle_t get_mapping_handle() const noexcept {
    return {handle_, false};
  }

 protected:
  file(const std::filesystem::path& path, boost::interprocess::file_handle_t opened) noexcept
      : name_(path), handle_(opened) {}

  const std::filesystem::path& name_;
  boost::interprocess::file_handle_t handle_;
};

[[nodiscard]] inline std::span<const std::byte> bytes_of(const region& mapped) noexcept {
  return {static_cast<const std::byte*>(mapped.get_address()), mapped.get_size()};
}

/// Passes a lock on from a file to the one that replaces it.
struct lock_handover {
  /// The file that the caller has locked. If the path no longer leads to it, nothing is replaced.
  const file* old;
  lock_kind kind;
  /// On POSIX systems it is set to the new file, which is locked before anything is written.
  /// Windows replaces no file that is open, so there the caller has to close the old one instead.
  std::shared_ptr<file> next{};
};

/// As `write_file`, which passes no `handover`.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const byte_sink&)>& write, if_exists existing,
                  lock_handover* handover);

}  // namespace os
}  // namespace bloomery::detail

// Other programs, run on files, pipes and terminals of the caller's choosing.
#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace bloomery::test {

using words = std::vector<std::string>;

/// An open file, or none.
class handle {
 public:
  handle() = default;
  /// Takes over what a system call returned, or throws its error.
  explicit handle(int number);
  explicit handle(const std::filesystem::path& path, int flags = O_RDONLY);
  handle(const handle&) = delete;
  handle& operator=(const handle&) = delete;
  ~handle() { close(); }

  [[nodiscard]] int number() const noexcept { return number_; }
  void close() noexcept;

  void write(std::string_view text) const;
  /// What has come within the time; nothing at the end.
  [[nodiscard]] std::string read(int milliseconds = 60'000) const;

 private:
  int number_ = -1;
};

inline constexpr int overwrite = O_WRONLY | O_CREAT | O_TRUNC;

/// What is written to `inlet` comes out of `outlet`.
struct channel {
  [[nodiscard]] static channel pipe();
  [[nodiscard]] static channel socket();
  [[nodiscard]] static channel terminal();

  /// The bytes that wait in `outlet`.
  [[nodiscard]] std::size_t unread() const;

  handle outlet;
  handle inlet;
};

/// It is killed if it outlives this object.
class process {
 public:
  /// A stream that is not open is closed in the program too. A missing program exits with 127.
  process(const words& command, const handle& in, const handle& out, const handle& error,
          const std::filesystem::path& directory = ".");
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  ~process();

  void signal(int number) const;
  [[nodiscard]] bool running() const;

  /// The exit status, or minus the signal that ended it.
  int wait();

  /// Of a program that is running, so far; of one that was waited for, in all.
  [[nodiscard]] std::uint64_t peak_memory_bytes() const;

 private:
  pid_t id_;
  std::uint64_t peak_kibibytes_ = 0;
};

}  // namespace bloomery::test

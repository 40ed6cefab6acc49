// Records what a process writes and syncs, and makes the files that a power cut or a slow copier
// could have left of that. It knows nothing of Bloomery's formats.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace bloomery::test {

/// How far a run has come, in whatever steps the test counts.
struct run_progress {
  std::uint64_t synced = 0;
  std::uint64_t begun = 0;

  bool operator==(const run_progress&) const = default;
};

struct system_call {
  std::uint64_t number;
  std::array<std::uint64_t, 6> arguments;
};

class disk_recording {
 public:
  /// Runs `work` in a child process, which has to exit with 0. Before each of its system calls, it
  /// reads every file in the folder of `path`, and so also sees what was written through a mapping.
  /// It then asks for the `progress`. Whatever the folder holds at first counts as synced.
  disk_recording(std::filesystem::path path, const std::function<void()>& work,
                 const std::function<run_progress(const system_call&)>& progress);

  /// Takes a file's bytes, or null if there is no file. That has to hold at least the steps that
  /// were synced, and none that had not begun.
  using file_check = std::function<void(const std::string*, run_progress)>;

  /// At each moment, `tries` files that a power cut could leave, and more just before a sync. The
  /// name leads to any file that it has led to since the folder's last sync. That has any length
  /// since its own last sync. Each sector has any of its versions since then and, past the synced
  /// length, may also be zero, noise, or what an earlier file had there.
  void for_each_power_cut(unsigned tries, const file_check& check) const;

  /// `tries` copies for each moment of which `may_begin` holds, and more for the first. They read
  /// one sector after another at later ones. Half take the length first, as `tar` does, and half
  /// read to the end, as `cat` does.
  void for_each_slow_copy(unsigned tries, const std::function<bool(run_progress)>& may_begin,
                          const file_check& check) const;

  /// The files that the name has led to.
  [[nodiscard]] std::size_t files_named() const;

 private:
  using contents = std::shared_ptr<const std::string>;

  struct moment {
    std::map<ino_t, contents> files;
    ino_t named = 0;  ///< Zero if there is no such file.
    run_progress progress;
    /// The file or folder that the call after this moment has synced, if any.
    ino_t then_synced = 0;
  };

  void trace(pid_t child, const std::function<run_progress(const system_call&)>& progress);
  void note_moment(run_progress progress);

  /// The latest moment before `now` whose state of the file or folder is known to be on the disk.
  [[nodiscard]] std::size_t last_sync(ino_t file, std::size_t now) const;
  [[nodiscard]] const std::string& bytes_at(ino_t file, std::size_t time) const;
  [[nodiscard]] std::string after_power_cut(ino_t file, std::size_t now,
                                            std::mt19937_64& chance) const;

  std::filesystem::path path_;
  ino_t folder_;
  /// Open, so that a file that has lost its name can still be read, and its number is not reused.
  std::map<ino_t, std::shared_ptr<std::FILE>> opened_;
  std::vector<moment> moments_;
};

}  // namespace bloomery::test

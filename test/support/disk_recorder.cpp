#include "disk_recorder.hpp"

#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <set>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace bloomery::test {
namespace {

constexpr std::size_t sector_bytes = 512;

ino_t inode_of(const std::filesystem::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

std::string all_bytes(std::FILE* file) {
  struct stat status {};
  ::fstat(::fileno(file), &status);
  std::string bytes(static_cast<std::size_t>(status.st_size), '\0');
  if (::pread(::fileno(file), bytes.data(), bytes.size(), 0) != status.st_size) {
    throw std::runtime_error("a recorded file could not be read");
  }
  return bytes;
}

/// The file or folder that the call asks to be put on the disk whole, or zero.
ino_t inode_synced_by(pid_t child, const system_call& call) {
  const std::filesystem::path process = "/proc/" + std::to_string(child);
  if (call.number == SYS_fsync || call.number == SYS_fdatasync) {
    return inode_of(process / "fd" / std::to_string(call.arguments[0]));
  }
  if (call.number != SYS_msync || (call.arguments[2] & MS_SYNC) == 0) return 0;
  std::ifstream maps(process / "maps");
  for (std::string line; std::getline(maps, line);) {
    std::istringstream fields(line);
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;
    char dash = 0;
    std::string skipped;
    ino_t file = 0;
    fields >> std::hex >> first >> dash >> end >> skipped >> offset >> skipped >> std::dec >> file;
    const auto page_bytes = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
    if (first == call.arguments[0] && offset == 0 && first + call.arguments[1] + page_bytes > end) {
      return file;
    }
  }
  return 0;
}

/// Copies the part of the sector at `first` that both have.
void copy_sector(const std::string& from, std::size_t first, std::string& to) {
  const std::size_t end =
      std::min({(first / sector_bytes + 1) * sector_bytes, from.size(), to.size()});
  if (first < end) to.replace(first, end - first, from, first, end - first);
}

}  // namespace

disk_recording::disk_recording(std::filesystem::path path, const std::function<void()>& work,
                               const std::function<run_progress(const system_call&)>& progress)
    : path_(std::move(path)), folder_(inode_of(path_.parent_path())) {
  note_moment({});
  const pid_t child = ::fork();
  if (child == 0) {
    if (::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) ::_exit(1);
    std::raise(SIGSTOP);
    try {
      work();
    } catch (const std::exception& error) {
      std::fputs(error.what(), stderr);
      ::_exit(1);
    }
    ::_exit(0);
  }
  trace(child, progress);
}

void disk_recording::trace(pid_t child,
                           const std::function<run_progress(const system_call&)>& progress) {
  int status = 0;
  ::waitpid(child, &status, 0);
  ::ptrace(PTRACE_SETOPTIONS, child, nullptr,
           long{PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL});
  ino_t syncing = 0;
  for (long signal = 0; WIFSTOPPED(status);) {
    ::ptrace(PTRACE_SYSCALL, child, nullptr, std::exchange(signal, 0));
    ::waitpid(child, &status, 0);
    if (!WIFSTOPPED(status)) break;
    if (WSTOPSIG(status) != (SIGTRAP | 0x80)) {
      if (WSTOPSIG(status) != SIGTRAP) signal = WSTOPSIG(status);
      continue;
    }
    __ptrace_syscall_info stop{};
    ::ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof stop, &stop);
    if (stop.op == PTRACE_SYSCALL_INFO_ENTRY) {
      system_call call{stop.entry.nr, {}};
      std::ranges::copy(stop.entry.args, call.arguments.begin());
      note_moment(progress(call));
      syncing = inode_synced_by(child, call);
    } else if (syncing != 0 && stop.exit.is_error == 0) {
      moments_.back().then_synced = std::exchange(syncing, 0);
    }
  }
  if (status != 0)
    throw std::runtime_error("the recorded process ended with " + std::to_string(status));
}

void disk_recording::note_moment(run_progress progress) {
  for (const auto& entry : std::filesystem::directory_iterator(path_.parent_path())) {
    std::shared_ptr<std::FILE>& file = opened_[inode_of(entry)];
    if (!file) file.reset(std::fopen(entry.path().c_str(), "rbe"), std::fclose);
  }
  moment now{moments_.empty() ? decltype(moment::files)() : moments_.back().files, inode_of(path_),
             progress};
  for (const auto& [number, file] : opened_) {
    std::string bytes = all_bytes(file.get());
    contents& known = now.files[number];
    if (!known || *known != bytes) known = std::make_shared<const std::string>(std::move(bytes));
  }
  if (!moments_.empty()) {
    const moment& last = moments_.back();
    if (last.then_synced == 0 && last.files == now.files && last.named == now.named &&
        last.progress == progress) {
      return;
    }
  }
  moments_.push_back(std::move(now));
}

std::size_t disk_recording::files_named() const {
  std::set<ino_t> named;
  for (const moment& each : moments_) named.insert(each.named);
  return named.size() - named.count(0);
}

std::size_t disk_recording::last_sync(ino_t file, std::size_t now) const {
  while (now != 0 && moments_[--now].then_synced != file) {
  }
  return now;
}

const std::string& disk_recording::bytes_at(ino_t file, std::size_t time) const {
  static const std::string not_made_yet;
  const auto found = moments_[time].files.find(file);
  return found == moments_[time].files.end() ? not_made_yet : *found->second;
}

std::string disk_recording::after_power_cut(ino_t file, std::size_t now,
                                            std::mt19937_64& chance) const {
  const std::size_t synced = last_sync(file, now);
  // In some cuts nearly everything has reached the disk, and in some hardly anything.
  const std::uint64_t losses_in_16 = std::array{1U, 8U, 15U}[chance() % 3];
  const auto is_lost = [&] { return chance() % 16 < losses_in_16; };
  const auto earlier = [&] { return synced + chance() % (now - synced + 1); };

  std::string disk = bytes_at(file, synced);
  const std::size_t synced_length = disk.size();
  std::size_t length = bytes_at(file, is_lost() ? earlier() : now).size();
  if (length > synced_length && chance() % 8 == 0) length -= chance() % (length - synced_length);
  disk.resize(length);
  // A file system hands out blocks in runs, so one earlier file may show through everywhere.
  const ino_t former = moments_[chance() % (now + 1)].named;
  const bool all_stale = former != file && chance() % 4 == 0;
  for (std::size_t first = 0; first < length; first += sector_bytes) {
    const bool lost = is_lost();
    copy_sector(bytes_at(file, lost ? earlier() : now), first, disk);
    const std::size_t unwritten = std::max(first, synced_length);
    const std::size_t end = std::min(first + sector_bytes, length);
    if (!(lost || all_stale) || unwritten >= end) continue;
    const std::uint64_t fate = chance() % 4;
    if (all_stale || fate == 0) {
      if (former != file) copy_sector(bytes_at(former, now), unwritten, disk);
    } else if (fate != 1) {
      for (std::size_t at = unwritten; at < end; ++at) {
        disk[at] = fate == 2 ? '\0' : static_cast<char>(chance());
      }
    }
  }
  return disk;
}

void disk_recording::for_each_power_cut(unsigned tries, const file_check& check) const {
  std::mt19937_64 chance(1);
  for (std::size_t now = 0; now < moments_.size(); ++now) {
    const std::size_t synced = last_sync(folder_, now);
    for (unsigned left = moments_[now].then_synced != 0 ? 20 * tries : tries; left != 0; --left) {
      const ino_t file = moments_[synced + chance() % (now - synced + 1)].named;
      const std::string disk = file != 0 ? after_power_cut(file, now, chance) : "";
      check(file != 0 ? &disk : nullptr, moments_[now].progress);
    }
  }
}

void disk_recording::for_each_slow_copy(unsigned tries,
                                        const std::function<bool(run_progress)>& may_begin,
                                        const file_check& check) const {
  std::mt19937_64 chance(2);
  for (std::size_t start = 0; start < moments_.size(); ++start) {
    const ino_t file = moments_[start].named;
    if (file == 0 || !may_begin(moments_[start].progress)) continue;
    for (unsigned left = start == 0 ? 20 * tries : tries; left != 0; --left) {
      const bool length_first = chance() % 2 == 0;
      std::size_t now = start;
      std::string copy;
      for (std::size_t first = 0;; first = copy.size()) {
        // It pauses most often around the first sector.
        if (chance() % (first <= sector_bytes ? 2 : 32) == 0) {
          now += chance() % (moments_.size() - now);
        }
        const std::size_t length = bytes_at(file, length_first ? start : now).size();
        if (first >= length) break;
        copy.append(bytes_at(file, now), first, std::min(sector_bytes, length - first));
      }
      check(&copy, {moments_[start].progress.synced, moments_[now].progress.begun});
    }
  }
}

}  // namespace bloomery::test

#include "file_lock.hpp"

#include <sys/file.h>

#include "console.hpp"

namespace bloomery::cli {
namespace {

void lock(const detail::posix_file& file) {
  if (::flock(file.handle(), LOCK_EX | LOCK_NB) == 0) return;
  if (::isatty(STDERR_FILENO) != 0) show_status("waiting for another command to finish");
  file.transfer("lock", [&] { return ::flock(file.handle(), LOCK_EX); });
  show_status("");
}

bool still_named(const detail::posix_file& file, const std::filesystem::path& path) {
  struct stat held {};
  struct stat named {};
  file.check(::fstat(file.handle(), &held), "lock");
  file.check(::stat(path.c_str(), &named), "lock");
  return held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace

file_lock::file_lock(const std::filesystem::path& path) {
  // The command before us may have put a new file in place of the one that we waited for.
  do {
    lock(file_.emplace(path, O_RDWR, 0, path));
  } while (!still_named(*file_, path));
}

}  // namespace bloomery::cli

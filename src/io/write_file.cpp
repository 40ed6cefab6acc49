// Replacing a file so that a crash leaves the old one or the new one.
#include <optional>

#include "bloomery/core/error.hpp"
#include "bloomery/io/bytes.hpp"
#include "posix_file.hpp"

namespace bloomery {
namespace {

namespace fs = std::filesystem;
using detail::fail_io;
using detail::posix_file;

/// The file that `path` leads to, which need not exist; `fs::canonical` would insist that it does.
fs::path follow_links(const fs::path& path) {
  constexpr int most_links = 40;  // Linux's own limit.
  fs::path target = fs::absolute(path);
  for (int links = 0; fs::is_symlink(target); ++links) {
    if (links == most_links) fail_io(ELOOP, "write", path);
    target = target.parent_path() / fs::read_symlink(target);
  }
  return target;
}

/// Renaming over a directory, a device or a pipe would destroy it, so those are refused.
std::optional<struct stat> existing_file(const fs::path& target, const fs::path& name) {
  struct stat status {};
  if (::stat(target.c_str(), &status) != 0) {
    if (errno != ENOENT) fail_io(errno, "write", name);
    return std::nullopt;
  }
  if (S_ISDIR(status.st_mode)) fail_io(EISDIR, "write", name);
  if (!S_ISREG(status.st_mode)) fail_io(ENOTSUP, "replace the special file", name);
  return status;
}

void take_permissions(const posix_file& file, const struct stat& old) {
  // Only root may give a file away; others keep at least its group, if they belong to that.
  [[maybe_unused]] const bool kept =
      ::fchown(file.handle(), old.st_uid, old.st_gid) == 0 ||
      ::fchown(file.handle(), static_cast<uid_t>(-1), old.st_gid) == 0;
  file.check(::fchmod(file.handle(), old.st_mode & ALLPERMS), "keep the permissions of");
}

}  // namespace

void write_file(const fs::path& path, const std::function<void(const byte_sink&)>& write,
                if_exists existing) {
  const fs::path target = follow_links(path);
  const std::optional<struct stat> old = existing_file(target, path);
  if (old && existing == if_exists::refuse) fail_io(EEXIST, "create", path);

  const fs::path draft =
      target.parent_path() / detail::text(".bloomery-", random_seed().value, ".tmp");
  const posix_file file(draft, O_WRONLY | O_CREAT | O_EXCL, old ? 0600 : 0666, path);
  try {
    write([&file](std::span<const std::byte> bytes) {
      while (!bytes.empty()) {
        bytes = bytes.subspan(file.transfer(
            "write", [&] { return ::write(file.handle(), bytes.data(), bytes.size()); }));
      }
    });
    if (old) take_permissions(file, *old);
    file.check(::fsync(file.handle()), "write");
    if (existing == if_exists::replace) {
      file.check(::rename(draft.c_str(), target.c_str()), "replace");
    } else {  // Unlike a rename, a link fails if someone else has created the file meanwhile.
      file.check(::link(draft.c_str(), target.c_str()), "create");
      ::unlink(draft.c_str());
    }
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
  // The new name is durable only once its directory is.
  const posix_file directory(target.parent_path(), O_RDONLY | O_DIRECTORY, 0, target.parent_path());
  directory.check(::fsync(directory.handle()), "flush the directory");
}

}  // namespace bloomery

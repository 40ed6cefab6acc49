// Replacing a file so that a crash leaves the old one or the new one, and an error says which.
#include <cstdio>
#include <optional>

#include "bloomery/core/error.hpp"
#include "bloomery/io/bytes.hpp"
#include "permissions.hpp"
#include "posix_file.hpp"

namespace bloomery {
namespace {

namespace fs = std::filesystem;
using detail::fail_io;
using detail::posix_file;

struct destination {
  fs::path path;
  std::optional<struct stat> old;
};

/// The file that `name` leads to, which need not exist; `fs::canonical` would insist that it does.
destination follow_links(const fs::path& name) {
  constexpr int most_links = 40;  // Linux's own limit.
  if (name.empty()) fail_io(ENOENT, "write", name);
  std::error_code error;
  fs::path target = fs::absolute(name, error);
  for (int links = 0; !error && links <= most_links; ++links) {
    struct stat status {};
    if (::lstat(target.c_str(), &status) != 0) {
      if (errno != ENOENT) fail_io(errno, "write", name);
      return {target, std::nullopt};
    }
    if (!S_ISLNK(status.st_mode)) {
      detail::check_regular(status, "write",
                            name);  // Renaming over anything else would destroy it.
      return {target, status};
    }
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  fail_io(error ? error.value() : ELOOP, "write", name);
}

bool is_unsupported(int error) {
  return error == EPERM || error == EINVAL || error == ENOTSUP || error == ENOSYS;
}

/// As `rename`, but fails if someone else has created `to` meanwhile. NFS has only the first way
/// to do that, FAT only the second, and some network mounts have neither.
int rename_to_new(const fs::path& from, const fs::path& to) {
  if (::link(from.c_str(), to.c_str()) == 0) return ::unlink(from.c_str()), 0;
#ifdef RENAME_NOREPLACE
  if (is_unsupported(errno) &&
      ::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) {
    return 0;
  }
#endif
  if (!is_unsupported(errno)) return -1;
  if (::access(to.c_str(), F_OK) == 0) return errno = EEXIST, -1;
  return ::rename(from.c_str(), to.c_str());
}

/// The new name is durable only once its directory is. Returns an error number, or zero.
int flush_name(const std::optional<posix_file>& directory,
               [[maybe_unused]] const posix_file& file) {
#ifdef __linux__
  if (!directory) return ::syncfs(file.handle()) == 0 ? 0 : errno;
#endif
  return !directory || ::fsync(directory->handle()) == 0 ? 0 : errno;
}

}  // namespace

void write_file(const fs::path& path, const std::function<void(const byte_sink&)>& write,
                if_exists existing) {
  detail::replace_file(path, write, existing, [](const fs::path& /*draft*/) {});
}

void detail::replace_file(const fs::path& path, const std::function<void(const byte_sink&)>& write,
                          if_exists existing,
                          const std::function<void(const fs::path&)>& finished) {
  const auto [target, old] = follow_links(path);
  if (old && existing == if_exists::refuse) fail_io(EEXIST, "create", path);

  // Whatever can fail comes before the rename, while the old file is still in place.
  const fs::path folder = target.parent_path();
  const fs::path draft = folder / detail::text(".bloomery-", random_seed().value, ".tmp");
  const std::string saved = path.string() + " was saved, but a crash may undo that";
  const posix_file file(draft, O_WRONLY | O_CREAT | O_EXCL, old ? 0600 : 0666, path);
  std::optional<posix_file> directory;
  try {
    write([&file](std::span<const std::byte> bytes) {
      while (!bytes.empty()) {
        bytes = bytes.subspan(file.transfer(
            "write", [&] { return ::write(file.handle(), bytes.data(), bytes.size()); }));
      }
    });
    if (old) detail::copy_permissions(target, *old, file);
    file.check(::fsync(file.handle()), "write");
    // One may be allowed to write to a directory but not to open it.
    if (::faccessat(AT_FDCWD, folder.c_str(), R_OK, AT_EACCESS) == 0) {
      directory.emplace(folder, O_RDONLY | O_DIRECTORY, 0, folder);
    }
    finished(draft);
    const bool replaces = existing == if_exists::replace;
    if ((replaces ? ::rename(draft.c_str(), target.c_str()) : rename_to_new(draft, target)) != 0) {
      // Over a network, a call that was sent twice can report failure after it has worked.
      if (const int error = errno; !file.is_at(target)) {
        fail_io(error, replaces ? "replace" : "create", path);
      }
      ::unlink(draft.c_str());
    }
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
  if (const int error = flush_name(directory, file); error != 0 && !is_unsupported(error)) {
    throw durability_error(error, std::generic_category(), saved);
  }
}

}  // namespace bloomery

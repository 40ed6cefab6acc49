#include "permissions.hpp"

#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

#include <string>

namespace bloomery::detail {
namespace {

constexpr std::string_view keeping = "keep the permissions of";

#ifdef __linux__
/// Linux keeps a POSIX access list in an attribute, and shows the list's mask as the group's mode.
void copy_access_list(const std::filesystem::path& old, const posix_file& file) {
  constexpr const char* attribute = "system.posix_acl_access";
  const auto has_none = [] { return errno == ENODATA || errno == ENOTSUP; };
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = ::getxattr(old.c_str(), attribute, list.data(), list.size());
  if (size >= 0) {
    file.check(::fsetxattr(file.handle(), attribute, list.data(), std::size_t(size), 0), keeping);
  } else if (!has_none() || (::fremovexattr(file.handle(), attribute) != 0 && !has_none())) {
    file.check(-1, keeping);  // The new file may have inherited a list from its directory.
  }
}
#else
void copy_access_list(const std::filesystem::path& /*old*/, const posix_file& /*file*/) {}
#endif

}  // namespace

void copy_permissions(const std::filesystem::path& old, const struct stat& old_status,
                      const posix_file& file) {
  // Only root may give a file away; others keep at least its group, if they belong to that.
  const bool same_group = ::fchown(file.handle(), old_status.st_uid, old_status.st_gid) == 0 ||
                          ::fchown(file.handle(), static_cast<uid_t>(-1), old_status.st_gid) == 0 ||
                          file.status().st_gid == old_status.st_gid;
  copy_access_list(old, file);
  mode_t mode = old_status.st_mode & static_cast<mode_t>(std::filesystem::perms::mask);
  // Another group gets no more than it had as a part of everyone.
  if (!same_group) mode &= ~mode_t{S_IRWXG} | (mode << 3);
  file.check(::fchmod(file.handle(), mode), keeping);
}

}  // namespace bloomery::detail

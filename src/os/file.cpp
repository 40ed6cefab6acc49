// The part of `os::file` that is the same on every system.
#include "file.hpp"

#include "bloomery/error.hpp"
#include "io_error.hpp"

namespace bloomery::detail::os {

void file::check_at(const std::filesystem::path& path, std::string_view action) const {
  if (!is_at(path)) fail_io(ENOENT, text(action, " the moved, deleted or replaced file"), path);
}

}  // namespace bloomery::detail::os

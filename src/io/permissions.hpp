// Giving a new file the owner and the rights of the one that it replaces.
#pragma once

#include <filesystem>

#include "posix_file.hpp"

namespace bloomery::detail {

/// Nobody gets a right to `file` that they did not have to `old`, or else this throws.
void copy_permissions(const std::filesystem::path& old, const struct stat& old_status,
                      const posix_file& file);

}  // namespace bloomery::detail

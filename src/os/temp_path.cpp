// Builds the names of temporary files.
#include "temp_path.hpp"

#include <span>

#include "bloomery/detail/fields.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail::os {

std::filesystem::path temp_path(const std::filesystem::path& target, unsigned number) {
  const std::filesystem::path name = target.filename();
  return target.parent_path() /
         text(".bloomery-", xxh3(std::as_bytes(std::span(name.native()))), '-', number, ".tmp");
}

}  // namespace bloomery::detail::os

// Builds the messages of I/O errors.
#include "io_error.hpp"

#include <string>

namespace bloomery::detail {

void fail_io(std::error_code error, std::string_view action, const std::filesystem::path& path) {
  throw std::system_error(error, "cannot " + std::string(action) + " " +
                                     (path.empty() ? "a file with an empty name" : path.string()));
}

void fail_io(int error_number, std::string_view action, const std::filesystem::path& path) {
  fail_io(std::error_code(error_number, std::generic_category()), action, path);
}

}  // namespace bloomery::detail

// The parts of the standard library's fingerprint that need <filesystem>.
#include "bloomery/detail/key_fingerprints.hpp"

#include <filesystem>

namespace bloomery::detail {

bool is_standard_filesystem_type(const std::type_info& type) noexcept {
  return type == typeid(std::filesystem::path) || type == typeid(std::filesystem::directory_entry);
}

std::uint64_t hash_of_sample_path() {
  return std::filesystem::hash_value(std::filesystem::path("/a/sample/of the hash.txt"));
}

}  // namespace bloomery::detail

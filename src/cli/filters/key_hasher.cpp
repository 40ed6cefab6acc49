// Chooses the hash function that matches a filter's stored hasher.
#include "key_hasher.hpp"

#include <string>

#include "bloomery/policy/hasher.hpp"
#include "bloomery/policy/ignore_case.hpp"
#include "optional_parts.hpp"

namespace bloomery::cli {
namespace {

template <hasher_for<std::string> Hasher>
void hash_native_keys(key_batch keys, seed salt, std::vector<digest>& digests) {
  digests.resize(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) digests[i] = Hasher{}(keys[i], salt);
}

}  // namespace

hash_identity key_hasher::identity(bool ignore_case) {
  return ignore_case ? identity_of<ignore_case_hasher, std::string>()
                     : identity_of<default_hasher, std::string>();
}

key_hasher::key_hasher(bool ignore_case, seed salt)
    : hash_(ignore_case ? hash_native_keys<ignore_case_hasher> : hash_native_keys<default_hasher>),
      salt_(salt) {}

key_hasher::key_hasher(const detail::digest_filter& filter, const location& where) {
  if (where.format != file_format::native) {
    hash_ = foreign_hasher(where);
    return;
  }
  const descriptor stored = filter.describe();
  const bool ignore_case = stored.hashing == identity(true);
  try {
    check_opens_as({.hashing = stored.hashing}, {.hashing = identity(ignore_case)});
  } catch (const format_error& error) {
    detail::fail<format_error>(where.name, ": ", error.what());
  }
  *this = key_hasher(ignore_case, stored.hash_seed);
}

}  // namespace bloomery::cli

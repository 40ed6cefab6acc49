// Chooses the key type and the hash function that match a filter's stored `hash_identity`.
#include "key_hasher.hpp"

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/policy/hasher.hpp"
#include "bloomery/policy/ignore_case.hpp"
#include "optional_parts.hpp"

namespace bloomery::cli {
namespace {

template <hasher_for<std::string> Hasher>
void hash_strings(const record_batch& batch, seed salt, std::vector<digest>& digests) {
  const key_batch keys = batch.keys;
  digests.resize(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) digests[i] = Hasher{}(keys[i], salt);
}

/// Gives the digests of `default_hasher`, several at a time with SIMD.
void hash_integers(const record_batch& batch, seed salt, std::vector<digest>& digests) {
  digests.resize(batch.integers.size());
  kernel::checked_entry_points<kernel::chunk_calls>().mix(
      {batch.integers.data(), batch.integers.size(), salt}, digests.data());
}

}  // namespace

hash_identity identity_for(std::optional<key_type> keys, bool ignore_case) {
  if (keys.value_or(key_type::string) == key_type::string) {
    return ignore_case ? identity_of<ignore_case_hasher, std::string>()
                       : identity_of<default_hasher, std::string>();
  }
  if (ignore_case) throw std::invalid_argument("--ignore-case is for string keys, not integers");
  return identity_of<default_hasher, std::uint64_t>();
}

void check_key_type_agrees(const detail::digest_filter& filter, const location& where) {
  if (!where.keys || where.format != file_format::native) return;
  const std::string stored = filter.describe().hashing.key_encoding;
  const std::string stated = identity_for(where.keys, false).key_encoding;
  if (stored == stated) return;
  detail::fail<std::invalid_argument>(where.name, " has ", stored, " keys, not ", stated,
                                      " keys; leave --key-type out, or make a new filter");
}

key_hasher::key_hasher(const hash_identity& hashing, seed salt, const location& where)
    : salt_(salt) {
  if (hashing == identity_for(key_type::string, false)) {
    hash_ = hash_strings<default_hasher>;
  } else if (hashing == identity_for(key_type::string, true)) {
    hash_ = hash_strings<ignore_case_hasher>;
  } else if (hashing == identity_for(key_type::integer, false)) {
    hash_ = hash_integers;
    keys_ = where.keys.value_or(key_type::integer);
  } else {
    detail::fail<format_error>(
        where.name, " has ", hashing.key_encoding, " keys and the hasher ", hashing.hasher,
        ", but the command reads only string or integer keys with the default hasher, and string "
        "keys with ignore_case_hasher");
  }
}

key_hasher::key_hasher(const detail::digest_filter& filter, const location& where) {
  if (where.format != file_format::native) {
    if (!where.keys) {
      detail::fail<std::invalid_argument>(
          where.name,
          " does not record the type of its keys, and under a wrong type they test "
          "absent: give --key-type string, int or long");
    }
    keys_ = *where.keys;
    hash_ = foreign_hasher(where);
    return;
  }
  const descriptor stored = filter.describe();
  *this = key_hasher(stored.hashing, stored.hash_seed, where);
}

}  // namespace bloomery::cli

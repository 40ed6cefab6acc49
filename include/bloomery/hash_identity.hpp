// `hash_identity`: what a stored filter records about its hasher and key type. Opening a filter
// with different hashing would give false negatives, so `load` compares the identities and throws.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bloomery {

/// Names a mapping from keys to digests. Two filters with one seed give every key the same digest
/// if their identities are equal.
struct hash_identity {
  /// The hasher's `name`.
  std::string hasher;
  /// How the hasher reads the key type, such as "string" or "(integer,float[64])".
  std::string key_encoding;
  /// A hash of sample values by third-party code that the digests depend on, such as `boost::hash`,
  /// which reveals a change in that code. Zero if the digests depend on no such code.
  std::uint64_t fingerprint = 0;
  /// Returns the identity that releases 1.0 and 1.1 recorded for the same key type. The pointer is
  /// null if they recorded the same as this release does. It is neither stored nor compared.
  hash_identity (*earlier)() = nullptr;

  friend bool operator==(const hash_identity& a, const hash_identity& b) {
    return a.hasher == b.hasher && a.key_encoding == b.key_encoding &&
           a.fingerprint == b.fingerprint;
  }
};

namespace detail {

/// The stored name of the default hasher.
inline constexpr std::string_view default_hasher_name = "bloomery-1";
/// Replaces `default_hasher_name` if the key contains a UUID or wide text that is hashed as bytes.
/// Releases 1.0 and 1.1 gave such keys other digests, and the new name makes them refuse the file.
inline constexpr std::string_view portable_hasher_name = "bloomery-2";

/// If the standard library hashes part of the key, such as a path, the key encoding ends with this
/// prefix and a fingerprint of that library's hash. Releases up to 1.2 wrote no such suffix.
inline constexpr std::string_view standard_hash_prefix = "@std-";

/// Returns `hashing` with `standard_hash_prefix` and all after it removed from its key encoding.
[[nodiscard]] hash_identity without_standard_hash(hash_identity hashing);

/// The low byte of an `extended_fingerprint`. A *basic* fingerprint, which covers only
/// `boost::hash`, is odd and so never ends in this byte.
inline constexpr std::uint8_t extended_fingerprint_tag = 0xfe;

/// Returns a fingerprint that covers Boost.Uuid's hash as well as `boost::hash`: the top 32 bits of
/// `basic`, 24 bits of `uuid_hash`, and the tag. By its top half it still matches the basic
/// fingerprint `basic | 1`, which release 1.0 stored.
constexpr std::uint64_t extended_fingerprint(std::uint64_t basic,
                                             std::uint64_t uuid_hash) noexcept {
  return (basic >> 32 << 32) | (uuid_hash & 0xffffff00) | extended_fingerprint_tag;
}

}  // namespace detail
}  // namespace bloomery

// Writing and parsing a *bare form*: the cells of a static or blocked filter after a header of 4 or
// 8 bytes, with no descriptor and no checksum of the cells. docs/formats.md has the bit layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "bloomery/detail/file/bare_blocked_core.hpp"
#include "bloomery/detail/static/ribbon.hpp"
#include "bloomery/policy/hasher.hpp"

namespace bloomery::detail {

/// Checksums of a `hash_identity`. A bare header has no space for the names of the hasher and the
/// key encoding, so it holds 21 bits that are derived from one of these and the seed.
struct identity_checksums {
  /// One checksum for each way that a seed's `key_form` (see digest.hpp) can hash UUIDs and wide
  /// text.
  struct by_key_form {
    word portable;
    word earlier;  ///< Through Boost, as releases up to 1.1 did.
  };

  explicit identity_checksums(const hash_identity& hashing);

  by_key_form current;      ///< Written and accepted.
  by_key_form release_1_2;  ///< Only accepted. It omits the standard library's hash fingerprint.
};

/// Returns the checksums for a key type and hasher, which are computed on first use.
template <class Key, class Hasher>
[[nodiscard]] const identity_checksums& identity_checksums_of() {
  static const identity_checksums checksums(identity_of<Hasher, Key>());
  return checksums;
}

/// Returns the bare form of a static filter, whose core is a `ribbon`.
[[nodiscard]] std::vector<std::byte> write_bare_form(const identity_checksums& identity, seed salt,
                                                     const ribbon& core);
/// Returns the bare form of a blocked filter of bits.
[[nodiscard]] std::vector<std::byte> write_bare_form(const identity_checksums& identity, seed salt,
                                                     const geometry& shape,
                                                     std::span<const word> words);

/// The parser of a bare form. It borrows the bytes, and so do the cores that it returns.
class bare_reader {
 public:
  /// Throws `format_error` unless the header was written with this key type, hasher and seed.
  bare_reader(std::span<const std::byte> bytes, const identity_checksums& identity, seed salt);

  /// Returns the caller's seed, with the `key_form` that the header records.
  [[nodiscard]] seed hash_seed() const noexcept { return seed_; }

  /// Returns a core of the requested type. Throws `format_error` if the bytes hold the other kind,
  /// or have an impossible length.
  [[nodiscard]] ribbon core(std::type_identity<ribbon>) const;
  [[nodiscard]] bare_blocked_core core(std::type_identity<bare_blocked_core>) const;

 private:
  std::uint32_t header_;
  std::span<const std::byte> body_;
  seed seed_;
};

}  // namespace bloomery::detail

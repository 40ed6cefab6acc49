// The header of a bare form, and a blocked filter's cells at any alignment. See docs/formats.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "bloomery/detail/static/ribbon.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/hasher.hpp"

namespace bloomery::detail {

/// Checksums of how a type's keys become digests.
struct bare_keys {
  /// For a filter made now, and for one of release 1.1.
  struct checksums {
    word present;
    word earlier;
  };

  explicit bare_keys(const hash_identity& hashing);

  checksums written;
  checksums of_release_1_2;  ///< That recorded nothing about the standard library's hash.
};

template <class Key, class Hasher>
[[nodiscard]] const bare_keys& bare_keys_of() {
  static const bare_keys known(identity_of<Hasher, Key>());
  return known;
}

/// The core of a blocked filter of bits, over another's bytes.
struct bare_blocks {
  using digest_type = digest;
  static constexpr bool writable = false;
  static constexpr bool erasable = false;

  [[nodiscard]] bool contains(digest hashed) const noexcept;
  void contains(std::span<const digest> digests, bool* answers) const noexcept;
  void prefetch(digest hashed) const noexcept;
  [[nodiscard]] std::uint64_t size_bytes() const noexcept { return bytes.size(); }

  std::span<const std::byte> bytes;
  layout::blocked probing;
};

/// Bytes whose header fits the keys and the seed. Each member throws `format_error` if they do not.
class bare_form {
 public:
  bare_form(std::span<const std::byte> bytes, const bare_keys& keys, seed given);

  [[nodiscard]] ribbon as(std::type_identity<ribbon>) const;
  [[nodiscard]] bare_blocks as(std::type_identity<bare_blocks>) const;

  [[nodiscard]] static std::vector<std::byte> write(const bare_keys& keys, seed own,
                                                    const ribbon& core);
  [[nodiscard]] static std::vector<std::byte> write(const bare_keys& keys, seed own,
                                                    const geometry& shape,
                                                    std::span<const word> words);

  seed salt;

 private:
  std::uint32_t header_;
  std::span<const std::byte> rest_;
};

}  // namespace bloomery::detail

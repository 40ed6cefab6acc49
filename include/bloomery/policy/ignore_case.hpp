// A hasher for case-insensitive strings.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "bloomery/policy/hasher.hpp"

namespace bloomery {

/// Gives a string the default hasher's digest of that string with ASCII A to Z in lower case. All
/// other bytes are hashed unchanged. The command's `--ignore-case` uses this hasher.
class ignore_case_hasher {
 public:
  static constexpr std::string_view name = "ignore-case-1";

  template <class Key, class Other>
  static constexpr bool same_key = (detail::plain_string_key<Key> &&
                                    detail::plain_string_key<Other>);

  template <detail::plain_string_key Key>
  digest operator()(const Key& key, seed salt) const {
    return hash_lowercase(detail::key_bytes(key), salt);
  }

  template <detail::plain_string_key Key>
  [[nodiscard]] static hash_identity identity() {
    return {.hasher = std::string(name), .key_encoding = "string"};
  }

 private:
  static digest hash_lowercase(std::span<const std::byte> bytes, seed salt);
};

}  // namespace bloomery

// A hasher for strings whose case does not count.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "bloomery/policy/hasher.hpp"

namespace bloomery {

/// The default hasher's digest of the string with A to Z in lower case. Every other byte counts as
/// it is. The command's `--ignore-case` stands for it.
class ignore_case_hasher {
 public:
  static constexpr std::string_view name = "ignore-case-1";

  template <class Key, class Other>
  static constexpr bool same_key = (detail::plain_string_key<Key> &&
                                    detail::plain_string_key<Other>);

  template <detail::plain_string_key Key>
  digest operator()(const Key& key, seed salt) const {
    return of_bytes(detail::key_bytes(key), salt);
  }

  template <detail::plain_string_key Key>
  [[nodiscard]] static hash_identity identity() {
    return {.hasher = std::string(name), .key_encoding = "string"};
  }

 private:
  static digest of_bytes(std::span<const std::byte> bytes, seed salt);
};

}  // namespace bloomery

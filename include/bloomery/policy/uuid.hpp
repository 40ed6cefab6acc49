// Hashing a UUID as a string of 16 bytes, so that its filter can also be opened as a filter of
// strings.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <boost/uuid/uuid.hpp>

#include "bloomery/policy/hasher.hpp"

namespace bloomery {

/// Returns the UUID's bytes. Use it in `key_fields` to make a UUID field a string.
[[nodiscard]] inline std::array<std::uint8_t, 16> uuid_bytes(
    const boost::uuids::uuid& id) noexcept {
  std::array<std::uint8_t, 16> bytes{};
  std::copy(id.begin(), id.end(), bytes.begin());
  return bytes;
}

/// Gives a UUID the digest that the default hasher gives its `uuid_bytes`, and stores the identity
/// of a filter of strings.
struct uuid_hasher {
  static constexpr std::string_view name = default_hasher::name;

  digest operator()(const boost::uuids::uuid& id, seed salt) const {
    return default_hasher{}(uuid_bytes(id), salt);
  }

  template <class Key>
  [[nodiscard]] static hash_identity identity() {
    return default_hasher::identity<std::string>();
  }
};

}  // namespace bloomery

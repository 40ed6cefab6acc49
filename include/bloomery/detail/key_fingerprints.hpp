// Fingerprints of the third-party hash functions that some keys go through: Boost's and the
// standard library's. A fingerprint is the hash of fixed samples. A file records it, so that a
// program whose libraries hash differently refuses the file instead of missing its keys.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <typeindex>
#include <typeinfo>
#include <utility>
#include <vector>

#include <boost/container_hash/hash.hpp>
#include <boost/version.hpp>

#include "bloomery/detail/key_elements.hpp"
#include "bloomery/hash_identity.hpp"
#include "bloomery/mix.hpp"

// Only the fingerprint of a newer Boost needs the definition of `uuid`, which is slow to compile.
#if BOOST_VERSION >= 108100
#include <boost/uuid/uuid.hpp>
#else
namespace boost::uuids {
struct uuid;
}  // namespace boost::uuids
#endif

namespace bloomery::detail {

/// Returns a nonzero value that changes when `boost::hash` does. This is a template so that it is
/// compiled in the user's program, with the user's Boost and the user's signedness of `char`, and
/// only if a key needs it.
template <class Int = int>
std::uint64_t boost_hash_fingerprint() {
  std::size_t samples_hash = 0;
  boost::hash_combine(samples_hash, std::string("caf\xc3\xa9 \xff"));
  boost::hash_combine(samples_hash, std::vector<Int>{1, -2, 3});
  boost::hash_combine(samples_hash, std::pair(std::numeric_limits<std::int64_t>::min() / 3, 0.1));
#if BOOST_VERSION >= 108100
  // The hash of those samples last changed in 1.81, so they miss the change of Boost.Uuid's hash in
  // 1.86. Any type's `hash_value` may call that hash.
  boost::uuids::uuid sample{};
  std::uint8_t next_byte = 0xf0;
  for (std::uint8_t& byte : sample) byte = next_byte++;
  return extended_fingerprint(samples_hash, mix(hash_value(sample), {}).value);
#else
  return samples_hash | 1;  // Zero means "no fingerprint".
#endif
}

// The standard library hashes `type_index`, `filesystem::path` and `filesystem::directory_entry`.
// <filesystem> is slow to compile, so this header finds candidates for the last two by their
// members, and the compiled library tells them from lookalikes such as `boost::filesystem::path`.

/// A path class, or a class derived from one.
template <class T>
concept path_like = requires(const T& path) {
  requires std::derived_from<T, decltype(path.root_name())>;
};

template <class T>
concept directory_entry_like = requires(const T& entry) {
  entry.symlink_status();
};

template <class T>
using is_type_index = std::is_same<T, std::type_index>;

template <class T>
struct may_use_standard_hash
    : std::bool_constant<is_type_index<T>::value || path_like<T> || directory_entry_like<T>> {};

/// Tells whether `type` is `std::filesystem::path` or `std::filesystem::directory_entry`.
[[nodiscard]] bool is_standard_filesystem_type(const std::type_info& type) noexcept;

/// Returns the standard library's hash of a fixed path.
[[nodiscard]] std::uint64_t hash_of_sample_path();

/// Tells whether `boost::hash<T>` gets its value from the standard library.
template <class T>
bool uses_standard_hash() noexcept {
  if constexpr (path_like<T>) {
    return is_standard_filesystem_type(typeid(decltype(std::declval<const T&>().root_name())));
  } else if constexpr (directory_entry_like<T>) {
    return is_standard_filesystem_type(typeid(T));
  } else {
    return is_type_index<T>::value;
  }
}

template <class... Types>
bool any_uses_standard_hash(type_list<Types...> /*types*/) noexcept {
  return (uses_standard_hash<Types>() || ...);
}

/// Returns a value that changes when the standard library's hash of paths does, or its hash of
/// types if `Key` contains a `type_index`.
template <class Key>
std::uint32_t standard_hash_fingerprint() {
  std::uint64_t samples_hash = hash_of_sample_path();
  if constexpr (any_boost_hashed_type<is_type_index, Key>) samples_hash ^= typeid(int).hash_code();
  return static_cast<std::uint32_t>(mix(samples_hash, {}).value);
}

}  // namespace bloomery::detail

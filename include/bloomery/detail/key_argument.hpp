// `key_argument`: the types that a filter of `Key` accepts in place of a key, as in heterogeneous
// lookup. `Arg` is the type of the argument. Each `hashed_...` concept here is one way in which
// `key_hashing` gets the digest of an `Arg`. The remaining way is in key_conversion.hpp.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>

#include "bloomery/detail/key_conversion.hpp"
#include "bloomery/policy/key.hpp"

namespace bloomery::detail {

/// The hasher takes an `Arg` directly, and gives it the digest of the equal `Key`.
template <class Arg, class Key, class Hasher>
concept hashed_without_conversion = std::same_as<Arg, Key> || requires {
  requires Hasher::template same_key<Key, Arg>;
};

/// `Arg` is a user's type that can be read as a string and also has `key_fields`; a standard string
/// never qualifies. A filter of strings hashes the bytes of such an `Arg`, and ignores its fields.
template <class Arg, class Key, class Hasher>
concept hashed_as_bytes = string_key<Arg> && has_key_fields<Arg> &&
    hashed_without_conversion<std::span<const std::byte>, Key, Hasher>;

/// The filter accepts an `Arg` without first turning it into a standard string view.
template <class Arg, class Key, class Hasher, class Digest>
concept direct_key_argument =
    std::same_as<Arg, Digest> || hashed_without_conversion<Arg, Key, Hasher> ||
    hashed_as_bytes<Arg, Key, Hasher> || convertible_to_key<Arg, Key>;

/// Another library's string or string view, such as `boost::string_view`.
template <class Arg>
concept third_party_string =
    !text_key<Arg> && std::ranges::contiguous_range<const Arg> &&
    std::ranges::sized_range<const Arg> && character<std::ranges::range_value_t<Arg>> && requires {
  typename Arg::traits_type;
};

/// Other concepts use this `bool`, which compiles faster. `is_byte_range` in policy/key.hpp says
/// why.
template <class Arg>
inline constexpr bool is_third_party_string = third_party_string<Arg>;

template <class Arg>
using string_view_for = std::basic_string_view<std::ranges::range_value_t<Arg>>;

/// `Arg` is a third-party string that the filter accepts only as a standard string view.
template <class Arg, class Key, class Hasher, class Digest>
concept hashed_as_string_view =
    !direct_key_argument<Arg, Key, Hasher, Digest> && is_third_party_string<Arg> &&
    direct_key_argument<string_view_for<Arg>, Key, Hasher, Digest>;

/// This is a `bool` instead of a concept, so that Clang's error for a wrong argument does not
/// explain each alternative.
template <class Arg, class Key, class Hasher, class Digest>
inline constexpr bool is_key_argument = direct_key_argument<Arg, Key, Hasher, Digest> ||
                                        hashed_as_string_view<Arg, Key, Hasher, Digest>;

template <class Arg, class Key, class Hasher, class Digest>
concept key_argument = is_key_argument<Arg, Key, Hasher, Digest>;

}  // namespace bloomery::detail

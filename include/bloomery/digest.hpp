// The basic value types: `word` (packed cells), `digest` (a hashed key) and `seed`.
#pragma once

#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>

#include "bloomery/version.hpp"  // IWYU pragma: export

namespace bloomery {

static_assert(std::endian::native == std::endian::little,
              "Bloomery stores and maps little-endian words");

/// The unit in which a filter's cells (bits or counters) are packed, first cell in the lowest bits.
using word = std::uint64_t;
inline constexpr unsigned word_bits = 64;
inline constexpr std::size_t cache_line_bytes = 64;

/// The 64-bit hash of a key. Every operation that takes a key also takes its digest, so one hash
/// computation can serve many filters that have the same hasher and seed.
struct digest {
  std::uint64_t value;
  friend constexpr std::strong_ordering operator<=>(digest, digest) = default;
};

namespace detail {

/// Which of two schemes the default hasher follows. They differ in the digests of UUIDs and wide
/// text (strings of characters wider than a byte), and in how much a file records about its key
/// type.
enum class key_form : std::uint8_t {
  /// No filter has chosen a scheme for the seed, or the filter has another hasher. The default
  /// hasher then hashes as with `earlier`, because users' hashers that call it have stored such
  /// digests.
  unset,
  /// The scheme of releases 1.0 and 1.1, which passed UUIDs and wide text to `boost::hash`. A
  /// filter that those releases saved keeps this scheme.
  earlier,
  /// The scheme of new filters: UUIDs and wide text are hashed as bytes, whatever the Boost
  /// version.
  portable
};

}  // namespace detail

/// The hash seed. The default is a constant, so that filters created separately can be merged.
struct seed {
  std::uint64_t value = 0;
  /// The scheme is part of the seed so that a filter of any kind that is constructed with another
  /// filter's `hash_seed()` hashes as that filter does. `==` ignores it.
  detail::key_form form = detail::key_form::unset;

  friend constexpr bool operator==(seed a, seed b) noexcept { return a.value == b.value; }
};

/// Returns a seed from `std::random_device`, which defeats collisions precomputed for a known seed.
/// A seed is not a cryptographic key: it is saved with the filter in the clear.
[[nodiscard]] seed random_seed();

}  // namespace bloomery

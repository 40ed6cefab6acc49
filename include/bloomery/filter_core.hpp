// What a core is: the part of a filter that answers digests, behind `keyed_filter`'s hasher.
#pragma once

#include <concepts>
#include <span>

namespace bloomery {

/// A core may be a slice, a chain of slices, a compact filter's tables or a connection to a server.
/// Its `contains` has two forms. One takes a digest, the hash of a key. The other takes a *chunk*
/// of at most 1,024 digests, and writes one element of `answers` for each.
///
/// - A `writable` core also has `clear`, and `insert` in both forms.
/// - An `erasable` core also has `erase` in both forms.
/// - The `answers` of an insert or an erase may be null.
/// - A core may have `prefetch` for one digest.
template <class C>
concept filter_core = requires(const C& core, typename C::digest_type hashed,
                               std::span<const typename C::digest_type> chunk, bool* answers) {
  { C::writable } -> std::convertible_to<bool>;
  { C::erasable } -> std::convertible_to<bool>;
  { core.contains(hashed) } -> std::same_as<bool>;
  core.contains(chunk, answers);
};

// These two are named for how they read in a compiler's message about a call that is refused.

/// A core that takes inserts. The core of a view does not.
template <class Core>
concept not_read_only = Core::writable;

/// A core that takes erases. A core of bits cannot forget a key.
template <class Core>
concept made_of_counters = Core::erasable;

}  // namespace bloomery

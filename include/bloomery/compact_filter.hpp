// compact_filter: a quotient filter that grows, erases keys and shrinks again.
//
//   Core    hash tables of fingerprints with counts; it has no layout or cell policy
//   Size    follows the keys, up and down
//   Access  word_access::plain: one writer at a time
#pragma once

#include "bloomery/basic_compact_filter.hpp"

namespace bloomery {

/// `keyed_filter` has the calls on keys, such as `may_contain`, and `basic_compact_filter` has the
/// others.
template <class Key, class Hasher = default_hasher,
          detail::allocator_parameter Allocator = default_allocator>
using compact_filter = basic_compact_filter<Key, Hasher, storage::owned<Allocator>>;

}  // namespace bloomery

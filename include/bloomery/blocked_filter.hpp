// blocked_filter: a cache-blocked Bloom filter, and the fastest of all.
//
//   Layout  layout::blocked: a key's cells share a cache line, or a few at low error rates
//   Cell    cell::bit
//   Size    fixed: one slice
//   Access  word_access::plain: one writer at a time
#pragma once

#include "bloomery/basic_filter.hpp"
#include "bloomery/policy/blocked_layout.hpp"

namespace bloomery {

/// `keyed_filter` has the calls on keys, such as `may_contain`, and `basic_filter` has the others.
template <class Key, class Hasher = default_hasher,
          detail::allocator_parameter Allocator = default_allocator>
using blocked_filter =
    basic_filter<Key, layout::blocked, cell::bit, Hasher, storage::owned<Allocator>>;

}  // namespace bloomery

// partitioned_filter: a Bloom filter in which no two probes of a key can collide.
//
//   Layout  layout::partitioned: each probe has its own part of the array
//   Cell    cell::bit
//   Size    fixed: one slice
//   Access  word_access::plain: one writer at a time
#pragma once

#include "bloomery/basic_filter.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery {

/// `keyed_filter` has the calls on keys, such as `may_contain`, and `basic_filter` has the others.
template <class Key, class Hasher = default_hasher,
          detail::allocator_parameter Allocator = default_allocator>
using partitioned_filter =
    basic_filter<Key, layout::partitioned, cell::bit, Hasher, storage::owned<Allocator>>;

}  // namespace bloomery

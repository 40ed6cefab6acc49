// scalable_filter: a scalable Bloom filter, which grows with its keys.
//
//   Layout  any; by default layout::blocked: a key's cells share cache lines, eight to a line
//   Cell    cell::bit
//   Size    a chain of Bloom filters (slices); by default each holds twice the keys of the last
//   Access  word_access::plain: one writer at a time
#pragma once

#include "bloomery/basic_scalable_filter.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery {

/// `keyed_filter` has the calls on keys, such as `may_contain`, and `basic_scalable_filter` has the
/// others.
template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher, detail::allocator_parameter Allocator = default_allocator>
using scalable_filter =
    basic_scalable_filter<Key, Layout, cell::bit, Hasher, storage::owned<Allocator>>;

}  // namespace bloomery

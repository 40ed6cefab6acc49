// scalable_counting_filter: a scalable Bloom filter that can also erase keys.
//
//   Layout  any; by default layout::blocked: a key's cells share cache lines, eight to a line
//   Cell    cell::counter: 4 bits, four times the memory; a side map has counts from 15 up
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
using scalable_counting_filter =
    basic_scalable_filter<Key, Layout, cell::counter, Hasher, storage::owned<Allocator>>;

}  // namespace bloomery

// counting_filter: a counting Bloom filter, which can erase keys.
//
//   Layout  any; by default layout::classic: a key's cells are scattered
//   Cell    cell::counter: 4 bits, four times the memory; a side map has counts from 15 up
//   Size    fixed: one slice
//   Access  word_access::plain: one writer at a time
#pragma once

#include "bloomery/basic_filter.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery {

/// `keyed_filter` has the calls on keys, such as `may_contain`, and `basic_filter` has the others.
template <class Key, detail::layout_parameter Layout = layout::classic,
          class Hasher = default_hasher, detail::allocator_parameter Allocator = default_allocator>
using counting_filter = basic_filter<Key, Layout, cell::counter, Hasher, storage::owned<Allocator>>;

}  // namespace bloomery

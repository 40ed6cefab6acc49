// standard_filter: the textbook Bloom filter, and the smallest of the Bloom filters.
//
//   Layout  layout::classic: a key's cells are anywhere in a region of about 2^22 cells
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
using standard_filter =
    basic_filter<Key, layout::classic, cell::bit, Hasher, storage::owned<Allocator>>;

}  // namespace bloomery

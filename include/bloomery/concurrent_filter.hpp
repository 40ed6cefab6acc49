// concurrent_filter: a Bloom filter for many threads. It stores the same words as a plain one.
//
//   Layout  any; by default layout::blocked: a key's cells share one or a few cache lines
//   Cell    cell::bit
//   Size    fixed: one slice
//   Access  word_access::atomic: any number of threads, and lookups take no lock
#pragma once

#include "bloomery/basic_filter.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery {

/// `keyed_filter` has the calls on keys, such as `may_contain`, and `basic_filter` has the others.
template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher, detail::allocator_parameter Allocator = default_allocator>
using concurrent_filter =
    basic_filter<Key, Layout, cell::bit, Hasher, storage::owned<Allocator>, word_access::atomic>;

}  // namespace bloomery

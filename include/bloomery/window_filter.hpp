// window_filter: a sliding-window Bloom filter, which keeps the latest keys of a stream.
//
//   Layout  any; by default layout::blocked: a key's cells share cache lines, eight to a line
//   Cell    cell::bit
//   Size    fixed: a ring of Bloom filters (slices), of which the oldest is cleared and reused
//   Access  word_access::plain: one writer at a time
#pragma once

#include "bloomery/basic_window_filter.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery {

/// `keyed_filter` has the calls on keys, such as `may_contain`, and `basic_window_filter` has the
/// others.
template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher, detail::allocator_parameter Allocator = default_allocator>
using window_filter = basic_window_filter<Key, Layout, Hasher, storage::owned<Allocator>>;

}  // namespace bloomery

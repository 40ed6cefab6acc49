// expiring_filter: a Bloom filter whose keys have a time to live.
//
//   Layout  any; by default layout::blocked: a key's cells share cache lines, eight to a line
//   Cell    cell::bit
//   Size    a growing chain of Bloom filters (slices) for each quarter of the lifetime
//   Access  word_access::plain: one writer at a time
#pragma once

#include <chrono>

#include "bloomery/basic_expiring_filter.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery {

/// `keyed_filter` has the calls on keys, such as `may_contain`, and `basic_expiring_filter` has the
/// others.
template <class Key, detail::clock_parameter Clock = std::chrono::system_clock,
          detail::layout_parameter Layout = layout::blocked, class Hasher = default_hasher,
          detail::allocator_parameter Allocator = default_allocator>
using expiring_filter =
    basic_expiring_filter<Key, Clock, Layout, Hasher, storage::owned<Allocator>>;

}  // namespace bloomery

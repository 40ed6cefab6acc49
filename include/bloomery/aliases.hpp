// The filters that users name: each is one choice of policies.
#pragma once

#include <chrono>

#include "bloomery/basic_filter.hpp"
#include "bloomery/compact_filter.hpp"
#include "bloomery/expiring_filter.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"
#include "bloomery/scalable_filter.hpp"
#include "bloomery/static_filter.hpp"
#include "bloomery/window_filter.hpp"

namespace bloomery {

using default_allocator = aligned_allocator<word>;

/// The textbook filter, and the smallest that takes inserts.
template <class Key, class Hasher = default_hasher,
          detail::allocator_parameter Allocator = default_allocator>
using standard_filter =
    basic_filter<Key, layout::classic, cell::bit, Hasher, storage::owned<Allocator>>;

/// Each probe has a part of the cells to itself.
template <class Key, class Hasher = default_hasher,
          detail::allocator_parameter Allocator = default_allocator>
using partitioned_filter =
    basic_filter<Key, layout::partitioned, cell::bit, Hasher, storage::owned<Allocator>>;

/// The fastest: a key's probes share a cache line.
template <class Key, class Hasher = default_hasher,
          detail::allocator_parameter Allocator = default_allocator>
using blocked_filter =
    basic_filter<Key, layout::blocked, cell::bit, Hasher, storage::owned<Allocator>>;

/// Erases keys, in four times the memory.
template <class Key, detail::layout_parameter Layout = layout::classic,
          class Hasher = default_hasher, detail::allocator_parameter Allocator = default_allocator>
using counting_filter = basic_filter<Key, Layout, cell::counter, Hasher, storage::owned<Allocator>>;

/// Grows with its keys.
template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher, detail::allocator_parameter Allocator = default_allocator>
using scalable_filter =
    basic_scalable_filter<Key, Layout, cell::bit, Hasher, storage::owned<Allocator>>;

/// Grows with its keys, and erases them.
template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher, detail::allocator_parameter Allocator = default_allocator>
using scalable_counting_filter =
    basic_scalable_filter<Key, Layout, cell::counter, Hasher, storage::owned<Allocator>>;

/// Remembers the latest keys of an endless stream.
template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher, detail::allocator_parameter Allocator = default_allocator>
using window_filter = basic_window_filter<Key, Layout, Hasher, storage::owned<Allocator>>;

/// Remembers each key for a time.
template <class Key, detail::clock_parameter Clock = std::chrono::system_clock,
          detail::layout_parameter Layout = layout::blocked, class Hasher = default_hasher,
          detail::allocator_parameter Allocator = default_allocator>
using expiring_filter =
    basic_expiring_filter<Key, Clock, Layout, Hasher, storage::owned<Allocator>>;

// Shared by threads, whose lookups never lock. Each has the words of its plain twin with the same
// layout.

template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher, detail::allocator_parameter Allocator = default_allocator>
using concurrent_filter =
    basic_filter<Key, Layout, cell::bit, Hasher, storage::owned<Allocator>, word_access::atomic>;

template <class Key, detail::layout_parameter Layout = layout::classic,
          class Hasher = default_hasher, detail::allocator_parameter Allocator = default_allocator>
using concurrent_counting_filter = basic_filter<Key, Layout, cell::counter, Hasher,
                                                storage::owned<Allocator>, word_access::atomic>;

template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher, detail::allocator_parameter Allocator = default_allocator>
using concurrent_scalable_filter =
    basic_scalable_filter<Key, Layout, cell::bit, Hasher, storage::owned<Allocator>,
                          word_access::atomic>;

}  // namespace bloomery

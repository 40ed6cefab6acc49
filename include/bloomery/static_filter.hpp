// static_filter: a ribbon filter, the smallest of all, for keys that are known in advance.
//
//   Core    the solution of a linear system; it has no layout or cell policy
//   Size    set by the keys that it is built from
//   Access  read-only, so any number of threads
#pragma once

#include "bloomery/basic_static_filter.hpp"

namespace bloomery {

/// `keyed_filter` has the calls on keys, such as `may_contain`, and `basic_static_filter` has the
/// others.
template <class Key, class Hasher = default_hasher,
          detail::allocator_parameter Allocator = default_allocator>
using static_filter = basic_static_filter<Key, Hasher, storage::owned<Allocator>>;

}  // namespace bloomery

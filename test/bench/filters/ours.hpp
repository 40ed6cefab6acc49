// Bloomery's filters as contenders.
#pragma once

#include "bloomery/filter/aliases.hpp"
#include "contender.hpp"

namespace bloomery::bench {

template <class Key, class Allocator, form... Forms>
contender_ptr<Key> make_family(family kind, sizing size) {
  const auto make = [size]<class Filter>(std::type_identity<Filter> /*type*/) {
    return adapt<Key, Forms...>(Filter(size.capacity, size.error_rate));
  };
  using std::type_identity;
  using hasher = default_hasher;
  switch (kind) {
    case family::blocked:
      return make(type_identity<blocked_filter<Key, hasher, Allocator>>{});
    case family::standard:
      return make(type_identity<standard_filter<Key, hasher, Allocator>>{});
    case family::partitioned:
      return make(type_identity<partitioned_filter<Key, hasher, Allocator>>{});
    case family::blocked_counting:
      return make(type_identity<counting_filter<Key, layout::blocked, hasher, Allocator>>{});
    case family::counting:
      return make(type_identity<counting_filter<Key, layout::classic, hasher, Allocator>>{});
    case family::scalable:
      return make(type_identity<scalable_filter<Key, layout::blocked, hasher, Allocator>>{});
    case family::scalable_counting:
      return make(
          type_identity<scalable_counting_filter<Key, layout::blocked, hasher, Allocator>>{});
    case family::window:
      return make(type_identity<window_filter<Key, layout::blocked, hasher, Allocator>>{});
  }
  return nullptr;
}

}  // namespace bloomery::bench

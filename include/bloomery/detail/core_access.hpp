// The back door to a filter's core, for the library's own code that works on digests.
#pragma once

#include "bloomery/filter_core.hpp"

namespace bloomery {

template <class Key, class Hasher, filter_core Core>
class keyed_filter;

namespace detail {

/// A friend of every `keyed_filter`. `of` returns the filter's core.
struct core_access {
  template <class Key, class Hasher, filter_core Core>
  static Core& of(keyed_filter<Key, Hasher, Core>& filter) noexcept {
    return filter.core_;
  }
  template <class Key, class Hasher, filter_core Core>
  static const Core& of(const keyed_filter<Key, Hasher, Core>& filter) noexcept {
    return filter.core_;
  }
};

}  // namespace detail
}  // namespace bloomery

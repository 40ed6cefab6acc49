// Compile-time checks of a filter's template arguments. They replace a long report of a failed
// concept with one message that says which argument is wrong or misplaced.
#pragma once

#include <concepts>

#include "bloomery/detail/key_checks.hpp"
#include "bloomery/policy/hasher.hpp"
#include "bloomery/policy/layout.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery::detail {

/// Fails to compile, with the reason, unless `Hasher` is a hasher that accepts `Key`.
template <class Key, class Hasher, class Digest>
void check_hasher() noexcept {
  if constexpr (layout_policy<Hasher>) {
    static_assert(!layout_policy<Hasher>,
                  "a layout is in the place of the Hasher argument: this filter takes no layout "
                  "there. For another layout, choose standard_filter, partitioned_filter or "
                  "blocked_filter");
  } else if constexpr (word_allocator<Hasher>) {
    static_assert(!word_allocator<Hasher>,
                  "an allocator is in the place of the Hasher argument: give default_hasher first");
  } else if constexpr (std::same_as<Hasher, default_hasher>) {
    check_key<Key>();
  } else {
    static_assert(hasher_for<Hasher, Key, Digest>,
                  "the Hasher argument is no hasher for this key type: it needs a name, and has to "
                  "turn a key and a seed into a digest");
  }
}

template <class T>
constexpr bool check_layout() {
  // Asserting the concept itself would make the compiler list its unmet requirements too.
  constexpr bool is_layout = layout_policy<T>;
  static_assert(is_layout,
                "the Layout argument is no layout. A hasher or an allocator comes after it: give "
                "layout::classic, layout::partitioned or layout::blocked first");
  return is_layout;
}

template <class T>
constexpr bool check_allocator() {
  static_assert(word_allocator<T>,
                "the Allocator argument is no allocator of bloomery::word. It comes last, after "
                "any layout and the hasher");
  return word_allocator<T>;
}

/// `layout_policy`, but any other type is a compile error with advice.
template <class T>
concept layout_parameter = check_layout<T>();

/// `word_allocator`, but any other type is a compile error with advice.
template <class T>
concept allocator_parameter = check_allocator<T>();

}  // namespace bloomery::detail

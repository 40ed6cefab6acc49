// Access policies: whether the words of cells are read and updated with plain or atomic operations.
#pragma once

#include <concepts>

#include "bloomery/digest.hpp"

namespace bloomery {

/// - `concurrent` tells whether threads may call `load` and `update` on one word at the same time.
/// - `load` reads a word.
/// - `update` replaces a word by `change(word)`, and returns the old value. It may call `change`
///   more than once.
template <class A>
concept access_policy = requires(word& target, word (*change)(word)) {
  { A::concurrent } -> std::convertible_to<bool>;
  { A::load(target) } -> std::same_as<word>;
  { A::update(target, change) } -> std::same_as<word>;
};

// The name `access` would clash with the POSIX function.
namespace word_access {

/// Ordinary loads and stores, for one writer at a time.
struct plain {
  static constexpr bool concurrent = false;

  static word load(const word& source) noexcept { return source; }

  template <std::invocable<word> Change>
  static word update(word& target, Change change) noexcept {
    const word before = target;
    target = change(before);
    return before;
  }
};

/// Lock-free atomic operations. Acquire and release cost no more than relaxed order on x86. They
/// guarantee that a thread that sees a key's cells also sees the capacity that a scalable filter
/// reserved for the key beforehand.
///
/// It uses the compiler's builtins because libc++ has `std::atomic_ref` only from version 19.
struct atomic {
  static constexpr bool concurrent = true;

  static word load(const word& source) noexcept {
    return __atomic_load_n(&source, __ATOMIC_ACQUIRE);
  }

  /// Runs a compare-and-swap loop. Skips the write if the word would not change, so that a repeated
  /// key does not invalidate the cache line in other cores.
  template <std::invocable<word> Change>
  static word update(word& target, Change change) noexcept {
    word before = load(target);
    for (;;) {
      const word after = change(before);
      if (after == before) return before;
      if (__atomic_compare_exchange_n(&target, &before, after, true, __ATOMIC_ACQ_REL,
                                      __ATOMIC_ACQUIRE)) {
        return before;
      }
    }
  }
};

}  // namespace word_access
}  // namespace bloomery

// Access policies: how a word is read and updated.
#pragma once

#include <atomic>
#include <concepts>

#include "bloomery/core/digest.hpp"

namespace bloomery {

/// `update` replaces a word by `change(word)` and returns what it was.
template <class A>
concept access_policy = requires(word& target, word (*change)(word)) {
  { A::concurrent } -> std::convertible_to<bool>;
  { A::load(target) } -> std::same_as<word>;
  { A::update(target, change) } -> std::same_as<word>;
};

// Not `access`, which POSIX has taken for a function.
namespace word_access {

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

/// Acquire and release cost nothing more than relaxed order on x86, and give one thing: a thread
/// that sees a key's cells also sees the room that a chain set aside for it beforehand.
struct atomic {
  static constexpr bool concurrent = true;

  static word load(const word& source) noexcept {
    // C++20 has no atomic_ref to const; nothing is written.
    return std::atomic_ref(const_cast<word&>(source)).load(std::memory_order_acquire);
  }

  /// Writes only if the word would change, so that repeated keys leave its line shared.
  template <std::invocable<word> Change>
  static word update(word& target, Change change) noexcept {
    const std::atomic_ref shared(target);
    word before = shared.load(std::memory_order_acquire);
    for (;;) {
      const word after = change(before);
      if (after == before) return before;
      if (shared.compare_exchange_weak(before, after, std::memory_order_acq_rel)) return before;
    }
  }
};

}  // namespace word_access
}  // namespace bloomery

// Support for stateful allocators, such as `std::pmr::polymorphic_allocator`.
//
// Inside a filter, an allocator always propagates with the cells that it allocated, so internal
// copies, moves and swaps need no special cases. The standard's propagation rules are applied in
// one place only: `allocator_aware_core`, a wrapper around the filter's core.
#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include "bloomery/digest.hpp"

namespace bloomery::detail {

/// The allocator type of a storage that has no allocator.
struct no_allocator {
  friend bool operator==(no_allocator, no_allocator) = default;
};

/// All instances of the allocator are interchangeable, so propagation does not matter.
template <class A>
concept stateless = std::same_as<A, no_allocator> ||
    (std::default_initializable<A>&& std::allocator_traits<A>::is_always_equal::value);

/// Adapts the allocator `A` to propagate on every copy, move and swap, even if `A` is not
/// assignable.
template <class A>
class always_propagating {
  using traits = std::allocator_traits<A>;

 public:
  using value_type = typename traits::value_type;
  using propagate_on_container_copy_assignment = std::true_type;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;
  template <class T>
  struct rebind {
    using other = always_propagating<typename traits::template rebind_alloc<T>>;
  };

  always_propagating() = default;
  always_propagating(const A& inner) noexcept : inner_(inner) {}
  template <class B>
  always_propagating(const always_propagating<B>& other) noexcept
      : inner_(static_cast<const B&>(other)) {}
  always_propagating(const always_propagating&) = default;
  always_propagating& operator=(const always_propagating& other) noexcept {
    if (this == &other) return *this;
    std::destroy_at(&inner_);
    std::construct_at(&inner_, other.inner_);
    return *this;
  }
  ~always_propagating() = default;

  operator const A&() const noexcept { return inner_; }

  /// Aligns the memory to a cache line if `A` has a `std::pmr::memory_resource`, which takes an
  /// alignment.
  [[nodiscard]] value_type* allocate(std::size_t count) {
    if constexpr (requires { inner_.resource()->allocate(count, cache_line_bytes); }) {
      return static_cast<value_type*>(
          inner_.resource()->allocate(count * sizeof(value_type), cache_line_bytes));
    } else {
      return traits::allocate(inner_, count);
    }
  }

  void deallocate(value_type* memory, std::size_t count) noexcept {
    if constexpr (requires { inner_.resource()->allocate(count, cache_line_bytes); }) {
      inner_.resource()->deallocate(memory, count * sizeof(value_type), cache_line_bytes);
    } else {
      traits::deallocate(inner_, memory, count);
    }
  }

  friend bool operator==(const always_propagating& a, const always_propagating& b) noexcept {
    return a.inner_ == b.inner_;
  }

 private:
  A inner_;
};

/// The allocator of the containers inside a filter whose user chose `A`.
template <class A>
using internal_allocator = std::conditional_t<stateless<A>, A, always_propagating<A>>;

/// Returns the allocator for a copy of a filter whose allocator is `source`. That is a
/// default-constructed `A` unless `source` is a stateful `A`.
template <class A, class Source>
[[nodiscard]] A allocator_for_copy([[maybe_unused]] const Source& source) {
  if constexpr (std::same_as<A, Source> && !stateless<A>) {
    return std::allocator_traits<A>::select_on_container_copy_construction(source);
  } else {
    return A();
  }
}

/// Makes a core's copies, moves and swaps follow the allocator's propagation traits, as a standard
/// container's do. Argument-dependent lookup must find `copy_with(core, allocator)`, which returns
/// a copy that uses `allocator`.
template <class Core>
class allocator_aware_core : public Core {
  using traits = std::allocator_traits<typename Core::allocator_type>;
  static constexpr bool move_never_copies =
      traits::propagate_on_container_move_assignment::value || traits::is_always_equal::value;

 public:
  allocator_aware_core() = default;
  explicit allocator_aware_core(Core&& core) noexcept : Core(std::move(core)) {}
  allocator_aware_core(const allocator_aware_core& other)
      : Core(copy_with(other.core(),
                       traits::select_on_container_copy_construction(other.get_allocator()))) {}
  allocator_aware_core(allocator_aware_core&&) noexcept = default;
  ~allocator_aware_core() = default;

  allocator_aware_core& operator=(const allocator_aware_core& other) {
    constexpr bool propagates = traits::propagate_on_container_copy_assignment::value;
    core() = copy_with(other.core(), propagates ? other.get_allocator() : this->get_allocator());
    return *this;
  }

  // NOLINTNEXTLINE(performance-noexcept-move-constructor): unequal allocators force a copy.
  allocator_aware_core& operator=(allocator_aware_core&& other) noexcept(move_never_copies) {
    if (move_never_copies || this->get_allocator() == other.get_allocator()) {
      core() = std::move(other.core());
    } else {
      core() = copy_with(other.core(), this->get_allocator());
      const Core discarded(std::move(other.core()));  // Leaves `other` empty, as a move would.
    }
    return *this;
  }

  /// If the allocators differ and do not propagate, which is undefined for standard containers,
  /// each core keeps its allocator and gets a copy of the other's contents.
  friend void swap(allocator_aware_core& a, allocator_aware_core& b) {
    if (traits::propagate_on_container_swap::value || a.get_allocator() == b.get_allocator()) {
      return std::swap(a.core(), b.core());
    }
    Core copy_for_a = copy_with(b.core(), a.get_allocator());
    b.core() = copy_with(a.core(), b.get_allocator());
    a.core() = std::move(copy_for_a);
  }

 private:
  [[nodiscard]] Core& core() noexcept { return *this; }
  [[nodiscard]] const Core& core() const noexcept { return *this; }
};

template <class Core>
concept stateful_core = !stateless<typename Core::allocator_type> && requires(const Core& core) {
  copy_with(core, core.get_allocator());
};

/// The type in which a filter holds its core: `Core` itself, unless its allocator is stateful.
template <class Core>
using allocator_aware_if_stateful =
    std::conditional_t<stateful_core<Core>, allocator_aware_core<Core>, Core>;

}  // namespace bloomery::detail

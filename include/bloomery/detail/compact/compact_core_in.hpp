// Binds `compact_core`, which is not a template, to a storage policy and an access policy.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "bloomery/detail/compact/compact_core.hpp"
#include "bloomery/policy/access.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery::detail {

/// A `compact_core` that keeps each of its tables in a `Storage`. It turns its template parameters
/// and its allocator into a `compact_policy`, and adds the members that `keyed_filter` requires.
template <storage_policy Storage, access_policy Access>
class compact_core_in : public compact_core {
 public:
  static constexpr bool writable = writable_storage<Storage>;
  static constexpr bool erasable = writable;
  static constexpr bool allocates_concurrently = Access::concurrent && writable;

  using allocator_type = allocator_of<Storage>;

  compact_core_in() noexcept(stateless<allocator_type>) requires(
      std::default_initializable<allocator_type>)
      : compact_core_in(allocator_type()) {}
  explicit compact_core_in(const allocator_type& allocator) : compact_core(policy_for(allocator)) {}
  compact_core_in(const compact_settings& settings, const allocator_type& allocator)
      : compact_core(policy_for(allocator), settings) {}
  compact_core_in(const compact_core& other, const allocator_type& allocator)
      : compact_core(policy_for(allocator), other) {}

  /// Loads a stored filter. `read_section(i)` returns section i as a `Storage`.
  template <std::invocable<std::size_t> ReadSection>
  compact_core_in(const descriptor& stored, ReadSection& read_section,
                  const allocator_type& allocator)
      : compact_core(policy_for(allocator), stored,
                     [&](std::size_t index) { return to_buffer(read_section(index)); }) {}

  [[nodiscard]] allocator_type get_allocator() const {
    return allocator_at(allocation_policy().allocator.get());
  }

  /// Returns a copy of `other` that uses `allocator`.
  friend compact_core_in copy_with(const compact_core_in& other, const allocator_type& allocator) {
    return {other, allocator};
  }

 private:
  /// Erases the type of a storage. The `const_cast` is safe, since a view is never written.
  static word_buffer to_buffer(Storage cells) {
    const auto owner = std::make_shared<Storage>(std::move(cells));
    const std::span<const word> words = std::as_const(*owner).words();
    return {{const_cast<word*>(words.data()), words.size()}, owner};
  }

  /// Recovers the allocator from `compact_policy::allocator`.
  static allocator_type allocator_at([[maybe_unused]] const void* address) {
    if constexpr (stateless<allocator_type>) {
      return allocator_type();
    } else {
      return *static_cast<const allocator_type*>(address);
    }
  }

  static compact_policy policy_for([[maybe_unused]] const allocator_type& allocator) {
    compact_policy result{.concurrent = allocates_concurrently, .uses_heap = heap_storage<Storage>};
    // The default allocator asks for a cache line more, so that it can align the words.
    result.storage_overhead =
        shared_block_bytes<Storage> +
        (std::same_as<allocator_type, default_allocator> ? cache_line_bytes : 0);
    if constexpr (!stateless<allocator_type>) {
      result.allocator = std::make_shared<allocator_type>(allocator);
      result.allocator_bytes = shared_block_bytes<allocator_type>;
    }
    if constexpr (writable) {
      result.allocate = [](const void* address, std::uint64_t count) {
        return to_buffer(make_storage<Storage>(allocator_at(address), count * word_bits));
      };
    }
    return result;
  }
};

}  // namespace bloomery::detail

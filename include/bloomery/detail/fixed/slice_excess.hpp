// The excess of a slice's full counters: which slices have one, its memory, and its stored form.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/fixed/optional_mutex.hpp"
#include "bloomery/detail/kernel/excess.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery::detail {

/// Its slots come from the allocator of the cells, and only when the first counter is full.
template <class Allocator, bool Concurrent>
class owned_excess final : public kernel::excess {
 public:
  owned_excess(std::uint64_t cells, const Allocator& allocator)
      : excess(cells), slots_(make_storage<slots_type>(allocator)) {}
  owned_excess(std::uint64_t cells, no_allocator /*none*/) : excess(cells) {}

  /// An empty table keeps at most a kibibyte, as bookkeeping.
  [[nodiscard]] std::uint64_t size_bytes() const noexcept {
    return size() == 0 ? 0 : slots().size_bytes();
  }

  void clear() noexcept {
    slots_ = slots_type(slots_.get_allocator());
    forget_all();
  }

  [[no_unique_address]] mutable optional_mutex<Concurrent> mutex;

 private:
  using slots_type = storage::owned<Allocator>;

  [[nodiscard]] std::span<word> slots() const noexcept override { return slots_.words(); }

  void resize(std::size_t count) override {
    const slots_type former =
        std::exchange(slots_, slots_type(count * word_bits, slots_.get_allocator()));
    put_all(former.words());
  }

  mutable slots_type slots_;
};

/// For cells that stick once they are full.
struct no_excess {
  template <class Allocator>
  no_excess(std::uint64_t /*cells*/, const Allocator& /*allocator*/) noexcept {}

  static std::size_t size() noexcept { return 0; }
  static std::uint64_t size_bytes() noexcept { return 0; }
  static std::vector<word> entries() { return {}; }
  static void restore(std::span<const word> /*stored*/, std::uint64_t /*cells*/) noexcept {}
  static void clear() noexcept {}

  static inline optional_mutex<false> mutex;
};

/// Any concurrent storage but `owned` may have writers that would not see our table, such as other
/// processes.
template <class Cell, class Storage, class Access, class Allocator = allocator_of<Storage>,
          bool Owned = !std::same_as<Allocator, no_allocator>>
using slice_excess = std::conditional_t<
    std::same_as<Cell, cell::counter> && (Owned || !Access::concurrent),
    owned_excess<std::conditional_t<Owned, Allocator, aligned_allocator<word>>, Access::concurrent>,
    no_excess>;

/// The front of a counting filter's parameters: the entries of each of its slices. A filter that
/// has no entry has no such part.
struct stored_excess {
  std::vector<std::vector<word>> slices;
  std::span<const std::byte> rest{};  ///< The parameters that follow it.

  /// Throws `format_error` if it is cut short.
  [[nodiscard]] static stored_excess of(const descriptor& stored);
  /// Throws `format_error` if any follow, as for a filter of fixed size.
  static void check_nothing_follows(const descriptor& stored);
  /// For a place that has no table, where the full counters stick.
  [[nodiscard]] static descriptor removed_from(descriptor stored);

  void describe(descriptor& result) const;
};

}  // namespace bloomery::detail

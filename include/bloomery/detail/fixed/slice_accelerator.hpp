// The one interface through which a slice reaches anything faster than its reference loops, and the
// choice among the *accelerators* behind it: a kernel (the loops compiled for the CPU in use), the
// inlined probe of one cache line, or locked cache lines. slice.hpp defines *unallocated* and
// *unsized*.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>

#include "bloomery/detail/fixed/line_locks.hpp"
#include "bloomery/detail/fixed/reset_on_move.hpp"
#include "bloomery/detail/kernel/accelerator.hpp"
#include "bloomery/detail/kernel/concurrent_blocks.hpp"
#include "bloomery/detail/kernel/inline_line.hpp"
#include "bloomery/policy/access.hpp"
#include "bloomery/policy/layout.hpp"

namespace bloomery::detail {

/// States the interface, and accelerates nothing. The other accelerators derive from this one, and
/// hide the members that they can do faster. A slice that becomes unsized resets its accelerator to
/// a default-constructed one.
///
/// Each operation takes `owner`, the slice that holds the accelerator, and does what the slice's
/// member of the same name does. A `try_` member may decline, by returning false with nothing
/// changed. The slice calls a `try_` member that inserts only if it is allocated and not unsized.
/// The other operations cannot decline, and a `has_` constant says whether each exists: returning a
/// `std::optional` cost them up to a tenth more instructions.
template <layout_policy Layout>
struct no_accelerator {
  using digest_type = typename Layout::digest_type;
  using chunk = std::span<const digest_type>;

  /// Whether there is `contains(owner, digest)`.
  static constexpr bool has_contains = false;
  /// Whether there is `insert(owner, digest)`.
  static constexpr bool has_insert = false;
  /// Whether there is `erase(owner, digest)`, which may be called while `can_lower(owner)`.
  static constexpr bool has_erase = false;
  /// Whether there are `raise(owner, digest)` and, while `can_lower(owner)`, `lower` likewise.
  static constexpr bool has_raise_and_lower = false;
  /// Whether there are `try_contains_unhashed` and `try_insert_unhashed`, for arrays of integers.
  static constexpr bool has_fused_hashing = false;
  /// Whether a very large batch of inserts is faster through a `region_sorter`.
  static constexpr bool gains_by_sorting = false;

  no_accelerator() = default;
  explicit no_accelerator(const Layout& /*probing*/) noexcept {}

  static bool try_prefetch(const auto& /*owner*/, digest_type) noexcept { return false; }
  static bool try_contains(const auto& /*owner*/, chunk, bool* /*answers*/) { return false; }
  static bool try_insert(auto& /*owner*/, chunk, bool* /*answers*/) { return false; }
  static bool try_erase(auto& /*owner*/, chunk, bool* /*answers*/) { return false; }
};

/// For one writer at a time. Adapts `kernel::accelerator`, which sees only a layout and words, to a
/// slice: this class deals with unallocated slices, the limit of unsized ones, and full counts.
template <layout_policy Layout, cell_policy Cell>
class kernel_accelerator : public no_accelerator<Layout> {
  using base = no_accelerator<Layout>;
  using kernels = kernel::accelerator<Layout, Cell>;

 public:
  using base::base;
  using typename base::chunk, typename base::digest_type;

  static constexpr bool has_contains = kernel::has_single_calls<Layout, Cell>;
  static constexpr bool has_insert = has_contains;
  static constexpr bool has_erase = has_contains;
  static constexpr bool has_raise_and_lower = kernel::has_raise_and_lower<Layout, Cell>;
  static constexpr bool has_fused_hashing = kernel::has_fused_batches<Layout, Cell>;
  static constexpr bool gains_by_sorting =
      kernel::built_in_scattered<Layout> && kernel::built_in_cell<Cell>;

  /// No kernel lowers a full counter, one at 15. So a kernel may erase only while the slice keeps
  /// no exact count of a full counter.
  template <class Slice>
  static bool can_lower(const Slice& owner) noexcept {
    return owner.full_counts().size() == 0;
  }

  template <class Slice>
  [[gnu::always_inline]] static bool contains(const Slice& owner, digest_type hashed) {
    if (owner.unallocated()) [[unlikely]]
      return false;
    return kernels::contains(owner.layout(), owner.words().data(), hashed);
  }

  template <class Slice>
  [[gnu::always_inline]] static bool insert(Slice& owner, digest_type hashed) {
    owner.prepare_insert(hashed);
    if constexpr (Slice::keeps_full_counts) {
      return kernels::insert(owner.layout(), owner.words().data(), hashed, owner.full_counts());
    } else {
      return kernels::insert(owner.layout(), owner.words().data(), hashed);
    }
  }

  template <class Slice>
  [[gnu::always_inline]] static bool erase(Slice& owner, digest_type hashed) {
    return !owner.unallocated() && kernels::erase(owner.layout(), owner.words().data(), hashed);
  }

  template <class Slice>
  [[gnu::always_inline]] static unsigned raise(Slice& owner, digest_type hashed) {
    return kernels::raise(owner.layout(), owner.words().data(), hashed, owner.full_counts());
  }

  template <class Slice>
  [[gnu::always_inline]] static unsigned lower(Slice& owner, digest_type hashed) {
    return kernels::lower(owner.layout(), owner.words().data(), hashed);
  }

  template <class Slice>
  static bool try_contains(const Slice& owner, chunk digests, bool* answers) {
    if constexpr (kernel::has_batches<Layout, Cell>) {
      if (owner.unallocated()) return false;
      kernels::batch().contains(owner.layout(), owner.words(), digests, answers);
      return true;
    }
    return false;
  }

  /// Declines to use a user's `batch_accelerator` for `cell::counter`, since it could not keep the
  /// counts past 15.
  template <class Slice>
  static bool try_insert(Slice& owner, chunk digests, bool* answers) {
    if constexpr (kernel::has_single_calls<Layout, Cell> && Slice::keeps_full_counts) {
      kernels::batch().insert(owner.layout(), owner.words(), digests, answers,
                              {owner.words().data(), &owner.full_counts()});
      return true;
    } else if constexpr (kernel::has_batches<Layout, Cell> && !Slice::keeps_full_counts) {
      kernels::batch().insert(owner.layout(), owner.words(), digests, answers);
      return true;
    }
    return false;
  }

  template <class Slice>
  static bool try_erase(Slice& owner, chunk digests, bool* answers) {
    if constexpr (kernel::has_batches<Layout, Cell>) {
      if (owner.unallocated() || !can_lower(owner)) return false;
      kernels::batch().erase(owner.layout(), owner.words(), digests, answers);
      return true;
    }
    return false;
  }

  template <class Slice>
  static bool try_contains_unhashed(const Slice& owner, kernel::integers keys, bool* answers) {
    const auto* const fused = owner.unallocated() ? nullptr : kernels::fused(owner.layout());
    if (fused != nullptr) fused->contains(owner.layout(), owner.words(), keys, answers);
    return fused != nullptr;
  }

  template <class Slice>
  static bool try_insert_unhashed(Slice& owner, kernel::integers keys, bool* answers) {
    const auto* const fused = kernels::fused(owner.layout());
    if (fused != nullptr) fused->insert(owner.layout(), owner.words(), keys, answers);
    return fused != nullptr;
  }
};

/// For blocked bits and one writer at a time. Its fast path inlines the whole probe of a key, if
/// the key's cells are in one cache line and the CPU has vectors. All else goes to the kernel.
template <std::same_as<layout::blocked> Layout>
class inline_probe_accelerator : public kernel_accelerator<Layout, cell::bit> {
  using base = kernel_accelerator<Layout, cell::bit>;
  using line = kernel::inline_line;

 public:
  inline_probe_accelerator() = default;
  explicit inline_probe_accelerator(const Layout& probing) noexcept
      : line_count_(kernel::can_inline_probe(probing) ? probing.blocks : 0) {}

  template <class Slice>
  [[nodiscard, gnu::always_inline]] bool contains(const Slice& owner, digest hashed) const {
    if (has_fast_path()) [[likely]]
      return line::test(owner.words().data() + first_word(hashed), pattern_of(hashed));
    return base::contains(owner, hashed);
  }

  template <class Slice>
  [[gnu::always_inline]] bool insert(Slice& owner, digest hashed) const {
    if (has_fast_path()) [[likely]]
      return !line::raise(owner.words().data() + first_word(hashed), pattern_of(hashed));
    return base::insert(owner, hashed);
  }

  template <class Slice>
  [[nodiscard, gnu::always_inline]] bool try_prefetch(const Slice& owner, digest hashed) const {
    if (!has_fast_path()) return false;
    __builtin_prefetch(owner.words().data() + first_word(hashed), 0, 2);
    return true;
  }

 private:
  [[nodiscard]] bool has_fast_path() const noexcept { return line_count_.value != 0; }

  [[nodiscard]] std::uint64_t first_word(digest hashed) const noexcept {
    return scale(hashed.value, line_count_.value) * Layout::lanes;
  }

  [[nodiscard]] static word pattern_of(digest hashed) noexcept {
    return Layout::pattern_of(hashed.value) & line::pattern_bits;
  }

  /// The number of the slice's cache lines, or zero for no fast path. It is zero too if the slice
  /// is unallocated or unsized, so the fast path needs this one test and no `prepare_insert`.
  reset_on_move<std::uint32_t> line_count_;
};

/// For blocked bits and many threads. Lookups read atomic words. An insert takes the spin lock of
/// each cache line that it writes, and so is accelerated only in a slice that has `line_locks`.
template <std::same_as<layout::blocked> Layout, bool HasLineLocks>
struct concurrent_blocks_accelerator : no_accelerator<Layout> {
  using no_accelerator<Layout>::no_accelerator;

  static constexpr bool has_contains = true;
  static constexpr bool has_insert = HasLineLocks;

  template <class Slice>
  [[gnu::always_inline]] static bool contains(const Slice& owner, digest hashed) {
    if (owner.unallocated()) [[unlikely]]
      return false;
    return kernel::atomic_contains(owner.layout(), owner.storage().words().data(), hashed);
  }

  template <class Slice>
  [[gnu::always_inline]] static bool insert(Slice& owner, digest hashed) {
    owner.prepare_insert(hashed);
    return kernel::locked_insert(owner.layout(), owner.allocated_words().data(), owner.lock_words(),
                                 hashed);
  }

  template <class Slice>
  static bool try_contains(const Slice& owner, std::span<const digest> digests, bool* answers) {
    if (owner.unallocated()) return false;
    kernel::atomic_contains(owner.layout(), owner.storage().words().data(), digests, answers);
    return true;
  }

  template <class Slice>
  static bool try_insert(Slice& owner, std::span<const digest> digests, bool* answers) {
    if constexpr (HasLineLocks) {
      kernel::locked_insert(owner.layout(), owner.allocated_words().data(), owner.lock_words(),
                            digests, answers);
    }
    return HasLineLocks;
  }
};

template <class Layout, class Cell, class Access>
concept plain_blocked_bits =
    std::same_as<Layout, layout::blocked> && std::same_as<Cell, cell::bit> && !Access::concurrent;

/// Vector loads and stores are not atomic, so a concurrent slice uses no vector loop. Concurrent
/// blocked bits, below, call the scalar functions of kernel/concurrent_blocks.hpp instead.
template <class Layout, class Cell, class Storage, class Access>
struct accelerator_choice {
  using type = std::conditional_t<Access::concurrent, no_accelerator<Layout>,
                                  kernel_accelerator<Layout, Cell>>;
};

template <class Layout, class Cell, class Storage, class Access>
requires plain_blocked_bits<Layout, Cell, Access>
struct accelerator_choice<Layout, Cell, Storage, Access> {
  using type = inline_probe_accelerator<Layout>;
};

template <class Layout, class Cell, class Storage, class Access>
requires concurrent_blocked_bits<Layout, Cell, Access>
struct accelerator_choice<Layout, Cell, Storage, Access> {
  using type =
      concurrent_blocks_accelerator<Layout, line_locks<Layout, Cell, Storage, Access>::in_use>;
};

/// The accelerator that a slice with these policies holds.
template <layout_policy Layout, cell_policy Cell, storage_policy Storage, access_policy Access>
using slice_accelerator = typename accelerator_choice<Layout, Cell, Storage, Access>::type;

}  // namespace bloomery::detail

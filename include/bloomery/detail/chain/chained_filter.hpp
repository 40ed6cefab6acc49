// What scalable, window and expiring filters have in common: a chain of slices behind a hasher.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/chain/chain.hpp"
#include "bloomery/keyed_filter.hpp"

namespace bloomery::detail {

/// The same kind of chain, perhaps with another storage or access policy.
template <class Other, class Chain>
concept twin_of =
    (Other::kind_name == Chain::kind_name) &&
    std::same_as<typename Other::layout_type, typename Chain::layout_type>&& std::same_as<
        typename Other::cell_type, typename Chain::cell_type>;

/// The base of `Filter`. A key is hashed once, whatever the number of slices.
template <class Filter, class Key, class Hasher, filter_core Chain>
class chained_filter : public keyed_filter<Key, Hasher, Chain> {
  static_assert(std::same_as<typename Chain::slice_type::digest_type, digest>,
                "a scalable or window filter needs a layout whose digest_type is bloomery::digest: "
                "use this layout in a basic_filter");

  using base = keyed_filter<Key, Hasher, Chain>;
  using slice_type = typename Chain::slice_type;

 public:
  using storage_type = typename slice_type::storage_type;
  using access_type = typename slice_type::access_type;
  using allocator_type = typename slice_type::allocator_type;

  /// Empty; its first insert sizes it for `default_capacity` and `default_error_rate`.
  chained_filter() = default;

  explicit chained_filter(const allocator_type& allocator)
      : base(Chain({.capacity = default_capacity, .error_rate = default_error_rate}, allocator),
             seed{}) {}

  /// The options are `growth_options`, `window_options` or a lifetime. Throws
  /// `std::invalid_argument` for a bad value and `std::length_error` past a size limit.
  chained_filter(std::uint64_t capacity, double error_rate,
                 const typename Chain::options_type& options, seed salt = {},
                 const allocator_type& allocator = allocator_type())
      : chained_filter(planned{plan({}, capacity, error_rate, options)}, salt, allocator) {}

  chained_filter(std::uint64_t capacity, double error_rate, seed salt = {},
                 const allocator_type& allocator = allocator_type())
      : chained_filter(capacity, error_rate, Chain::default_options, salt, allocator) {}

  /// For containers that hand their allocator on.
  template <std::convertible_to<allocator_type> Allocator>
  chained_filter(std::uint64_t capacity, double error_rate, const Allocator& allocator)
      : chained_filter(capacity, error_rate, seed{}, allocator) {}

  /// Copies a view, or a plain or concurrent twin. Threads may go on writing to a concurrent one.
  template <class F, twin_of<Chain> Other>
  explicit chained_filter(const chained_filter<F, Key, Hasher, Other>& other)
      : chained_filter(other, allocator_for_copy<allocator_type>(other.get_allocator())) {}

  // The braces read the slices first: a filter's seed no longer changes once it has some.
  template <class F, twin_of<Chain> Other>
  chained_filter(const chained_filter<F, Key, Hasher, Other>& other,
                 const allocator_type& allocator)
      : chained_filter{copy_chain<Chain>(other.core(), allocator), other.hash_seed()} {}

  chained_filter(Chain slices, seed salt) : base(std::move(slices), salt) {}

  chained_filter(const chained_filter&) = default;
  chained_filter(chained_filter&&) noexcept = default;
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): between allocators it has to copy.
  chained_filter& operator=(chained_filter&&) noexcept(std::is_nothrow_move_assignable_v<base>) =
      default;
  /// Copies first, so that a failed allocation leaves this filter whole.
  chained_filter& operator=(const chained_filter& other) {
    if constexpr (stateful_core<Chain>) {
      base::operator=(other);
    } else {
      *this = chained_filter(other);
    }
    return *this;
  }
  ~chained_filter() = default;

  void swap(Filter& other) noexcept(base::swaps_in_place) { this->swap_core_and_seed(other); }
  friend void swap(Filter& a, Filter& b) noexcept(base::swaps_in_place) { a.swap(b); }

  /// What the filter was asked for.
  [[nodiscard]] std::uint64_t capacity() const noexcept { return this->core().capacity(); }
  [[nodiscard]] double error_rate() const noexcept { return this->core().error_rate(); }

  [[nodiscard]] std::size_t slice_count() const noexcept { return this->core().slices().size(); }

  /// The distinct keys that are in either filter. A key that sits in slices of different sizes
  /// counts twice. Throws `std::invalid_argument` if the seeds differ.
  template <class F, twin_of<Chain> Other>
  [[nodiscard]] double estimated_union_size(
      const chained_filter<F, Key, Hasher, Other>& other) const {
    if (slice_count() != 0 && other.slice_count() != 0) this->check_same_seed(other.hash_seed());
    using access = common_access<access_type, typename Other::access_type>;
    return distinct_keys<typename Chain::cell_type, access>(
        other.core().all_cells(this->core().all_cells()));
  }

  /// The distinct keys that both filters hold in slices of one size.
  template <class F, twin_of<Chain> Other>
  [[nodiscard]] double estimated_intersection_size(
      const chained_filter<F, Key, Hasher, Other>& other) const {
    return detail::estimate_intersection(*this, other);
  }

  /// Equal filters have the same seed, options and slices, and so will go on alike.
  template <class F, twin_of<Chain> Other>
  [[nodiscard]] bool operator==(const chained_filter<F, Key, Hasher, Other>& other) const {
    const auto ours = this->core().slices();
    const auto theirs = other.core().slices();
    return describe() == other.describe() &&
           std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                      [](const auto& a, const auto& b) { return a.cells == b.cells; });
  }

  // The stored form: a descriptor, and the words of each of its slices.

  /// See `basic_filter::describe_new`.
  [[nodiscard]] static descriptor describe_new(
      std::uint64_t capacity, double error_rate,
      const typename Chain::options_type& options = Chain::default_options, seed salt = {}) {
    descriptor result = plan(base::describe_type(Chain::kind_name), capacity, error_rate, options);
    result.hash_seed = salt;
    return result;
  }

  [[nodiscard]] descriptor describe() const {
    const auto held = this->core().lock_allocation();
    descriptor result = base::describe_type(Chain::kind_name);
    result.hash_seed = this->hash_seed();
    return this->core().describe(std::move(result));
  }

  [[nodiscard]] std::vector<std::span<const word>> slice_words() const {
    std::vector<std::span<const word>> result;
    for (const auto& each : this->core().slices()) result.push_back(each.cells.words());
    return result;
  }

  /// See `basic_filter::restore`.
  template <std::invocable<std::size_t> Cells>
  [[nodiscard]] static Filter restore(const descriptor& stored, Cells cells,
                                      const allocator_type& allocator = allocator_type()) {
    check_opens_as(stored, base::describe_type(Chain::kind_name));
    for (const slice_descriptor& each : stored.slices) slice_type::check_stored(each.shape);
    const stored_excess counts = stored_excess::of(stored);
    Chain whole(stored, allocator);
    for (std::size_t at = 0; at < stored.slices.size(); ++at) {
      const slice_descriptor& each = stored.slices[at];
      slice_type restored(each.shape, cells(at));
      restored.restore_excess(counts.slices[at]);
      whole.adopt({std::move(restored), each.capacity, each.error_rate, each.load});
    }
    return Filter(std::move(whole), stored.hash_seed);
  }

 private:
  template <class, class, class, filter_core>
  friend class chained_filter;

  /// The descriptor of a filter that has not been made yet.
  struct planned {
    descriptor description;
  };

  chained_filter(const planned& plan, seed salt, const allocator_type& allocator)
      : base(Chain(plan.description, allocator), salt) {
    this->core().start(plan.description);
  }

  /// Returns `request` with the sizes, options and slices of a new filter.
  [[nodiscard]] static descriptor plan(descriptor request, std::uint64_t capacity,
                                       double error_rate,
                                       const typename Chain::options_type& options) {
    check_target(capacity, error_rate);
    request.cell_bits = slice_type::cell_type::bits;
    request.capacity = capacity;
    request.error_rate = error_rate;
    Chain::plan(request, options);
    return request;
  }
};

}  // namespace bloomery::detail

// The public members that scalable, window and expiring filters have in common: constructors,
// comparisons, and the conversion to and from the stored form.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/chain/chain.hpp"
#include "bloomery/detail/estimate_intersection.hpp"
#include "bloomery/detail/fixed/bloom_stats.hpp"
#include "bloomery/keyed_filter.hpp"

namespace bloomery::detail {

/// `Other` has the kind, layout and cell of `Chain`. Its storage and access policies may differ.
template <class Other, class Chain>
concept compatible_chain =
    (Other::kind_name == Chain::kind_name) &&
    std::same_as<typename Other::layout_type, typename Chain::layout_type>&& std::same_as<
        typename Other::cell_type, typename Chain::cell_type>;

/// A hasher in front of a chain of slices. A key is hashed once, whatever the number of slices.
///
/// `Filter` is the public class that derives from this one (CRTP). `Chain` derives from `chain`,
/// and adds `kind_name`, `options_type`, `default_options`, and two steps of construction:
/// `plan`, which sizes the first slices, and `start`, which allocates them.
template <class Filter, class Key, class Hasher, filter_core Chain>
class chained_filter : public keyed_filter<Key, Hasher, Chain> {
  static_assert(std::same_as<typename Chain::slice_type::digest_type, digest>,
                "a scalable, window or expiring filter needs a layout whose digest_type is "
                "bloomery::digest: use this layout in a basic_filter");

  using base = keyed_filter<Key, Hasher, Chain>;
  using slice_type = typename Chain::slice_type;

 public:
  using storage_type = typename slice_type::storage_type;
  using access_type = typename slice_type::access_type;
  using allocator_type = typename slice_type::allocator_type;

  /// Constructs a filter without cells. Its first insert sizes it for `default_capacity` and
  /// `default_error_rate`.
  chained_filter() = default;

  explicit chained_filter(const allocator_type& allocator)
      : base(Chain({.capacity = default_capacity, .error_rate = default_error_rate}, allocator),
             seed{}) {}

  /// Constructs an empty filter. `options` is a scalable filter's `growth_options`, a window
  /// filter's `window_options`, or an expiring filter's lifetime. A capacity of zero is taken as
  /// one. Throws `std::invalid_argument` for a value that is out of range, and `std::length_error`
  /// past a size limit.
  chained_filter(std::uint64_t capacity, double error_rate,
                 const typename Chain::options_type& options, seed salt = {},
                 const allocator_type& allocator = allocator_type())
      : chained_filter(planned_filter(capacity, error_rate, options), salt, allocator) {}

  chained_filter(std::uint64_t capacity, double error_rate, seed salt = {},
                 const allocator_type& allocator = allocator_type())
      : chained_filter(capacity, error_rate, Chain::default_options, salt, allocator) {}

  /// Supports uses-allocator construction, as in `std::pmr` containers.
  template <std::convertible_to<allocator_type> Allocator>
  chained_filter(std::uint64_t capacity, double error_rate, const Allocator& allocator)
      : chained_filter(capacity, error_rate, seed{}, allocator) {}

  /// Constructs a filter whose capacity is the number of `keys`, and inserts them. `more` are the
  /// arguments that may follow a capacity and a rate, such as a seed.
  template <key_range<Key, Hasher, digest> Keys = std::initializer_list<Key>, class... More>
  requires std::constructible_from<chained_filter, std::uint64_t, double, const More&...>
  chained_filter(Keys&& keys, double error_rate, const More&... more)
      : chained_filter(capacity_for(keys), error_rate, more...) {
    this->insert_many(keys);
  }

  /// Copies a view, or converts between the plain and the concurrent form. Other threads may go on
  /// writing to a concurrent `other`.
  template <class F, compatible_chain<Chain> Other>
  explicit chained_filter(const chained_filter<F, Key, Hasher, Other>& other)
      : chained_filter(other, allocator_for_copy<allocator_type>(other.get_allocator())) {}

  // The braces make sure that the slices are read before the seed. A concurrent merge can change a
  // filter's seed only while that filter has no slices.
  template <class F, compatible_chain<Chain> Other>
  chained_filter(const chained_filter<F, Key, Hasher, Other>& other,
                 const allocator_type& allocator)
      : chained_filter{copy_chain<Chain>(other.core(), allocator), other.hash_seed()} {}

  chained_filter(Chain slices, seed salt) : base(std::move(slices), salt) {}

  chained_filter(const chained_filter&) = default;
  chained_filter(chained_filter&&) noexcept = default;
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): it copies if the allocators differ.
  chained_filter& operator=(chained_filter&&) noexcept(std::is_nothrow_move_assignable_v<base>) =
      default;
  /// Leaves this filter unchanged if an allocation fails.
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

  /// Returns the capacity that the filter was constructed with.
  [[nodiscard]] std::uint64_t capacity() const noexcept { return this->core().capacity(); }
  /// Returns the false-positive rate that the filter was constructed with.
  [[nodiscard]] double error_rate() const noexcept { return this->core().error_rate(); }

  [[nodiscard]] std::size_t slice_count() const noexcept { return this->core().slices().size(); }

  /// Returns what the filter is and how full it is. It reads every cell twice.
  [[nodiscard]] filter_stats stats() const {
    return {
        .kind = bloom_kind_name(Chain::kind_name, Chain::layout_type::name, Chain::cell_type::bits),
        .keys = whole_keys(this->estimated_size()),
        .capacity = static_cast<const Filter&>(*this).capacity(),
        .error_rate = error_rate(),
        .current_error_rate = this->estimated_error_rate(),
        .size_bytes = sizeof(Filter) + this->core().heap_bytes()};
  }

  /// Estimates the number of distinct keys that are in either filter. A key that is in slices of
  /// different sizes counts once for each size. Throws `std::invalid_argument` if the seeds differ.
  template <class F, compatible_chain<Chain> Other>
  [[nodiscard]] double estimated_union_size(
      const chained_filter<F, Key, Hasher, Other>& other) const {
    if (slice_count() != 0 && other.slice_count() != 0) this->check_same_seed(other.hash_seed());
    using access = common_access<access_type, typename Other::access_type>;
    return estimate_distinct_keys<typename Chain::cell_type, access>(
        other.core().live_cells(this->core().live_cells()));
  }

  /// Estimates the number of distinct keys that both filters hold in slices of the same size.
  /// Throws `std::invalid_argument` if the seeds differ.
  template <class F, compatible_chain<Chain> Other>
  [[nodiscard]] double estimated_intersection_size(
      const chained_filter<F, Key, Hasher, Other>& other) const {
    return detail::estimate_intersection(*this, other);
  }

  /// Compares the seeds, the options and the slices. Equal filters stay equal under the same calls.
  template <class F, compatible_chain<Chain> Other>
  [[nodiscard]] bool operator==(const chained_filter<F, Key, Hasher, Other>& other) const {
    const auto left = this->core().slices();
    const auto right = other.core().slices();
    return describe() == other.describe() &&
           std::equal(left.begin(), left.end(), right.begin(), right.end(),
                      [](const auto& a, const auto& b) { return a.cells == b.cells; });
  }

  // The stored form: a descriptor, and the words of each slice.

  /// Returns the descriptor of a filter constructed with these arguments, without allocating its
  /// cells. Throws as that constructor does.
  [[nodiscard]] static descriptor describe_new(
      std::uint64_t capacity, double error_rate,
      const typename Chain::options_type& options = Chain::default_options, seed salt = {}) {
    descriptor result = base::describe_type(Chain::kind_name);
    plan(result, capacity, error_rate, options);
    result.hash_seed = salt;
    return result;
  }

  /// Returns everything about the filter except its words.
  [[nodiscard]] descriptor describe() const {
    const auto lock = this->core().lock_allocation();
    descriptor result = base::describe_type(Chain::kind_name);
    result.hash_seed = this->hash_seed();
    return this->core().describe(std::move(result));
  }

  /// Returns the words of each slice, oldest first.
  [[nodiscard]] std::vector<std::span<const word>> slice_words() const {
    std::vector<std::span<const word>> result;
    for (const auto& slice : this->core().slices()) result.push_back(slice.cells.words());
    return result;
  }

  /// Rebuilds a filter from a validated descriptor. `storage_of(i)` returns the storage that holds
  /// the words of slice i. Throws `format_error` unless `stored` describes a filter of this type.
  template <std::invocable<std::size_t> StorageOf>
  [[nodiscard]] static Filter restore(const descriptor& stored, StorageOf storage_of,
                                      const allocator_type& allocator = allocator_type()) {
    check_opens_as(stored, base::describe_type(Chain::kind_name));
    for (const slice_descriptor& slice : stored.slices) slice_type::check_stored(slice.shape);
    const stored_full_counts full_counts = stored_full_counts::of(stored);
    Chain restored(stored, allocator);
    for (std::size_t i = 0; i < stored.slices.size(); ++i) {
      const slice_descriptor& slice = stored.slices[i];
      slice_type cells(slice.shape, storage_of(i));
      cells.restore_full_counts(full_counts.slices[i]);
      restored.append({std::move(cells), slice.capacity, slice.error_rate, slice.load});
    }
    return Filter(std::move(restored), stored.hash_seed);
  }

 private:
  template <class, class, class, filter_core>
  friend class chained_filter;

  /// The sizes of a filter that is not allocated yet. Unlike `describe_new`, this fills the
  /// descriptor in place and leaves out the names of the kind, layout and hasher, which makes small
  /// filters measurably faster to construct.
  struct planned_filter {
    planned_filter(std::uint64_t capacity, double error_rate,
                   const typename Chain::options_type& options) {
      plan(description, capacity, error_rate, options);
    }

    descriptor description;
  };

  chained_filter(const planned_filter& planned, seed salt, const allocator_type& allocator)
      : base(Chain(planned.description, allocator), salt) {
    this->core().start(planned.description);
  }

  /// Checks a constructor's arguments, and fills `request` with them and with the first slices.
  static void plan(descriptor& request, std::uint64_t capacity, double error_rate,
                   const typename Chain::options_type& options) {
    request.cell_bits = slice_type::cell_type::bits;
    request.capacity = checked_capacity(capacity, error_rate);
    request.error_rate = error_rate;
    Chain::plan(request, options);
  }
};

}  // namespace bloomery::detail

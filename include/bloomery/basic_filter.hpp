// Filters of a fixed size: one slice behind a hasher.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/fixed/reshape.hpp"
#include "bloomery/keyed_filter.hpp"
#include "bloomery/slice.hpp"

namespace bloomery {

/// One made without arguments, or moved from, is empty and has no cells until its first insert. It
/// then has its former size, or room for `default_capacity` keys at `default_error_rate`. In the
/// second case, an insert of a new key throws `std::length_error` once it is full.
template <class Key, layout_policy Layout, cell_policy Cell, class Hasher = default_hasher,
          storage_policy Storage = storage::owned<>, access_policy Access = word_access::plain>
class basic_filter : public keyed_filter<Key, Hasher, slice<Layout, Cell, Storage, Access>> {
  using slice_type = slice<Layout, Cell, Storage, Access>;
  using base = keyed_filter<Key, Hasher, slice_type>;
  using base::core;

 public:
  using storage_type = Storage;
  using access_type = Access;
  using allocator_type = detail::allocator_of<Storage>;
  /// What `map` returns.
  using view_type = basic_filter<Key, Layout, Cell, Hasher, storage::view>;
  /// The same filter for one thread at a time.
  using plain_type = basic_filter<Key, Layout, Cell, Hasher, Storage>;
  /// What `to_bits` returns.
  using bits_type = basic_filter<Key, Layout, cell::bit, Hasher>;

  static constexpr detail::capabilities can{.erase = counting_cell<Cell>,
                                            .count = counting_cell<Cell>,
                                            .merge = true,
                                            .intersect = true,
                                            .fold = foldable_layout<Layout>,
                                            .share = true};

  basic_filter() = default;
  explicit basic_filter(const allocator_type& allocator) : base(slice_type(allocator), seed{}) {}

  /// Sized so that with `capacity` distinct keys the expected rate is at most `error_rate`.
  /// Throws `std::invalid_argument` for a bad value and `std::length_error` past 256 GiB.
  basic_filter(std::uint64_t capacity, double error_rate, seed salt = {},
               const allocator_type& allocator = allocator_type())
      : base(slice_type(plan(capacity, error_rate), allocator), salt),
        capacity_(capacity),
        error_rate_(error_rate) {}

  /// For containers that hand their allocator on.
  template <std::convertible_to<allocator_type> Allocator>
  basic_filter(std::uint64_t capacity, double error_rate, const Allocator& allocator)
      : basic_filter(capacity, error_rate, seed{}, allocator) {}

  /// With at least the given cells and probes; `shape` tells what they were rounded up to.
  explicit basic_filter(const geometry& wanted, seed salt = {},
                        const allocator_type& allocator = allocator_type())
      : base(slice_type(wanted, allocator), salt), capacity_(0), error_rate_(0) {}

  /// Copies a view, or a plain or concurrent twin. Threads may go on writing to a concurrent one.
  template <storage_policy S, access_policy A>
  explicit basic_filter(const basic_filter<Key, Layout, Cell, Hasher, S, A>& other)
      : basic_filter(other, detail::allocator_for_copy<allocator_type>(other.get_allocator())) {}

  // The braces read the cells first: a filter's seed no longer changes once it has some.
  template <storage_policy S, access_policy A>
  basic_filter(const basic_filter<Key, Layout, Cell, Hasher, S, A>& other,
               const allocator_type& allocator)
      : basic_filter{slice_type(other.core(), allocator), other.hash_seed(), other.capacity(),
                     other.error_rate()} {}

  void swap(basic_filter& other) noexcept(base::swaps_in_place) {
    this->swap_core_and_seed(other);
    std::swap(capacity_, other.capacity_);
    std::swap(error_rate_, other.error_rate_);
  }
  friend void swap(basic_filter& a, basic_filter& b) noexcept(base::swaps_in_place) { a.swap(b); }

  /// The geometry that the constructor would choose. It allocates no cells.
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double error_rate) {
    check_target(capacity, error_rate);
    return Layout::plan(capacity, error_rate, Cell::bits);
  }

  [[nodiscard]] geometry shape() const noexcept { return core().shape(); }

  /// What the filter was sized for; zero if it was made from a geometry.
  [[nodiscard]] std::uint64_t capacity() const noexcept {
    const auto held = core().lock_allocation();
    return capacity_;
  }
  [[nodiscard]] double error_rate() const noexcept {
    const auto held = core().lock_allocation();
    return error_rate_;
  }

  /// The cells. Counter i is bits 4i to 4i + 3, and shows 15 for any more. Not to be read while
  /// threads write.
  [[nodiscard]] const auto& bits() const noexcept requires requires(const Storage& cells) {
    cells.bits();
  }
  { return core().storage().bits(); }

  /// Adds the keys of `other`; counters add up. Throws `std::invalid_argument`, naming the field,
  /// unless both have one geometry and seed. A filter that has no cells yet takes the
  /// other's geometry and seed.
  template <storage_policy S, access_policy A>
  void merge(const basic_filter<Key, Layout, Cell, Hasher, S, A>& other) requires
      not_read_only<slice_type> {
    const slice<Layout, Cell, S, A>& cells = cells_of(other);
    if (cells.unallocated()) return;
    if (const auto held = core().lock_allocation(); core().unallocated()) {
      slice_type copy(cells, this->get_allocator());
      this->take_seed(other.hash_seed());
      capacity_ = other.capacity_;
      error_rate_ = other.error_rate_;
      core() = std::move(copy);  // Last, since other threads go by the cells.
      return;
    }
    this->check_same_seed(other.hash_seed());  // Either may have got its cells only now.
    core().merge(cells);
  }

  /// Keeps the keys that are in both, and more false positives than a filter built from only
  /// those. Throws as `merge` does.
  template <storage_policy S, access_policy A>
  void intersect(const basic_filter<Key, Layout, Cell, Hasher, S, A>& other) requires
      not_read_only<slice_type> {
    const auto held = core().lock_allocation();
    core().intersect(cells_of(other));
  }

  // A compiler quotes the line of a deleted function, and with it the advice.
  // clang-format off
  template <class L, class C, class S, class A> requires(!std::same_as<L, Layout> || !std::same_as<C, Cell>)
  void merge(const basic_filter<Key, L, C, Hasher, S, A>&) = delete;  // The filters differ in layout or cell: insert the keys again.
  template <class L, class C, class S, class A> requires(!std::same_as<L, Layout> || !std::same_as<C, Cell>)
  void intersect(const basic_filter<Key, L, C, Hasher, S, A>&) = delete;  // The filters differ in layout or cell: insert the keys again.
  // clang-format on

  /// The distinct keys that are in either filter. Throws as `merge` does.
  template <storage_policy S, access_policy A>
  [[nodiscard]] double estimated_union_size(
      const basic_filter<Key, Layout, Cell, Hasher, S, A>& other) const {
    const slice<Layout, Cell, S, A>& cells = cells_of(other);
    if (core().unallocated() || cells.unallocated())
      return this->estimated_size() + cells.estimated_size();
    return keys_for_occupancy(shape(), core().occupied_cells_with(cells));
  }

  /// The distinct keys that are in both filters. Throws as `merge` does.
  template <storage_policy S, access_policy A>
  [[nodiscard]] double estimated_intersection_size(
      const basic_filter<Key, Layout, Cell, Hasher, S, A>& other) const {
    return detail::estimate_intersection(*this, other);
  }

  /// Shrinks the filter as far as it can while its estimated rate stays within `error_rate`, and
  /// returns the factor, which is 1 if it cannot. No key is lost. `capacity` becomes what the
  /// smaller filter holds at that rate. Needs the filter to itself.
  std::uint64_t fold(double error_rate) requires not_read_only<slice_type> &&
      foldable_layout<Layout> {
    check_error_rate(error_rate);
    const std::uint64_t factor = detail::fold_slice(core(), error_rate);
    if (factor != 1) {
      capacity_ = std::max<std::uint64_t>(1, capacity_at<Layout>(shape(), error_rate));
      error_rate_ = error_rate;
    }
    return factor;
  }

  /// At least the key's inserts less its erases, up to the most that the result can hold.
  template <detail::key_argument<Key, Hasher, typename base::digest_type> K = Key>
  [[nodiscard]] unsigned count(const K& key) const requires counting_cell<Cell> {
    return core().count(this->digest_of(key));
  }

  /// The counters that are stuck at 15, so that no erase clears them: those that filled up in an
  /// attached file, in Redis, before release 1.2, or with no memory left.
  [[nodiscard]] std::uint64_t saturated_counters() const requires counting_cell<Cell> {
    return core().saturated_counters();
  }

  /// A bit filter a quarter of the size that gives the same answers.
  [[nodiscard]] bits_type to_bits() const requires counting_cell<Cell> {
    slice<Layout, cell::bit> bits;
    if (!core().unallocated()) {
      bits = slice<Layout, cell::bit>(shape());
      bits.gather(core(), std::identity{});
      if (core().unsized()) bits.mark_unsized();
    }
    return {std::move(bits), this->hash_seed(), capacity_, error_rate_};
  }

  /// Equal filters have the same seed, geometry and cells, and so give the same answers.
  template <storage_policy S, access_policy A>
  [[nodiscard]] bool operator==(const basic_filter<Key, Layout, Cell, Hasher, S, A>& other) const {
    return this->hash_seed() == other.hash_seed() && core() == other.core();
  }

  // The stored form: a descriptor, and the words of each of its slices.

  /// What `describe` gives for a filter that was just constructed from these arguments. It throws
  /// as the constructor does, and allocates no cells.
  [[nodiscard]] static descriptor describe_new(std::uint64_t capacity, double error_rate,
                                               seed salt = {}) {
    return describe_slice({plan(capacity, error_rate), capacity, error_rate}, salt);
  }
  [[nodiscard]] static descriptor describe_new(const geometry& wanted, seed salt = {}) {
    return describe_slice({Layout::fit(wanted, Cell::bits)}, salt);
  }

  [[nodiscard]] descriptor describe() const {
    const auto held = core().lock_allocation();
    descriptor result = describe_slice(
        {shape(), capacity_, error_rate_, core().unsized() ? 1U : 0U}, this->hash_seed());
    if (core().unallocated()) result.slices.clear();
    if (std::vector<word> entries = core().excess_entries(); !entries.empty())
      detail::stored_excess{{std::move(entries)}}.describe(result);
    return result;
  }

  [[nodiscard]] std::vector<std::span<const word>> slice_words() const {
    if (core().unallocated()) return {};
    return {core().words()};
  }

  /// The filter of a valid descriptor, with `cells(i)` as the storage of slice i. Throws
  /// `format_error`, before it asks for any, if the descriptor is of another type of filter.
  template <std::invocable<std::size_t> Cells>
  [[nodiscard]] static basic_filter restore(const descriptor& stored, Cells cells,
                                            const allocator_type& allocator = allocator_type()) {
    check_opens_as(stored, base::describe_type("fixed"));
    detail::stored_excess::check_nothing_follows(stored);
    if (stored.slices.empty())
      return {slice_type(allocator), stored.hash_seed, default_capacity, default_error_rate};
    const geometry& shape = stored.slices.front().shape;
    slice_type::check_stored(shape);
    slice_type restored(shape, cells(0));
    if (stored.capacity == default_capacity && stored.slices.front().load != 0)
      restored.mark_unsized();
    if (!stored.parameters.empty())
      restored.restore_excess(detail::stored_excess::of(stored).slices.front());
    return {std::move(restored), stored.hash_seed, stored.capacity, stored.error_rate};
  }

 private:
  template <class, layout_policy, cell_policy, class, storage_policy, access_policy>
  friend class basic_filter;

  basic_filter(slice_type cells, seed salt, std::uint64_t capacity, double error_rate)
      : base(std::move(cells), salt), capacity_(capacity), error_rate_(error_rate) {}

  [[nodiscard]] static descriptor describe_slice(const slice_descriptor& only, seed salt) {
    descriptor result = base::describe_type("fixed");
    result.hash_seed = salt;
    result.capacity = only.capacity;
    result.error_rate = only.error_rate;
    result.slices.push_back(only);
    return result;
  }

  template <storage_policy S, access_policy A>
  const slice<Layout, Cell, S, A>& cells_of(
      const basic_filter<Key, Layout, Cell, Hasher, S, A>& other) const {
    if (!core().unallocated() && !other.core().unallocated())
      this->check_same_seed(other.hash_seed());
    return other.core();
  }

  std::uint64_t capacity_ = default_capacity;
  double error_rate_ = default_error_rate;
};

template <class K, class L, class C, class H, class S, class A>
inline constexpr bool enable_stored_filter<basic_filter<K, L, C, H, S, A>> = true;

}  // namespace bloomery

// basic_filter: a Bloom filter of a fixed size, with any policies. It is one slice behind a hasher.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/capabilities.hpp"
#include "bloomery/detail/estimate_intersection.hpp"
#include "bloomery/detail/fixed/bloom_stats.hpp"
#include "bloomery/detail/fixed/fixed_descriptor.hpp"
#include "bloomery/detail/fixed/fold.hpp"
#include "bloomery/detail/fixed/stored_full_counts.hpp"
#include "bloomery/keyed_filter.hpp"
#include "bloomery/slice.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery {

/// `keyed_filter` has the calls on keys. This class adds construction, merging, folding and the
/// stored form.
///
/// A default-constructed or moved-from filter is empty, and has no cells until its first insert. A
/// moved-from filter then has its former size. A filter that never had a size gets one for
/// `default_capacity` keys at `default_error_rate`, and once that is full, an insert of a new key
/// throws `std::length_error`.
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
                                            .live_in_redis = true};

  basic_filter() = default;
  explicit basic_filter(const allocator_type& allocator) : base(slice_type(allocator), seed{}) {}

  /// Sizes the filter so that its expected false-positive rate with `capacity` distinct keys is at
  /// most `error_rate`. A capacity of zero is taken as one. Throws `std::invalid_argument` for a
  /// rate that is not between 0 and 1, and `std::length_error` past 256 GiB.
  basic_filter(std::uint64_t capacity, double error_rate, seed salt = {},
               const allocator_type& allocator = allocator_type())
      : base(slice_type(plan(capacity, error_rate), allocator), salt),
        capacity_(checked_capacity(capacity, error_rate)),
        error_rate_(error_rate) {}

  /// As above, for containers that pass their allocator on to their elements.
  template <std::convertible_to<allocator_type> Allocator>
  basic_filter(std::uint64_t capacity, double error_rate, const Allocator& allocator)
      : basic_filter(capacity, error_rate, seed{}, allocator) {}

  /// Constructs a filter whose capacity is the number of `keys`, and inserts them. `more` are the
  /// arguments that may follow a capacity and a rate, such as a seed.
  template <detail::key_range<Key, Hasher, typename base::digest_type> Keys =
                std::initializer_list<Key>,
            class... More>
  requires std::constructible_from<basic_filter, std::uint64_t, double, const More&...>
  basic_filter(Keys&& keys, double error_rate, const More&... more)
      : basic_filter(detail::capacity_for(keys), error_rate, more...) {
    this->insert_many(keys);
  }

  /// Gives the filter at least the cells and probes of `min_shape`. `shape` returns what they were
  /// rounded up to. Throws `std::invalid_argument` if the layout cannot have such a geometry, and
  /// `std::length_error` past 256 GiB.
  explicit basic_filter(const geometry& min_shape, seed salt = {},
                        const allocator_type& allocator = allocator_type())
      : base(slice_type(min_shape, allocator), salt), capacity_(0), error_rate_(0) {}

  /// Copies a filter with another storage or access policy, such as a view or a concurrent filter.
  /// Threads may go on writing to a concurrent `other`.
  template <storage_policy S, access_policy A>
  explicit basic_filter(const basic_filter<Key, Layout, Cell, Hasher, S, A>& other)
      : basic_filter(other, detail::allocator_for_copy<allocator_type>(other.get_allocator())) {}

  // The braces order the arguments, so that the cells are read first: the seed of `other` no longer
  // changes once it has cells.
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

  /// Returns the geometry that the constructor would choose, and throws as the constructor does. It
  /// allocates no cells.
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double error_rate) {
    return Layout::plan(checked_capacity(capacity, error_rate), error_rate, Cell::bits);
  }

  /// Returns the geometry, which is all zeros while the filter has no cells.
  [[nodiscard]] geometry shape() const noexcept { return core().shape(); }

  /// These two return what the filter was sized for, or zero if it was constructed from a geometry.
  [[nodiscard]] std::uint64_t capacity() const noexcept {
    const auto lock = core().lock_allocation();
    return capacity_;
  }
  [[nodiscard]] double error_rate() const noexcept {
    const auto lock = core().lock_allocation();
    return error_rate_;
  }

  /// Returns what the filter is and how full it is. It reads every cell.
  [[nodiscard]] filter_stats stats() const {
    // The cells come first: a filter that has some keeps its geometry, capacity and rate.
    const detail::occupancy_stats occupancy = detail::combined(core().occupancy());
    return detail::fixed_size_stats(detail::bloom_kind_name("fixed", Layout::name, Cell::bits),
                                    {shape(), capacity(), error_rate()}, occupancy,
                                    sizeof *this + core().heap_bytes());
  }

  /// Returns the cells as a bitset. In a counting filter, counter i is bits 4i to 4i + 3, and shows
  /// 15 for any higher count. Do not read the result while threads write to the filter.
  [[nodiscard]] const auto& bits() const noexcept requires requires(const Storage& cells) {
    cells.bits();
  }
  { return core().storage().bits(); }

  /// Adds the keys of `other`; counters add up. Throws `std::invalid_argument`, naming the field,
  /// unless both filters have the same geometry and seed, and `std::length_error` if the keys would
  /// overfill a filter that never had a size. A filter that has no cells yet takes the geometry and
  /// seed of `other`.
  template <storage_policy S, access_policy A>
  void merge(const basic_filter<Key, Layout, Cell, Hasher, S, A>& other) requires
      not_read_only<slice_type> {
    const slice<Layout, Cell, S, A>& cells = compatible_slice(other);
    if (cells.unallocated()) return;
    if (const auto lock = core().lock_allocation(); core().unallocated()) {
      slice_type copy(cells, this->get_allocator());
      this->take_seed(other.hash_seed());
      capacity_ = other.capacity_;
      error_rate_ = other.error_rate_;
      core() = std::move(copy);  // Last, since this publishes the rest to other threads.
      return;
    }
    this->check_same_seed(other.hash_seed());  // Either may have been allocated just now.
    core().merge(cells);
  }

  /// Keeps the keys that are in both filters. The result has more false positives than a filter
  /// that was built from only those keys. Throws `std::invalid_argument` as `merge` does.
  template <storage_policy S, access_policy A>
  void intersect(const basic_filter<Key, Layout, Cell, Hasher, S, A>& other) requires
      not_read_only<slice_type> {
    const auto lock = core().lock_allocation();
    core().intersect(compatible_slice(other));
  }

  // A compiler quotes the line of a deleted function, so the advice has to stay on that line.
  // clang-format off
  template <class L, class C, class S, class A> requires(!std::same_as<L, Layout> || !std::same_as<C, Cell>)
  void merge(const basic_filter<Key, L, C, Hasher, S, A>&) = delete;  // The filters differ in layout or cell: insert the keys again.
  template <class L, class C, class S, class A> requires(!std::same_as<L, Layout> || !std::same_as<C, Cell>)
  void intersect(const basic_filter<Key, L, C, Hasher, S, A>&) = delete;  // The filters differ in layout or cell: insert the keys again.
  // clang-format on

  /// Estimates the number of distinct keys that are in either filter. Throws as `intersect` does.
  template <storage_policy S, access_policy A>
  [[nodiscard]] double estimated_union_size(
      const basic_filter<Key, Layout, Cell, Hasher, S, A>& other) const {
    const slice<Layout, Cell, S, A>& cells = compatible_slice(other);
    if (core().unallocated() || cells.unallocated())
      return this->estimated_size() + cells.estimated_size();
    return keys_for_occupancy(shape(), core().occupied_cells_with(cells));
  }

  /// Estimates the number of distinct keys that are in both filters. Throws as `intersect` does.
  template <storage_policy S, access_policy A>
  [[nodiscard]] double estimated_intersection_size(
      const basic_filter<Key, Layout, Cell, Hasher, S, A>& other) const {
    return detail::estimate_intersection(*this, other);
  }

  /// Shrinks the filter as far as its estimated false-positive rate stays within `error_rate`, and
  /// returns the factor, which is 1 if it cannot shrink. No key is lost. `capacity` becomes what
  /// the smaller filter holds at that rate. No other thread may use the filter meanwhile. Throws
  /// `std::invalid_argument` unless the rate is between 0 and 1.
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

  /// Returns an upper bound on the key's inserts minus its erases, capped at the largest
  /// `unsigned`. If all of the key's counters are stuck (see below), it returns 15, which may be
  /// too low.
  template <detail::key_argument<Key, Hasher, typename base::digest_type> K = Key>
  [[nodiscard]] unsigned count(const K& key) const requires counting_cell<Cell> {
    return core().count(this->digest_of(key));
  }

  /// Counts the *stuck* counters: those at 15 whose count is unknown, and which no erase lowers. A
  /// counter sticks if it reaches 15 in a file that processes share, in Redis, or with no memory
  /// left for its count. So does one that is at 15 in a file from before release 1.2.
  [[nodiscard]] std::uint64_t saturated_counters() const requires counting_cell<Cell> {
    return core().saturated_counters();
  }

  /// Returns a filter of bits that gives the same answers in a quarter of the size.
  [[nodiscard]] bits_type to_bits() const requires counting_cell<Cell> {
    slice<Layout, cell::bit> bits;
    if (!core().unallocated()) {
      bits = slice<Layout, cell::bit>(shape());
      bits.merge_remapped(core(), [](std::uint64_t cell) { return cell; });
      if (core().unsized()) bits.mark_unsized();
    }
    return {std::move(bits), this->hash_seed(), capacity(), error_rate()};
  }

  /// Equal filters have the same seed, geometry and cells, and so give the same answers.
  template <storage_policy S, access_policy A>
  [[nodiscard]] bool operator==(const basic_filter<Key, Layout, Cell, Hasher, S, A>& other) const {
    return this->hash_seed() == other.hash_seed() && core() == other.core();
  }

  // The stored form: a descriptor, and the words of each of its slices.

  /// These two return what `describe` would for a filter that was just constructed from the same
  /// arguments. They throw as the constructors do, and allocate no cells.
  [[nodiscard]] static descriptor describe_new(std::uint64_t capacity, double error_rate,
                                               seed salt = {}) {
    capacity = checked_capacity(capacity, error_rate);
    return detail::describe_fixed(base::describe_type("fixed"), salt,
                                  {plan(capacity, error_rate), capacity, error_rate});
  }
  [[nodiscard]] static descriptor describe_new(const geometry& min_shape, seed salt = {}) {
    return detail::describe_fixed(base::describe_type("fixed"), salt,
                                  {Layout::fit(min_shape, Cell::bits)});
  }

  /// Returns everything about the filter except its words.
  [[nodiscard]] descriptor describe() const {
    const auto lock = core().lock_allocation();
    const slice_descriptor only_slice{core().unallocated() ? geometry{} : shape(), capacity_,
                                      error_rate_, core().unsized() ? 1U : 0U};
    return detail::describe_fixed(base::describe_type("fixed"), this->hash_seed(), only_slice,
                                  core().full_count_entries());
  }

  /// Returns the words of the one slice, or nothing while the filter has no cells.
  [[nodiscard]] std::vector<std::span<const word>> slice_words() const {
    if (core().unallocated()) return {};
    return {core().words()};
  }

  /// Returns the filter of the valid descriptor `stored`, with `storage_of(i)` as the storage of
  /// slice i. Throws `format_error`, before it asks for any storage, if `stored` describes another
  /// type of filter.
  template <std::invocable<std::size_t> StorageOf>
  [[nodiscard]] static basic_filter restore(const descriptor& stored, StorageOf storage_of,
                                            const allocator_type& allocator = allocator_type()) {
    check_opens_as(stored, base::describe_type("fixed"));
    const std::vector<word> full_counts = detail::full_counts_of_fixed(stored);
    if (stored.slices.empty())
      return {slice_type(allocator), stored.hash_seed, default_capacity, default_error_rate};
    const geometry& shape = stored.slices.front().shape;
    slice_type::check_stored(shape);
    slice_type restored(shape, storage_of(0));
    // A fixed-size filter stores in `load` whether it was constructed without a capacity.
    if (stored.capacity == default_capacity && stored.slices.front().load != 0)
      restored.mark_unsized();
    if (!full_counts.empty()) restored.restore_full_counts(full_counts);
    return {std::move(restored), stored.hash_seed, stored.capacity, stored.error_rate};
  }

 private:
  template <class, layout_policy, cell_policy, class, storage_policy, access_policy>
  friend class basic_filter;

  basic_filter(slice_type cells, seed salt, std::uint64_t capacity, double error_rate)
      : base(std::move(cells), salt), capacity_(capacity), error_rate_(error_rate) {}

  /// Returns the slice of `other`. Throws `std::invalid_argument` if both filters have cells and
  /// their seeds differ.
  template <storage_policy S, access_policy A>
  const slice<Layout, Cell, S, A>& compatible_slice(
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

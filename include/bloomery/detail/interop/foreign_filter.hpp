// What `guava_filter` and `parquet_filter` have in common: this library's `slice`, with another
// system's hash, bit positions and serialized form.
//
// Neither format has a checksum or records its key type. So damaged bits, or loading with the wrong
// key type, cannot be detected, and give false negatives.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "bloomery/detail/fixed/bloom_stats.hpp"
#include "bloomery/detail/fixed/fold.hpp"
#include "bloomery/file.hpp"
#include "bloomery/slice.hpp"

namespace bloomery::detail::interop {

/// A slice that another system stores as a header followed by the words of its bit array.
///
/// - `hasher` is that system's hash function.
/// - `read` parses one filter, and reads no byte past its end. With `extent::whole`, a source of
///   known size must end there. It throws `format_error` for malformed data, before it allocates
///   much more memory than the source has delivered or is known to hold.
/// - `header` and `write_words` produce the header and the words. The slice must have cells.
template <class Slice>
concept foreign_slice = requires(const Slice& cells, const byte_source& source,
                                 const byte_sink& sink) {
  typename Slice::hasher;
  Slice{Slice::read(source, extent::whole)};
  { cells.header() } -> std::same_as<std::vector<std::byte>>;
  cells.write_words(sink);
};

/// A `guava_filter` or a `parquet_filter`.
template <class Filter>
concept interop_filter = foreign_slice<typename Filter::slice_type>;

/// A fixed-size Bloom filter over a `foreign_slice`. Inserts and lookups come from `keyed_filter`.
/// No constructor takes a seed, because neither format can store one. Const members may be called
/// from many threads at once.
///
/// A default-constructed or moved-from filter is empty, and unallocated until its first insert.
template <class Key, foreign_slice Slice>
class foreign_filter : public keyed_filter<Key, typename Slice::hasher, Slice> {
  using base = keyed_filter<Key, typename Slice::hasher, Slice>;
  using base_slice = slice<typename Slice::layout_type, cell::bit>;

 public:
  using slice_type = Slice;

  foreign_filter() = default;

  /// Makes an empty filter for `capacity` keys at the false-positive rate `error_rate`. Throws
  /// `std::invalid_argument` for a bad argument, and `std::length_error` past the format's maximum
  /// size.
  foreign_filter(std::uint64_t capacity, double error_rate)
      : foreign_filter(plan(capacity, error_rate)) {}

  /// Makes a filter whose capacity is the number of `keys`, and inserts them.
  template <key_range<Key, typename base::hasher, typename base::digest_type> Keys =
                std::initializer_list<Key>>
  foreign_filter(Keys&& keys, double error_rate) : foreign_filter(capacity_for(keys), error_rate) {
    this->insert_many(keys);
  }

  /// Makes an empty filter with at least the `requested` cells; `shape` returns what they were
  /// rounded up to. Throws as the constructor above does.
  explicit foreign_filter(const geometry& requested) : foreign_filter(base_slice(requested)) {}

  /// Takes over existing cells, such as those that `load` has read.
  explicit foreign_filter(base_slice cells) : base(Slice{std::move(cells)}, seed{}) {}

  void swap(foreign_filter& other) noexcept { this->swap_core_and_seed(other); }

  /// Returns the geometry that the constructor would choose, without allocating. Throws what that
  /// constructor throws.
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double error_rate) {
    return base::layout_type::plan(capacity, error_rate);
  }

  [[nodiscard]] geometry shape() const noexcept { return cells().shape(); }
  [[nodiscard]] const slice_type& cells() const noexcept { return this->core(); }

  /// Returns what the filter is and how full it is. It reads every cell. Neither format records a
  /// capacity or a rate, so those are zero.
  [[nodiscard]] filter_stats stats() const {
    return fixed_size_stats(std::string(base::layout_type::name), {shape()},
                            combined(cells().occupancy()), sizeof *this + cells().heap_bytes());
  }

  /// Adds the keys of `other`, by a bitwise OR. An unallocated filter takes the other's geometry.
  /// Throws `std::invalid_argument`, naming the field, if the geometries or Guava strategies
  /// differ.
  void merge(const foreign_filter& other) { this->core().merge(compatible_cells(other)); }

  /// Keeps the bits that are set in both filters. Throws as `merge` does.
  void intersect(const foreign_filter& other) { this->core().intersect(compatible_cells(other)); }

  /// Shrinks the filter as far as its estimated false-positive rate stays within `error_rate`, and
  /// returns the factor by which it shrank, which is 1 if it cannot shrink. No key is lost. Throws
  /// `std::invalid_argument` for a bad rate. Only Parquet's filters fold.
  std::uint64_t fold(double error_rate) requires foldable_layout<typename slice_type::layout_type> {
    check_error_rate(error_rate);
    return fold_slice<base_slice>(this->core(), error_rate);
  }

  /// Compares geometry, bits and Guava strategy. Equal filters save as the same bytes.
  [[nodiscard]] bool operator==(const foreign_filter& other) const {
    return cells() == other.cells() &&
           (cells().unallocated() || cells().layout() == other.cells().layout());
  }

 private:
  /// Returns the cells of `other`. Throws if the Guava strategies differ, which the slice does not
  /// check, since a strategy is no part of a geometry.
  const base_slice& compatible_cells(const foreign_filter& other) const {
    const auto& this_layout = cells().layout();
    if constexpr (requires { this_layout.check_same_strategy(this_layout); }) {
      const bool both_allocated = !cells().unallocated() && !other.cells().unallocated();
      if (both_allocated) this_layout.check_same_strategy(other.cells().layout());
    }
    return other.cells();
  }
};

}  // namespace bloomery::detail::interop

namespace bloomery::detail {

/// Makes `save`, `saved_size` and `load` use the other system's format for these filters.
template <interop::interop_filter Filter>
struct file_form<Filter> {
  static std::uint64_t size(const Filter& filter) {
    return cells_to_save(filter).header().size() + cells_to_save(filter).size_bytes();
  }
  static void write(const Filter& filter, const byte_sink& sink) {
    sink(cells_to_save(filter).header());
    cells_to_save(filter).write_words(sink);
  }
  static Filter read(const byte_source& source, extent part) {
    return Filter(Filter::slice_type::read(source, part));
  }

 private:
  /// Neither format allows zero cells, so an unallocated filter is saved as an empty one of the
  /// default size.
  static const typename Filter::slice_type& cells_to_save(const Filter& filter) {
    if (!filter.cells().unallocated()) return filter.cells();
    static const Filter empty(default_capacity, default_error_rate);
    return empty.cells();
  }
};

}  // namespace bloomery::detail

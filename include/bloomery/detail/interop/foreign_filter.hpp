// A filter in another system's format: the library's own slice, with that system's hasher and
// bytes.
//
// These formats have no checksum and do not record their key type: damage to the bits, or a filter
// of the wrong key type, cannot be noticed, and gives false negatives.
#pragma once

#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "bloomery/detail/fixed/reshape.hpp"
#include "bloomery/file.hpp"
#include "bloomery/slice.hpp"

namespace bloomery::detail::interop {

/// A slice as another system stores it: a header, and then the words. `read` takes no byte past the
/// filter's last, and throws `format_error` before it allocates much more than the source has
/// delivered or vouched for. Only a slice that has cells is written.
template <class S>
concept foreign_slice = requires(const S& cells, const byte_source& source, const byte_sink& sink) {
  typename S::hasher;
  S{S::read(source, extent::whole)};
  { cells.header() } -> std::same_as<std::vector<std::byte>>;
  cells.write_words(sink);
};

/// A `guava_filter` or a `parquet_filter`.
template <class F>
concept interop_filter = foreign_slice<typename F::slice_type>;

/// What the hashers of these formats have in common.
struct unseeded_hasher {
  /// Only strings need no conversion: a number is hashed at the width of the filter's key type.
  template <class Key, class Other>
  static constexpr bool same_key = (string_key<Key> && string_key<Other>);

 protected:
  static void refuse(seed salt) {
    if (salt == seed{}) return;
    fail<std::invalid_argument>("this format has no seed, so it must be 0, not ", salt.value);
  }
};

/// The common part of `guava_filter` and `parquet_filter`. No constructor takes a seed, because
/// neither format can store one. Const members may be called from many threads at once.
///
/// One made without arguments, or moved from, is empty and has no cells until its first insert.
template <class Key, foreign_slice Slice>
class foreign_filter : public keyed_filter<Key, typename Slice::hasher, Slice> {
  using base = keyed_filter<Key, typename Slice::hasher, Slice>;
  using plain_slice = slice<typename Slice::layout_type, cell::bit>;

 public:
  using slice_type = Slice;

  foreign_filter() = default;

  /// Sized by the layout's `plan`. Throws `std::invalid_argument` for a bad value and
  /// `std::length_error` past the format's limit.
  foreign_filter(std::uint64_t capacity, double error_rate)
      : foreign_filter(plan(capacity, error_rate)) {}

  /// With at least the given cells; `shape` tells what they were rounded up to. Throws as above.
  explicit foreign_filter(const geometry& wanted) : foreign_filter(plain_slice(wanted)) {}

  explicit foreign_filter(plain_slice cells) : base(Slice{std::move(cells)}, seed{}) {}

  void swap(foreign_filter& other) noexcept { this->swap_core_and_seed(other); }

  /// The geometry that the constructor would choose. It allocates no cells.
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double error_rate) {
    return base::layout_type::plan(capacity, error_rate);
  }

  [[nodiscard]] geometry shape() const noexcept { return cells().shape(); }
  [[nodiscard]] const slice_type& cells() const noexcept { return this->core(); }

  /// Adds the keys of `other`. Throws `std::invalid_argument`, naming the field, unless both have
  /// one geometry and probe it alike. A filter that has no cells yet takes the other's geometry.
  void merge(const foreign_filter& other) { this->core().merge(cells_of(other)); }

  /// Keeps the bits that are set in both. Throws as `merge` does.
  void intersect(const foreign_filter& other) { this->core().intersect(cells_of(other)); }

  /// As `basic_filter::fold`. Parquet's filters fold, and Guava's do not.
  std::uint64_t fold(double error_rate) requires foldable_layout<typename slice_type::layout_type> {
    check_error_rate(error_rate);
    return fold_slice<plain_slice>(this->core(), error_rate);
  }

  /// Equal filters save as the same bytes.
  [[nodiscard]] bool operator==(const foreign_filter& other) const {
    return cells() == other.cells() &&
           (cells().unallocated() || cells().layout() == other.cells().layout());
  }

 private:
  const plain_slice& cells_of(const foreign_filter& other) const {
    const auto& ours = cells().layout();
    if constexpr (requires { ours.check_same_strategy(ours); }) {
      const bool both_have_cells = !cells().unallocated() && !other.cells().unallocated();
      if (both_have_cells) ours.check_same_strategy(other.cells().layout());
    }
    return other.cells();
  }
};

}  // namespace bloomery::detail::interop

namespace bloomery::detail {

/// Gives these filters `save`, `saved_size` and `load`.
template <interop::interop_filter Filter>
struct file_form<Filter> {
  static std::uint64_t size(const Filter& filter) {
    return cells_of(filter).header().size() + cells_of(filter).size_bytes();
  }
  static void write(const Filter& filter, const byte_sink& sink) {
    sink(cells_of(filter).header());
    cells_of(filter).write_words(sink);
  }
  static Filter read(const byte_source& source, extent part) {
    return Filter(Filter::slice_type::read(source, part));
  }

 private:
  /// The formats cannot say "no cells", so such a filter is saved as an empty one of default size.
  static const typename Filter::slice_type& cells_of(const Filter& filter) {
    if (!filter.cells().unallocated()) return filter.cells();
    static const Filter empty(default_capacity, default_error_rate);
    return empty.cells();
  }
};

}  // namespace bloomery::detail

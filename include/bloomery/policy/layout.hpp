// The layout policy: which cells of a Bloom filter a digest probes, and the size and false-positive
// rate that follow from that choice.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "bloomery/digest.hpp"
#include "bloomery/geometry.hpp"

namespace bloomery {

/// A layout is constructed from a geometry that its `fit` or `plan` returned.
///
/// - `name` is stored with the filter, so a layout that changes its probes needs a new name.
/// - `fit` rounds a geometry up to one that the layout can address, or throws. It returns an
///   addressable geometry unchanged.
/// - `plan` returns the geometry for a capacity and a false-positive rate.
/// - `error_rate` returns the expected false-positive rate after inserting `keys` distinct keys.
/// - `probe` calls `visit` with the index of each of the digest's cells. It stops and returns false
///   as soon as `visit` returns false, and otherwise returns true.
template <class L>
concept layout_policy = std::semiregular<L> && std::constructible_from<L, geometry> &&
    requires(const L& layout, typename L::digest_type hashed, geometry shape, unsigned cell_bits,
             std::uint64_t capacity, double rate, double keys, bool (*visit)(std::uint64_t)) {
  { L::name } -> std::convertible_to<std::string_view>;
  { L::fit(shape, cell_bits) } -> std::same_as<geometry>;
  { L::plan(capacity, rate, cell_bits) } -> std::same_as<geometry>;
  { L::error_rate(shape, keys) } -> std::same_as<double>;
  { layout.probe(hashed, visit) } -> std::same_as<bool>;
};

namespace detail {

/// A pointer to a layout's `plan`, for code that is not a template on the layout.
using planner = geometry (*)(std::uint64_t capacity, double error_rate, unsigned cell_bits);

}  // namespace detail

/// Describes how a slice can be folded, which shrinks it without its keys. A probe maps its hash,
/// preserving order, to one of `places` positions, each of `place_cells` adjacent cells. So for any
/// divisor n of `places`, merging every n adjacent positions gives exactly the filter that the same
/// keys would have built in the smaller geometry.
struct fold_plan {
  std::uint64_t places;
  std::uint64_t place_cells;
};

/// A layout whose filters support `fold`.
template <class L>
concept foldable_layout = layout_policy<L> && requires(geometry shape) {
  { L::folding(shape) } -> std::same_as<fold_plan>;
};

/// Returns the largest number of keys for which the expected false-positive rate of `shape` is at
/// most `error_rate`.
template <layout_policy Layout>
[[nodiscard]] std::uint64_t capacity_at(const geometry& shape, double error_rate) {
  std::uint64_t within_rate = 0;
  std::uint64_t over_rate = shape.cells * word_bits;  // Enough keys to set every cell.
  while (over_rate - within_rate > 1) {
    const std::uint64_t keys = within_rate + (over_rate - within_rate) / 2;
    if (Layout::error_rate(shape, static_cast<double>(keys)) <= error_rate) {
      within_rate = keys;
    } else {
      over_rate = keys;
    }
  }
  return within_rate;
}

}  // namespace bloomery

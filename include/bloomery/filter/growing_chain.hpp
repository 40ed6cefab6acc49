// The chain of a scalable filter: it adds a slice when the newest is full.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/filter/chain.hpp"
#include "bloomery/filter/growth.hpp"

namespace bloomery::detail {

template <class Slice>
class growing_chain : public chain<Slice> {
  using base = chain<Slice>;
  using access = typename Slice::access_type;
  using cell = typename Slice::cell_type;

 public:
  using base::links;

  growing_chain() = default;

  growing_chain(std::uint64_t capacity, double error_rate, const growth_options& growth)
      : base(capacity, error_rate), growth_(growth) {
    check_options(growth);
    grow(0);
  }

  template <std::invocable<std::size_t> MakeLink>
  growing_chain(const descriptor& stored, MakeLink make_link)
      : base(stored, make_link), growth_(stored.growth) {}

  [[nodiscard]] const growth_options& growth() const noexcept { return growth_; }

  void describe(descriptor& result) const {
    base::describe(result);
    result.growth = growth_;
  }

  /// A key that any slice matches is left alone, so repeats take no room.
  bool insert(digest hashed) {
    for (;;) {
      const std::span<link<Slice>> current = this->list().items();
      if (any_contains<Slice>(current, hashed)) return false;
      if (!current.empty() && claim(current.back(), 1)) {
        const bool was_new = current.back().cells.insert(hashed);
        if (!was_new) release(current.back(), 1);  // Another thread came first.
        return was_new;
      }
      grow(current.size());
    }
  }

  void insert(std::span<const digest> digests, bool* answers) {
    const std::span<link<Slice>> current = this->list().items();
    unmatched fresh(digests);
    if (!current.empty()) {
      link<Slice>& newest = current.back();
      fresh.drop_matches<Slice>(current.first(current.size() - 1));
      if (const std::size_t claimed = fresh.digests().size(); claim(newest, claimed)) {
        std::array<bool, kernel::chunk_size> was_new;
        newest.cells.insert(fresh.digests(), was_new.data());
        fresh.keep(was_new.data());
        release(newest, claimed - fresh.digests().size());
        return fresh.answer(true, answers);
      }
      fresh.drop_matches<Slice>(current.last(1));
    }
    // The chain may have to grow within this chunk.
    fresh.answer(true, answers);
    for (std::size_t at = 0; at < fresh.digests().size(); ++at) {
      const bool was_new = insert(fresh.digests()[at]);
      if (answers != nullptr) answers[fresh.position(at)] = was_new;
    }
  }

  /// Back to one empty slice.
  void clear() { *this = growing_chain(this->capacity(), this->error_rate(), growth_); }

  /// Each of the other's slices joins one of ours where the result fits that one's budget, and is
  /// kept beside them otherwise. Our newest stays the newest, so our schedule goes on.
  template <class Other>
  void merge(const chain<Other>& other) {
    std::vector<link<Slice>> merged(links().begin(), links().end());
    if (merged.empty()) merged.push_back(next_link());
    for (const link<Other>& theirs : other.links()) {
      if (theirs.cells.occupied_cells() == 0) continue;
      const auto joined = [&](link<Slice>& ours) { return try_join(ours, theirs); };
      if (std::none_of(merged.begin(), merged.end(), joined)) {
        merged.insert(merged.end() - 1, link<Slice>::copy_of(theirs));
      }
    }
    std::uint64_t bytes = 0;
    for (const link<Slice>& each : merged) bytes += each.cells.size_bytes();
    check_chain_size(merged.size(), bytes, growth_);
    this->list() = typename base::list_type(std::move(merged));
  }

 protected:
  /// Adds a slice, unless another thread has added one to the `seen` that the caller found full.
  void grow(std::size_t seen) {
    this->list().append(seen, [this] { return next_link(); });
  }

  /// The cells that a slice is expected to have occupied when it reaches its share of the rate.
  static std::uint64_t cell_budget(const link<Slice>& each) {
    return static_cast<std::uint64_t>(
        occupancy_for_keys(each.cells.shape(), static_cast<double>(each.capacity)));
  }

 private:
  [[nodiscard]] link<Slice> next_link() const {
    descriptor current{.cell_bits = cell::bits};
    describe(current);
    const slice_descriptor next = next_slice(current, Slice::layout_type::plan);
    return {Slice(next.shape), next.capacity, next.error_rate, 0};
  }

  /// Room is claimed before it is used, so that racing threads cannot overfill a slice.
  static bool claim(link<Slice>& each, std::uint64_t keys) {
    const auto fits = [&](word load) { return load + keys <= each.capacity; };
    return fits(
        access::update(each.load, [&](word load) { return fits(load) ? load + keys : load; }));
  }

  static void release(link<Slice>& each, std::uint64_t keys) {
    access::update(each.load, [keys](word load) { return load - keys; });
  }

  template <class Other>
  static bool try_join(link<Slice>& ours, const link<Other>& theirs) {
    if (ours.cells.shape() != theirs.cells.shape()) return false;
    const std::uint64_t before = ours.cells.occupied_cells();
    const std::uint64_t after = ours.cells.occupied_cells_with(theirs.cells);
    if (after > std::max(before, cell_budget(ours))) return false;
    ours.cells.merge(theirs.cells);
    if constexpr (counting_cell<cell>) {
      ours.load = after;
    } else if (after != before) {
      const auto keys = static_cast<std::uint64_t>(std::ceil(ours.cells.estimated_size()));
      ours.load = std::min({ours.capacity, ours.load + theirs.describe().load, keys});
    }
    return true;
  }

  growth_options growth_;
};

}  // namespace bloomery::detail

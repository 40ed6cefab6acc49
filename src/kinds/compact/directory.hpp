// The tables that share a range of digests between them, found by a digest's next bits.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "table.hpp"

namespace bloomery::detail::compact {

/// A table that is shallower than the deepest has several neighbouring places in it.
class directory {
 public:
  directory() = default;

  explicit directory(table_list tables) : tables_(std::move(tables)) {
    unsigned depth = 0;
    for (const table& each : tables_) depth = std::max(depth, each.range.depth);
    for (table& each : tables_) {
      places_.insert(places_.end(), std::size_t{1} << (depth - each.range.depth), &each);
    }
    shift_ = (word_bits - depth) % word_bits;
    mask_ = (places_.size() - 1) << shift_;
  }

  // A copy's places would point into the original.
  directory(directory&&) = default;
  directory& operator=(directory&&) = default;

  template <cpu_policy Cpu = portable_cpu>
  BLOOMERY_INLINE const table& find(word hashed) const {
    return *place_of<Cpu>(hashed);
  }
  [[nodiscard]] std::span<const table> all() const noexcept { return tables_; }

  /// Puts `made`, which make up a whole range, in the place of the tables that are there. If it
  /// throws, nothing has changed.
  void replace(table_list made) {
    table* const first = place_of(made.front().range.first);
    table* const last = place_of(made.back().range.last());
    if (first == last && made.size() == 1) {  // Only one step in a doubling splits or joins.
      *first = std::move(made.front());
      return;
    }
    made.insert(made.begin(), tables_.data(), first);
    made.insert(made.end(), last + 1, tables_.data() + tables_.size());
    *this = directory(std::move(made));
  }

 private:
  template <cpu_policy Cpu = portable_cpu>
  BLOOMERY_INLINE table* place_of(word hashed) const {
    return places_[Cpu::extract(hashed, mask_, shift_)];
  }

  std::vector<table*> places_;
  word shift_ = 0;
  word mask_ = 0;
  table_list tables_;
};

}  // namespace bloomery::detail::compact

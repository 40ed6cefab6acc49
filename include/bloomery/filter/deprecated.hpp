// Names that were released and have since moved into `detail`. They stay for good, as do the three
// headers that declared them and now only include others: chained_filter.hpp, growth.hpp and
// slice.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bloomery/filter/chain/chained_filter.hpp"
#include "bloomery/filter/chain/growth.hpp"

namespace bloomery {

template <class Key, class Hasher, filter_core Chain, filter_kind Kind>
using chained_filter [[deprecated("name the scalable or window filter itself")]] =
    detail::chained_filter<Key, Hasher, Chain, Kind>;

using planner [[deprecated("use the type of a layout's plan")]] = detail::planner;

[[deprecated("a scalable filter plans its own slices")]] inline slice_descriptor next_slice(
    const descriptor& chain, detail::planner plan) {
  return detail::next_slice(chain, plan);
}

[[deprecated("a scalable filter checks its own size")]] inline void check_chain_size(
    std::size_t slices, std::uint64_t bytes, const growth_options& growth) {
  detail::check_chain_size(slices, bytes, growth);
}

}  // namespace bloomery

// Gives a consistent view of a filter that other threads may be writing to.
#pragma once

namespace bloomery::detail {

/// Returns `use(filter)`. For a concurrent filter it passes a non-concurrent copy instead, so that
/// the sizes, checksums and words which `use` reads agree with each other.
template <class Filter, class Use>
auto with_snapshot(const Filter& filter, Use use) {
  if constexpr (requires { requires Filter::access_type::concurrent; }) {
    return use(typename Filter::plain_type(filter));
  } else {
    return use(filter);
  }
}

}  // namespace bloomery::detail

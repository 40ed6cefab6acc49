// What a kind of filter tells the rest of the library about itself.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <variant>

#include "bloomery/descriptor.hpp"

namespace bloomery {

/// Set this to true for a filter and its view, and they get files, mapping and archives. It goes by
/// name and not by members, so that Boost can ask it of any type, even an incomplete one.
template <class Filter>
inline constexpr bool enable_stored_filter = false;

/// A filter in this process's memory, or a view of one. It has `storage_type`, `view_type`,
/// `describe`, `slice_words` and `restore`, as `basic_filter` does.
template <class F>
concept stored_filter = enable_stored_filter<F>;

namespace detail {

/// What `use` returns for the filter, or for a copy if other threads may be writing to it: sizes,
/// checksums and words have to agree.
template <class Filter, class Use>
auto with_snapshot(const Filter& filter, Use use) {
  if constexpr (requires { requires Filter::access_type::concurrent; }) {
    return use(typename Filter::plain_type(filter));
  } else {
    return use(filter);
  }
}

/// The distinct keys that are in both filters, from those that are in either.
template <class Filter, class Other>
[[nodiscard]] double estimate_intersection(const Filter& a, const Other& b) {
  const double either = a.estimated_union_size(b);
  return std::max(0.0, a.estimated_size() + b.estimated_size() - either);
}

/// What the filters of one type can do. Each type states these once, as its constant `can`.
struct capabilities {
  bool insert = true;
  bool erase = false;
  bool count = false;
  bool grow = false;
  bool forget = false;  ///< The oldest keys, to make room for new ones.
  bool expire = false;  ///< Each key, after a lifetime.
  bool merge = false;
  bool intersect = false;
  bool fold = false;
  bool share = false;  ///< Through Redis.

  /// Whether keys past its capacity raise its error rate.
  [[nodiscard]] constexpr bool fills_up() const noexcept { return insert && !grow && !forget; }
};

/// A line of a filter's report. A real whose name has "error_rate" or is "fill" is a fraction.
struct report_field {
  std::string_view name;
  std::variant<std::uint64_t, double> value;
};

/// The hasher of a filter that is only ever given digests.
struct prehashed {
  static constexpr std::string_view name = "prehashed";
  digest operator()(digest hashed, seed /*salt*/) const noexcept { return hashed; }
};

}  // namespace detail
}  // namespace bloomery

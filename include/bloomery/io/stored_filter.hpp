// Between filters and their images.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <vector>

#include "bloomery/filter/basic_filter.hpp"
#include "bloomery/filter/scalable_filter.hpp"
#include "bloomery/filter/window_filter.hpp"
#include "bloomery/io/image.hpp"

namespace bloomery {
namespace detail {

// By name and not by members, so that it can be asked of any type, even an incomplete one.
template <class T>
inline constexpr bool is_filter = false;
template <class K, class L, class C, class H, class S, class A>
inline constexpr bool is_filter<basic_filter<K, L, C, H, S, A>> = true;
template <class K, class L, class C, class H, class S, class A>
inline constexpr bool is_filter<basic_scalable_filter<K, L, C, H, S, A>> = true;
template <class K, class L, class H, class S>
inline constexpr bool is_filter<basic_window_filter<K, L, H, S>> = true;

}  // namespace detail

/// A filter in this process's memory, or a view of one.
template <class F>
concept stored_filter = detail::is_filter<F>;

namespace detail {

/// Calls `use` with the filter, or with a copy if other threads may be writing to it: sizes,
/// checksums and words have to agree.
template <stored_filter Filter, class Use>
void with_still_filter(const Filter& filter, Use use) {
  if constexpr (Filter::access_type::concurrent) {
    use(typename Filter::plain_type(filter));
  } else {
    use(filter);
  }
}

template <stored_filter Filter>
void write_filter(const Filter& filter, const byte_sink& sink) {
  with_still_filter(
      filter, [&](const auto& still) { write_image(still.describe(), still.slice_words(), sink); });
}

}  // namespace detail

/// The filter that `reader` has found, for a caller that looks at its description first.
template <stored_filter Filter>
[[nodiscard]] Filter load(image_reader& reader) {
  return Filter::restore(reader.description(), [&](std::size_t index) {
    return reader.read_slice<typename Filter::storage_type>(index);
  });
}

}  // namespace bloomery

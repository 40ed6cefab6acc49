// Loading a filter from an `image_reader`: restores the image, and replays any write-ahead log.
// Files, streams, bytes in memory and archives in Bloomery's format are all loaded this way.
#pragma once

#include <concepts>
#include <cstddef>

#include "bloomery/detail/log/record.hpp"
#include "bloomery/image.hpp"
#include "bloomery/keyed_filter.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery {
namespace detail {

/// The optional last argument of `load`: an allocator for `Filter`.
template <class Argument, class Filter>
concept allocator_argument = std::convertible_to<const Argument&, typename Filter::allocator_type>;

/// A filter that can replay a write-ahead log: it takes inserts, and is not a read-only view.
template <class Filter>
concept loggable = stored_filter<Filter> && requires(Filter& filter, digest hashed) {
  core_access::of(filter).insert(hashed);
  requires writable_storage<typename Filter::storage_type>;
};

}  // namespace detail

/// Loads the filter whose header `reader` has parsed, so that a caller can choose `Filter` from
/// `reader.description()`. Throws `format_error` for damaged data or another type of filter.
template <stored_filter Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(image_reader& reader, const Allocator&... allocator) {
  const auto read_section = [&](std::size_t index) {
    return reader.read_slice<typename Filter::storage_type>(index, allocator...);
  };
  Filter filter = Filter::restore(reader.description(), read_section, allocator...);
  reader.check_all_read();
  reader.replay([&](detail::log_record& change) {
    if constexpr (detail::loggable<Filter>) {
      auto& core = detail::core_access::of(filter);
      detail::enforce_limits(core, false);
      detail::apply(change, core, nullptr);
      detail::enforce_limits(core, true);
    } else {
      detail::fail<format_error>("a log follows a filter that cannot change");
    }
  });
  return filter;
}

}  // namespace bloomery

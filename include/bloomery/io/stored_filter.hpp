// Between filters and their images.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bloomery/filter/kinds.hpp"
#include "bloomery/io/image.hpp"

namespace bloomery {

/// The filter that `reader` has found, for a caller that looks at its description first.
template <stored_filter Filter>
[[nodiscard]] Filter load(image_reader& reader) {
  Filter filter = Filter::restore(reader.description(), [&](std::size_t index) {
    return reader.read_slice<typename Filter::storage_type>(index);
  });
  reader.check_all_read();
  return filter;
}

namespace detail {

/// How a type of filter becomes bytes and comes back. Each format specialises it for its filters.
template <class Filter>
struct file_form;

template <stored_filter Filter>
struct file_form<Filter> {
  static std::uint64_t size(const Filter& filter) {
    const descriptor made = filter.describe();
    return made.sections == 0 ? image_size(made) : image_size(made, filter.slice_words());
  }

  static void write(const Filter& filter, const byte_sink& sink) {
    with_still_filter(filter, [&](const auto& still) {
      write_image(still.describe(), still.slice_words(), sink);
    });
  }

  static Filter read(const byte_source& source) {
    image_reader reader(source);
    return load<Filter>(reader);
  }
};

template <class Filter>
concept has_file_form = requires {
  sizeof(file_form<Filter>);
};

}  // namespace detail
}  // namespace bloomery

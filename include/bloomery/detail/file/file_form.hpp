// `file_form`: the trait through which `save` and `load` reach each file format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "bloomery/detail/with_snapshot.hpp"
#include "bloomery/image.hpp"
#include "bloomery/keyed_filter.hpp"
#include "bloomery/load_image.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery::detail {

/// How `Filter` is serialized. A specialization has the static functions `size(filter)`,
/// `write(filter, sink)` and `read(source, extent)`. The one for Bloomery's format is below, and
/// the Guava and Parquet filters have another.
template <class Filter>
struct file_form;

/// A filter that `save` and `load` accept.
template <class Filter>
concept has_file_form = requires {
  sizeof(file_form<Filter>);
};

/// A concurrent filter that is copied and saved one stripe at a time, instead of whole. A *stripe*
/// is a part of a compact filter that has its own lock. Threads can grow the later stripes
/// meanwhile, so the size of its image is not known in advance.
template <class Filter>
concept saved_by_stripe = stored_filter<Filter> && Filter::access_type::concurrent &&
    requires(const Filter& filter) {
  core_access::of(filter).stripe_word_counts();
};

/// Bloomery's own format: the image of image.hpp.
template <stored_filter Filter>
struct file_form<Filter> {
  static std::uint64_t size(const Filter& filter) {
    if constexpr (saved_by_stripe<Filter>) {
      const std::vector<std::uint64_t> word_counts = core_access::of(filter).stripe_word_counts();
      descriptor description = filter.describe();
      description.sections = static_cast<std::uint32_t>(word_counts.size());
      return image_size_from_word_counts(description, word_counts);
    } else {
      const descriptor description = filter.describe();
      return description.sections == 0 ? image_size(description)
                                       : image_size(description, filter.slice_words());
    }
  }

  static void write(const Filter& filter, const byte_sink& sink) {
    if constexpr (saved_by_stripe<Filter>) {
      core_access::of(filter).copy_stripes(filter.describe(), [&](const descriptor& description) {
        return begin_image(description, sink);
      });
    } else {
      with_snapshot(filter, [&](const auto& snapshot) {
        write_image(snapshot.describe(), snapshot.slice_words(), sink);
      });
    }
  }

  template <allocator_argument<Filter>... Allocator>
  static Filter read(const byte_source& source, extent source_extent,
                     const Allocator&... allocator) {
    image_reader reader(source, source_extent);
    return load<Filter>(reader, allocator...);
  }
};

/// Calls `consume(size, write)`, where `write(sink)` serializes `filter` and `size` is exactly the
/// number of bytes that it will produce: for a concurrent filter, both come from the same copy.
/// `size` is `std::nullopt` for a filter that is `saved_by_stripe`.
template <class Filter, class Consume>
void with_size_and_writer(const Filter& filter, Consume consume) {
  const auto writer_of = []<class Saved>(const Saved& saved) {
    return [&saved](const byte_sink& sink) { file_form<Saved>::write(saved, sink); };
  };
  if constexpr (saved_by_stripe<Filter>) {
    consume(std::optional<std::uint64_t>(), writer_of(filter));
  } else {
    with_snapshot(filter, [&]<class Snapshot>(const Snapshot& snapshot) {
      consume(std::optional(file_form<Snapshot>::size(snapshot)), writer_of(snapshot));
    });
  }
}

}  // namespace bloomery::detail

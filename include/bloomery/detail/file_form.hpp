// Between filters and their images.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "bloomery/detail/log/record.hpp"
#include "bloomery/image.hpp"
#include "bloomery/keyed_filter.hpp"

namespace bloomery {

namespace detail {

/// What may follow the other arguments of `load`: nothing, or the filter's allocator.
template <class Given, class Filter>
concept allocator_argument = std::convertible_to<const Given&, typename Filter::allocator_type>;

/// A log can record its changes.
template <class Filter>
concept loggable = stored_filter<Filter> && requires(Filter& filter, digest hashed) {
  core_access::of(filter).insert(hashed);
  requires writable_storage<typename Filter::storage_type>;
};

}  // namespace detail

/// The filter that `reader` has found, for a caller that looks at its description first.
template <stored_filter Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(image_reader& reader, const Allocator&... allocator) {
  const auto read = [&](std::size_t index) {
    return reader.read_slice<typename Filter::storage_type>(index, allocator...);
  };
  Filter filter = Filter::restore(reader.description(), read, allocator...);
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

namespace detail {

/// How a type of filter becomes bytes and comes back. Each format specialises it for its filters.
template <class Filter>
struct file_form;

/// Threads may write to it, and its core can hand out a copy of one part after another. Its size
/// may change while it is saved.
template <class Filter>
concept saved_in_parts = stored_filter<Filter> && Filter::access_type::concurrent &&
    requires(const Filter& filter) {
  core_access::of(filter).stripe_sizes();
};

template <stored_filter Filter>
struct file_form<Filter> {
  static std::uint64_t size(const Filter& filter) {
    if constexpr (saved_in_parts<Filter>) {
      return image_size_with(in_parts(filter), core_access::of(filter).stripe_sizes());
    } else {
      const descriptor made = filter.describe();
      return made.sections == 0 ? image_size(made) : image_size(made, filter.slice_words());
    }
  }

  static void write(const Filter& filter, const byte_sink& sink) {
    if constexpr (saved_in_parts<Filter>) {
      core_access::of(filter).copy_stripes(begin_image(in_parts(filter), sink));
    } else {
      with_snapshot(filter, [&](const auto& still) {
        write_image(still.describe(), still.slice_words(), sink);
      });
    }
  }

  template <allocator_argument<Filter>... Allocator>
  static Filter read(const byte_source& source, extent part, const Allocator&... allocator) {
    image_reader reader(source, part);
    return load<Filter>(reader, allocator...);
  }

 private:
  static descriptor in_parts(const Filter& filter) {
    descriptor made = filter.describe();
    made.sections = static_cast<std::uint32_t>(core_access::of(filter).stripe_sizes().size());
    return made;
  }
};

/// Passes `use` the bytes of the filter's file, or none if they cannot be known before it is
/// written, and a function that writes it.
template <class Filter, class Use>
void with_size_and_writer(const Filter& filter, Use use) {
  const auto writer = []<class Saved>(const Saved& saved) {
    return [&saved](const byte_sink& sink) { file_form<Saved>::write(saved, sink); };
  };
  if constexpr (saved_in_parts<Filter>) {
    use(std::optional<std::uint64_t>(), writer(filter));
  } else {
    with_snapshot(filter, [&]<class Still>(const Still& still) {
      use(std::optional(file_form<Still>::size(still)), writer(still));
    });
  }
}

template <class Filter>
concept has_file_form = requires {
  sizeof(file_form<Filter>);
};

}  // namespace detail
}  // namespace bloomery

// Boost.Serialization support for filters, and for `std::shared_ptr` to filters. Any type of
// archive works, and carries the same checksummed bytes as a file: the *image* of image.hpp.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <boost/serialization/nvp.hpp>
#include <boost/serialization/tracking.hpp>
#include <boost/serialization/version.hpp>

#include "bloomery/detail/file/archive_pointers.hpp"
#include "bloomery/detail/file/archive_stream.hpp"
#include "bloomery/detail/file/file_form.hpp"
#include "bloomery/load_image.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery {

/// Implements `archive << filter` and `archive >> filter`. Loading damaged data, or a filter of
/// another type, throws `format_error` and leaves `filter` unchanged. A loaded filter keeps the
/// allocator of `filter`.
template <class Archive, stored_filter Filter>
void serialize(Archive& archive, Filter& filter, const unsigned version) {
  const detail::archive_adapter adapter = detail::adapt_archive(archive);
  if constexpr (Archive::is_saving::value) {
    detail::with_size_and_writer(filter, [&](std::optional<std::uint64_t> size, const auto& write) {
      detail::write_to_archive(adapter, size, write);
    });
  } else {
    std::optional<Filter> loaded;
    detail::read_from_archive(adapter, version, [&](image_reader& reader) {
      if constexpr (requires {
                      requires !detail::stateless<
                          detail::allocator_of<typename Filter::storage_type>>;
                      typename Filter::allocator_type;
                    }) {
        loaded.emplace(load<Filter>(reader, filter.get_allocator()));
      } else {
        loaded.emplace(load<Filter>(reader));
      }
    });
    filter = std::move(*loaded);
  }
}

/// Saves or loads a pointer to a filter. Pointers that shared a filter share it again when loaded.
///
/// Boost's own overload needs object tracking, which filters turn off below. So this one stores the
/// filter's number, or 0 for null, followed by the filter itself the first time that it occurs.
template <class Archive, class Pointee>
requires stored_filter<std::remove_const_t<Pointee>>
void serialize(Archive& archive, std::shared_ptr<Pointee>& pointer, const unsigned /*version*/) {
  using boost::serialization::make_nvp;
  using detail::archive_wide_flag;
  using filter_type = std::remove_const_t<Pointee>;
  std::uint64_t number = 0;
  if (Archive::is_saving::value && pointer) {
    detail::tracked_filters& tracked = detail::tracked_filters_of<filter_type>(archive, true);
    const std::uint64_t next_number = tracked.filters.size() + 1;
    number = archive_wide_flag |
             tracked.number_by_address.try_emplace(pointer.get(), next_number).first->second;
  }
  archive& make_nvp("number", number);
  if (number == 0) {
    if (!Archive::is_saving::value) pointer = nullptr;
    return;
  }
  const std::uint64_t index = (number & ~archive_wide_flag) - 1;
  auto& filters =
      detail::tracked_filters_of<filter_type>(archive, number >= archive_wide_flag).filters;
  if (index > filters.size()) {
    detail::fail<format_error>("the archive is damaged: it points to no filter");
  }
  if (index == filters.size()) {
    const auto filter = Archive::is_saving::value ? std::const_pointer_cast<filter_type>(pointer)
                                                  : std::make_shared<filter_type>();
    filters.push_back(filter);
    archive& make_nvp("filter", *filter);
  }
  if (!Archive::is_saving::value) pointer = std::static_pointer_cast<filter_type>(filters[index]);
}

}  // namespace bloomery

namespace boost::serialization {

template <bloomery::stored_filter Filter>
struct version<Filter> : mpl::int_<bloomery::detail::archive_version> {};

// Filters are values, so Boost must not track their addresses. By default Boost tracks a type as
// soon as the program saves that type through a pointer anywhere, and a variable that is changed
// and saved again would then load as its first state.
template <bloomery::stored_filter Filter>
struct tracking_level<Filter> : mpl::int_<track_never> {};

}  // namespace boost::serialization

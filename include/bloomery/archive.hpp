// Filters in Boost.Serialization archives of any kind.
//
// An archive carries the same checksummed image as a file: its size, then chunks of bytes. Where
// the size is not known in advance it is zero, and each chunk comes after a size of its own.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <typeindex>
#include <utility>
#include <vector>

#include <boost/serialization/binary_object.hpp>
#include <boost/serialization/nvp.hpp>
#include <boost/serialization/tracking.hpp>
#include <boost/serialization/version.hpp>

#include "bloomery/detail/file_form.hpp"

namespace bloomery {
namespace detail {

/// The class version in archives. It covers the size and the chunks; the image has its own.
inline constexpr int archive_version = 1;

/// One direction of an archive, without its type.
struct archive_port {
  std::function<void(std::uint64_t&)> size;
  std::function<void(std::span<std::byte>)> chunk;
};

template <class Archive>
archive_port port_to(Archive& archive) {
  using boost::serialization::make_nvp;
  const auto size = [&archive](std::uint64_t& value) { archive& make_nvp("size", value); };
  const auto chunk = [&archive](std::span<std::byte> bytes) {
    boost::serialization::binary_object object(bytes.data(), bytes.size());
    archive& make_nvp("chunk", object);
  };
  return {size, chunk};
}

void write_chunks(const archive_port& port, std::optional<std::uint64_t> size_bytes,
                  const std::function<void(const byte_sink&)>& write);

/// Gives `read` the image, and turns the archive's own complaints into `format_error`.
void read_chunks(const archive_port& port, unsigned version,
                 const std::function<void(image_reader&)>& read);

}  // namespace detail

/// Found by Boost for `archive << filter` and `archive >> filter`. A damaged or foreign filter
/// throws `format_error` and leaves the target as it was.
template <class Archive, stored_filter Filter>
void serialize(Archive& archive, Filter& filter, const unsigned version) {
  const detail::archive_port port = detail::port_to(archive);
  if constexpr (Archive::is_saving::value) {
    detail::with_size_and_writer(filter, [&](std::optional<std::uint64_t> size, const auto& write) {
      detail::write_chunks(port, size, write);
    });
  } else {
    std::optional<Filter> loaded;
    detail::read_chunks(port, version, [&](image_reader& reader) {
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

namespace detail {

/// The filters of one type that an archive has met behind shared pointers, numbered from 1.
struct shared_filters {
  std::vector<std::shared_ptr<void>> in_order;  ///< Kept alive, so that no address is used twice.
  std::map<const void*, std::uint64_t> numbers;
};

/// Set in a pointer's number if that counts the filters of the whole archive. Releases up to 1.2
/// counted those of each shared library with hidden symbols apart.
inline constexpr std::uint64_t archive_wide_number = std::uint64_t{1} << 63;

template <class Filter, class Archive>
shared_filters& filters_met(Archive& archive, bool archive_wide) {
  static char per_library = 0;
  if (!archive_wide) return archive.template get_helper<shared_filters>(&per_library);
  // Boost only compares a helper's key. This one is the same in every library, and no address.
  const auto key = std::bit_cast<void*>(std::uintptr_t{0xb100'3e87'b100'3e87});
  return archive.template get_helper<std::map<std::type_index, shared_filters>>(
      key)[typeid(Filter)];
}

}  // namespace detail

/// Pointers that share a filter share it again when they are loaded. Boost's own way needs a type
/// that it tracks, so this one stores a number, and then the filter if it is the first with that.
template <class Archive, class Pointee>
requires stored_filter<std::remove_const_t<Pointee>>
void serialize(Archive& archive, std::shared_ptr<Pointee>& pointer, const unsigned /*version*/) {
  using boost::serialization::make_nvp;
  using detail::archive_wide_number;
  using filter_type = std::remove_const_t<Pointee>;
  std::uint64_t stored = 0;
  if (Archive::is_saving::value && pointer) {
    detail::shared_filters& met = detail::filters_met<filter_type>(archive, true);
    stored = archive_wide_number |
             met.numbers.try_emplace(pointer.get(), met.in_order.size() + 1).first->second;
  }
  archive& make_nvp("number", stored);
  if (stored == 0) {
    if (!Archive::is_saving::value) pointer = nullptr;
    return;
  }
  const std::uint64_t index = (stored & ~archive_wide_number) - 1;
  auto& met = detail::filters_met<filter_type>(archive, stored >= archive_wide_number).in_order;
  if (index > met.size()) {
    detail::fail<format_error>("the archive is damaged: it points to no filter");
  }
  if (index == met.size()) {
    const auto first = Archive::is_saving::value ? std::const_pointer_cast<filter_type>(pointer)
                                                 : std::make_shared<filter_type>();
    met.push_back(first);
    archive& make_nvp("filter", *first);
  }
  if (!Archive::is_saving::value) pointer = std::static_pointer_cast<filter_type>(met[index]);
}

}  // namespace bloomery

namespace boost::serialization {

template <bloomery::stored_filter Filter>
struct version<Filter> : mpl::int_<bloomery::detail::archive_version> {};

// Filters are values. If they were tracked, a variable that is saved twice would load as its first
// state once the program also saves the type through a pointer.
template <bloomery::stored_filter Filter>
struct tracking_level<Filter> : mpl::int_<track_never> {};

}  // namespace boost::serialization

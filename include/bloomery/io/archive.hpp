// Filters in Boost.Serialization archives of any kind.
//
// An archive carries the same checksummed image as a file: its size, then chunks of bytes. Where
// the size is not known in advance it is zero, and each chunk comes after a size of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>

#include <boost/serialization/binary_object.hpp>
#include <boost/serialization/nvp.hpp>
#include <boost/serialization/tracking.hpp>
#include <boost/serialization/version.hpp>

#include "bloomery/io/stored_filter.hpp"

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
    detail::read_chunks(port, version,
                        [&](image_reader& reader) { loaded.emplace(load<Filter>(reader)); });
    filter = std::move(*loaded);
  }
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

// Streams a filter's image (see image.hpp) through a Boost.Serialization archive of any type.
//
// The archive gets the image's size, and then the image as binary *segments* of up to 48 KiB. If
// the size is not known in advance, a zero takes its place and each segment is preceded by its own
// size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include <boost/serialization/binary_object.hpp>
#include <boost/serialization/nvp.hpp>

#include "bloomery/image.hpp"

namespace bloomery::detail {

/// Boost's class version for filters. It covers the size and the segments; the image inside has a
/// format version of its own.
inline constexpr int archive_version = 1;

/// A type-erased archive. Like Boost's `operator&`, each function writes its argument to an output
/// archive, or fills it from an input archive.
struct archive_adapter {
  std::function<void(std::uint64_t&)> serialize_size;
  std::function<void(std::span<std::byte>)> serialize_segment;
};

/// Returns an adapter for `archive`, which must outlive it. The XML tags "size" and "chunk" are
/// part of the stored format, and must not change.
template <class Archive>
archive_adapter adapt_archive(Archive& archive) {
  using boost::serialization::make_nvp;
  const auto serialize_size = [&archive](std::uint64_t& size) { archive& make_nvp("size", size); };
  const auto serialize_segment = [&archive](std::span<std::byte> bytes) {
    boost::serialization::binary_object object(bytes.data(), bytes.size());
    archive& make_nvp("chunk", object);
  };
  return {serialize_size, serialize_segment};
}

/// Calls `write` with a sink to the archive. `size_bytes`, if known, must be what `write` produces.
void write_to_archive(const archive_adapter& archive, std::optional<std::uint64_t> size_bytes,
                      const std::function<void(const byte_sink&)>& write);

/// Calls `read` with a reader of the archive's next image. Throws `format_error` unless `version`
/// is `archive_version`. Boost's exceptions for a damaged archive become `format_error` too.
void read_from_archive(const archive_adapter& archive, unsigned version,
                       const std::function<void(image_reader&)>& read);

}  // namespace bloomery::detail

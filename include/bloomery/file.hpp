// `save` and `load` for filters of any format, and `map` for those in Bloomery's format.
//
// Damaged data, or a filter of another type, throws `format_error`. A failed read or write throws
// `std::system_error`.
//
// A concurrent filter may be saved while threads write to it, and the file then holds every key
// whose insert had returned. The filter is copied before it is written. A compact filter is copied
// one *stripe* at a time, which is one of its 64 separately locked parts, and any other filter is
// copied whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <span>
#include <vector>

#include "bloomery/bytes.hpp"
#include "bloomery/detail/file/file_form.hpp"
#include "bloomery/detail/file/map_image.hpp"
#include "bloomery/detail/file/races.hpp"
#include "bloomery/image.hpp"
#include "bloomery/load_image.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery {

/// Returns the number of bytes that `save` will write.
template <detail::has_file_form Filter>
[[nodiscard]] std::uint64_t saved_size(const Filter& filter) {
  return detail::file_form<Filter>::size(filter);
}

/// Replaces the file atomically and durably. `write_file` states the guarantees and the errors.
template <detail::has_file_form Filter>
void save(const Filter& filter, const std::filesystem::path& path,
          if_exists existing = if_exists::replace) {
  write_file(
      path, [&](const byte_sink& sink) { detail::file_form<Filter>::write(filter, sink); },
      existing);
}

/// Writes to a binary stream, and flushes it. Several filters can follow one another in a stream.
template <detail::has_file_form Filter>
void save(const Filter& filter, std::ostream& out) {
  write_stream(out, [&](const byte_sink& sink) { detail::file_form<Filter>::write(filter, sink); });
}

/// Returns the bytes that `save` writes. Unlike saving to a span, this succeeds even if other
/// threads make the filter larger meanwhile.
template <detail::has_file_form Filter>
[[nodiscard]] std::vector<std::byte> saved_bytes(const Filter& filter) {
  std::vector<std::byte> result;
  detail::with_size_and_writer(filter, [&](std::optional<std::uint64_t> size, const auto& write) {
    result.reserve(size ? *size : saved_size(filter));
    write([&](std::span<const std::byte> bytes) {
      result.insert(result.end(), bytes.begin(), bytes.end());
    });
  });
  return result;
}

/// Writes to the front of `out`, and returns the number of bytes. Throws `std::length_error` if
/// they do not fit. Use `saved_bytes` if other threads can make the filter larger meanwhile.
template <detail::has_file_form Filter>
std::size_t save(const Filter& filter, std::span<std::byte> out) {
  std::size_t written = 0;
  detail::with_size_and_writer(filter, [&](std::optional<std::uint64_t> size, const auto& write) {
    const byte_sink sink = memory_sink(out, size ? *size : saved_size(filter));
    write([&](std::span<const std::byte> bytes) {
      sink(bytes);
      written += bytes.size();
    });
  });
  return written;
}

// For a filter in Bloomery's format, every `load` takes an optional allocator as its last argument.

/// Loads the filter that takes up the whole file, including the changes in its write-ahead log if
/// the file is attached, or was attached when its process crashed. Takes no lock.
template <detail::has_file_form Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(const std::filesystem::path& path, const Allocator&... allocator) {
  return detail::read_with_retry(path, [&] {
    return detail::file_form<Filter>::read(file_source(path), detail::extent::whole, allocator...);
  });
}

/// Reads one filter, and leaves the stream just after it.
template <detail::has_file_form Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(std::istream& in, const Allocator&... allocator) {
  return detail::file_form<Filter>::read(stream_source(in), detail::extent::whole, allocator...);
}

/// Loads from `bytes`, which must be exactly what `save` wrote. They are copied, and need no
/// alignment.
template <detail::has_file_form Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(std::span<const std::byte> bytes, const Allocator&... allocator) {
  return detail::file_form<Filter>::read(memory_source(bytes), detail::extent::whole, allocator...);
}

/// Loads the filter that begins at `start`, and ignores any bytes after it.
template <detail::has_file_form Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(std::span<const std::byte> bytes, at_offset start,
                          const Allocator&... allocator) {
  return detail::file_form<Filter>::read(memory_source(detail::bytes_from(start, bytes)),
                                         detail::extent::front, allocator...);
}

/// Loads the filter that begins at `start` in a regular file, without reading the rest of the file.
template <detail::has_file_form Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(const std::filesystem::path& path, at_offset start,
                          const Allocator&... allocator) {
  return detail::read_with_retry(path, [&] {
    if (start.bytes != 0) return load<Filter>(map_file(path).bytes, start, allocator...);
    return detail::file_form<Filter>::read(file_source(path), detail::extent::front, allocator...);
  });
}

/// Returns the descriptor of the filter that `load` would return. Reads only the header, unless the
/// file has a write-ahead log, in which case it loads the filter. For a user-defined kind or
/// layout, the log is ignored.
[[nodiscard]] descriptor read_descriptor(const std::filesystem::path& path);

/// Returns a read-only filter that uses the bytes of `image` in place, and keeps `image.owner`
/// alive. Throws `std::invalid_argument` unless the bytes are aligned to 8; an alignment of 64 is
/// faster.
///
/// `options` are an `at_offset`, a `verify`, or both in that order. The view has a copy of the
/// cells if the image is at an unaligned offset, or has a write-ahead log.
template <stored_filter Filter, detail::one_of<at_offset, verify>... Options>
[[nodiscard]] typename Filter::view_type map(const mapped_bytes& image, Options... options) {
  return detail::map_image<Filter>(image, detail::map_options{options...});
}

/// Returns a read-only filter over `bytes`, as above. `bytes` must outlive the view.
template <stored_filter Filter, detail::one_of<at_offset, verify>... Options>
[[nodiscard]] typename Filter::view_type map(std::span<const std::byte> bytes, Options... options) {
  return map<Filter>(mapped_bytes{bytes, nullptr}, options...);
}

/// Returns a read-only filter over a memory mapping of the file. The view keeps showing the same
/// filter if `save` replaces the file. Nothing may overwrite or truncate the file in place while it
/// is mapped.
template <stored_filter Filter, detail::one_of<at_offset, verify>... Options>
[[nodiscard]] typename Filter::view_type map(const std::filesystem::path& path,
                                             Options... options) {
  return detail::read_with_retry(path, [&] {
    return detail::map_image<Filter>(map_file(path), detail::map_options{options...}, &path);
  });
}

}  // namespace bloomery

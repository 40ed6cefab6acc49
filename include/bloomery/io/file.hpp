// Saving and loading filters of any format, and mapping those of Bloomery's own.
//
// Damaged or foreign data throws `format_error`, and a failed read or write `std::system_error`.
// A concurrent filter may be saved while threads write to it, and the file holds every key whose
// insert had returned. It is copied first: a compact one a sixty-fourth at a time, the others
// whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <span>

#include "bloomery/io/bytes.hpp"
#include "bloomery/io/stored_filter.hpp"

namespace bloomery {

/// The bytes that `save` will write.
template <detail::has_file_form Filter>
[[nodiscard]] std::uint64_t saved_size(const Filter& filter) {
  return detail::file_form<Filter>::size(filter);
}

/// Atomic and durable; see `write_file`.
template <detail::has_file_form Filter>
void save(const Filter& filter, const std::filesystem::path& path,
          if_exists existing = if_exists::replace) {
  write_file(
      path, [&](const byte_sink& sink) { detail::file_form<Filter>::write(filter, sink); },
      existing);
}

/// The stream must be binary. Filters can follow one another in it.
template <detail::has_file_form Filter>
void save(const Filter& filter, std::ostream& out) {
  write_stream(out, [&](const byte_sink& sink) { detail::file_form<Filter>::write(filter, sink); });
}

/// Returns the bytes written. Throws `std::length_error`, and writes nothing, if they do not fit. A
/// concurrent compact filter that outgrows them meanwhile throws too, with a part written.
template <detail::has_file_form Filter>
std::size_t save(const Filter& filter, std::span<std::byte> out) {
  std::size_t written = 0;
  detail::with_size_and_writer(filter, [&](std::optional<std::uint64_t> size, const auto& write) {
    const byte_sink sink = memory_sink(out, size ? *size : saved_size(filter));
    write([&](std::span<const std::byte> bytes) { sink(bytes), written += bytes.size(); });
  });
  return written;
}

template <detail::has_file_form Filter>
[[nodiscard]] Filter load(const std::filesystem::path& path) {
  return detail::file_form<Filter>::read(file_source(path));
}

/// Reads one filter, and leaves the stream just after it.
template <detail::has_file_form Filter>
[[nodiscard]] Filter load(std::istream& in) {
  return detail::file_form<Filter>::read(stream_source(in));
}

/// `bytes` must be exactly what `save` wrote. They are copied, and need no alignment.
template <detail::has_file_form Filter>
[[nodiscard]] Filter load(std::span<const std::byte> bytes) {
  return detail::file_form<Filter>::read(memory_source(bytes));
}

/// What a file holds, from its header alone.
[[nodiscard]] inline descriptor read_descriptor(const std::filesystem::path& path) {
  return image_reader(file_source(path)).description();
}

/// Whether `map` reads all of the words to check them. The header is always checked.
enum class verify : bool { no, yes };

/// A read-only filter over bytes in place, which must be aligned to 8 (64 is faster), or
/// `std::invalid_argument` is thrown.
template <stored_filter Filter>
[[nodiscard]] typename Filter::view_type map(const mapped_bytes& image,
                                             verify check = verify::yes) {
  const image_reader reader(memory_source(image.bytes));
  std::size_t used = 0;
  auto view = Filter::view_type::restore(reader.description(), [&](std::size_t index) {
    used = index + 1;
    return storage::view(reader.find_slice(index, image.bytes, check == verify::yes), image.owner);
  });
  reader.check_count(used);
  return view;
}

/// `bytes` must outlive the view.
template <stored_filter Filter>
[[nodiscard]] typename Filter::view_type map(std::span<const std::byte> bytes,
                                             verify check = verify::yes) {
  return map<Filter>(mapped_bytes{bytes, nullptr}, check);
}

/// The view goes on showing the same filter if `save` replaces the file. Nothing may overwrite or
/// truncate the file in place while it is mapped.
template <stored_filter Filter>
[[nodiscard]] typename Filter::view_type map(const std::filesystem::path& path,
                                             verify check = verify::yes) {
  return map<Filter>(map_file(path), check);
}

}  // namespace bloomery

// Saving and loading filters of any format, and mapping those of Bloomery's own.
//
// Damaged or foreign data throws `format_error`, and a failed read or write `std::system_error`.
// A concurrent filter may be saved while threads write to it, and the file holds every key whose
// insert had returned. It is copied first: a compact one a sixty-fourth at a time, the others
// whole.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bloomery/bytes.hpp"
#include "bloomery/detail/file_form.hpp"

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

/// What `save` writes, in memory that grows if threads make the filter larger meanwhile.
template <detail::has_file_form Filter>
[[nodiscard]] std::vector<std::byte> saved_bytes(const Filter& filter) {
  std::vector<std::byte> all;
  detail::with_size_and_writer(filter, [&](std::optional<std::uint64_t> size, const auto& write) {
    all.reserve(size ? *size : saved_size(filter));
    write(
        [&](std::span<const std::byte> part) { all.insert(all.end(), part.begin(), part.end()); });
  });
  return all;
}

/// Returns the bytes written. Throws `std::length_error` if they do not fit. For a filter that
/// other threads can make larger, take `saved_bytes`.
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

/// Where a filter begins in data that also holds other things.
struct at_offset {
  std::uint64_t bytes;
};

/// Whether `map` reads all of the words to check them. The header is always checked.
enum class verify : bool { no, yes };

namespace detail {

[[nodiscard]] std::span<const std::byte> bytes_from(at_offset start,
                                                    std::span<const std::byte> bytes);

/// What follows the source in a call of `map`.
struct map_options {
  explicit map_options(verify wanted = verify::yes) : check(wanted) {}
  explicit map_options(at_offset given, verify wanted = verify::yes)
      : start(given), part(extent::front), check(wanted) {}

  at_offset start{0};
  extent part = extent::whole;
  verify check;
};

/// The cells of a file with a log are not its present ones, so its view has them in memory.
template <stored_filter Filter>
[[nodiscard]] typename Filter::view_type view_of_loaded(image_reader& reader) {
  if constexpr (loggable<Filter> && std::default_initializable<Filter>) {
    const auto whole = std::make_shared<const Filter>(load<Filter>(reader));
    return Filter::view_type::restore(whole->describe(),
                                      [&, words = whole->slice_words()](std::size_t at) {
                                        return storage::view(words[at], whole);
                                      });
  } else {
    fail<format_error>("the file has a log of changes: map it as a filter that can make them");
  }
}

template <stored_filter Filter, class View = typename Filter::view_type>
[[nodiscard]] View map_image(const mapped_bytes& all, map_options options,
                             const std::filesystem::path* file = nullptr) {
  const std::span<const std::byte> image = bytes_from(options.start, all.bytes);
  const bool aligned = std::bit_cast<std::uintptr_t>(image.data()) % alignof(word) == 0;
  const bool copies = !aligned && options.part == extent::front;
  image_reader reader(memory_source(image), options.part);
  const auto replayed = [&] {
    // The log may have grown past the mapping.
    image_reader whole = file != nullptr && options.start.bytes == 0
                             ? image_reader(file_source(*file))
                             : image_reader(memory_source(image), options.part);
    return view_of_loaded<Filter>(whole);
  };
  if (reader.logged()) return replayed();
  std::size_t used = 0;
  View view = View::restore(reader.description(), [&](std::size_t index) {
    used = index + 1;
    if (!copies)
      return storage::view(reader.find_slice(index, image, options.check == verify::yes),
                           all.owner);
    const auto copy =
        std::make_shared<const storage::owned<>>(reader.read_slice<storage::owned<>>(index));
    return storage::view(copy->words(), copy);
  });
  reader.check_count(used);
  if (reader.logged()) return replayed();
  return view;
}

}  // namespace detail

// Each `load` of a native filter takes its allocator last, if that is to be another than the
// default.

template <detail::has_file_form Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(const std::filesystem::path& path, const Allocator&... allocator) {
  return detail::read_steadily(path, [&] {
    return detail::file_form<Filter>::read(file_source(path), detail::extent::whole, allocator...);
  });
}

/// Reads one filter, and leaves the stream just after it.
template <detail::has_file_form Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(std::istream& in, const Allocator&... allocator) {
  return detail::file_form<Filter>::read(stream_source(in), detail::extent::whole, allocator...);
}

/// `bytes` must be exactly what `save` wrote. They are copied, and need no alignment.
template <detail::has_file_form Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(std::span<const std::byte> bytes, const Allocator&... allocator) {
  return detail::file_form<Filter>::read(memory_source(bytes), detail::extent::whole, allocator...);
}

/// The filter that begins at `start`, whatever follows it.
template <detail::has_file_form Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(std::span<const std::byte> bytes, at_offset start,
                          const Allocator&... allocator) {
  return detail::file_form<Filter>::read(memory_source(detail::bytes_from(start, bytes)),
                                         detail::extent::front, allocator...);
}

/// As above, from a regular file, of which only the filter is read.
template <detail::has_file_form Filter, detail::allocator_argument<Filter>... Allocator>
[[nodiscard]] Filter load(const std::filesystem::path& path, at_offset start,
                          const Allocator&... allocator) {
  return detail::read_steadily(path, [&] {
    if (start.bytes != 0) return load<Filter>(map_file(path).bytes, start, allocator...);
    return detail::file_form<Filter>::read(file_source(path), detail::extent::front, allocator...);
  });
}

/// What `load` would give a description of. That takes only the header, unless the file has a log:
/// the filter is then loaded. For a kind or layout of the user's own, it is from before the log.
[[nodiscard]] descriptor read_descriptor(const std::filesystem::path& path);

/// A read-only filter over bytes in place, which must be aligned to 8 (64 is faster), or
/// `std::invalid_argument` is thrown. The options are an `at_offset`, a `verify`, or both in that
/// order. At an offset that is not aligned, the view has a copy of its cells.
template <stored_filter Filter, detail::one_of<at_offset, verify>... Options>
[[nodiscard]] typename Filter::view_type map(const mapped_bytes& image, Options... options) {
  return detail::map_image<Filter>(image, detail::map_options{options...});
}

/// `bytes` must outlive the view.
template <stored_filter Filter, detail::one_of<at_offset, verify>... Options>
[[nodiscard]] typename Filter::view_type map(std::span<const std::byte> bytes, Options... options) {
  return map<Filter>(mapped_bytes{bytes, nullptr}, options...);
}

/// The view goes on showing the same filter if `save` replaces the file. Nothing may overwrite or
/// truncate the file in place while it is mapped.
template <stored_filter Filter, detail::one_of<at_offset, verify>... Options>
[[nodiscard]] typename Filter::view_type map(const std::filesystem::path& path,
                                             Options... options) {
  return detail::read_steadily(path, [&] {
    return detail::map_image<Filter>(map_file(path), detail::map_options{options...}, &path);
  });
}

}  // namespace bloomery

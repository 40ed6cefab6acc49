// The implementation of `map`: builds a read-only view of a filter over an image (see image.hpp) in
// memory.
#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "bloomery/bytes.hpp"
#include "bloomery/image.hpp"
#include "bloomery/load_image.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery::detail {

/// The optional arguments of `map`. The constructors are the combinations that it accepts.
struct map_options {
  explicit map_options(verify check = verify::yes) : verify_cells(check) {}
  explicit map_options(at_offset offset, verify check = verify::yes)
      : start(offset), source_extent(extent::front), verify_cells(check) {}

  at_offset start{0};
  extent source_extent = extent::whole;
  verify verify_cells;
};

/// Loads the filter onto the heap, replays its write-ahead log, and returns a view that owns the
/// result. An image with a log cannot be used in place, because its cells lack the logged changes.
template <stored_filter Filter>
[[nodiscard]] typename Filter::view_type load_as_view(image_reader& reader) {
  if constexpr (loggable<Filter> && std::default_initializable<Filter>) {
    const auto loaded = std::make_shared<const Filter>(load<Filter>(reader));
    return Filter::view_type::restore(loaded->describe(),
                                      [&, sections = loaded->slice_words()](std::size_t index) {
                                        return storage::view(sections[index], loaded);
                                      });
  } else {
    fail<format_error>("the file has a log of changes: map it as a filter that can make them");
  }
}

/// Returns a view whose cells point into `mapping`. The view gets a copy of the cells instead if
/// the image has a log, or lies at an unaligned `at_offset`. `path` names the mapped file, if any.
template <stored_filter Filter, class View = typename Filter::view_type>
[[nodiscard]] View map_image(const mapped_bytes& mapping, map_options options,
                             const std::filesystem::path* path = nullptr) {
  const std::span<const std::byte> image = bytes_from(options.start, mapping.bytes);
  const bool aligned = std::bit_cast<std::uintptr_t>(image.data()) % alignof(word) == 0;
  const bool must_copy = !aligned && options.source_extent == extent::front;
  image_reader reader(memory_source(image), options.source_extent);
  const auto load_with_log = [&] {
    // The file is read again where possible, since its log may have grown past the mapping.
    image_reader new_reader = path != nullptr && options.start.bytes == 0
                                  ? image_reader(file_source(*path))
                                  : image_reader(memory_source(image), options.source_extent);
    return load_as_view<Filter>(new_reader);
  };
  if (reader.logged()) return load_with_log();
  std::size_t sections_used = 0;
  View view = View::restore(reader.description(), [&](std::size_t index) {
    sections_used = index + 1;
    if (!must_copy) {
      return storage::view(reader.find_slice(index, image, options.verify_cells == verify::yes),
                           mapping.owner);
    }
    const auto copy =
        std::make_shared<const storage::owned<>>(reader.read_slice<storage::owned<>>(index));
    return storage::view(copy->words(), copy);
  });
  reader.check_count(sections_used);
  // A backup can have a log that its header does not mention. The reader detects such a log only
  // once it knows the image's length.
  if (reader.logged()) return load_with_log();
  return view;
}

}  // namespace bloomery::detail

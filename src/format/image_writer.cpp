// Writing images, in the oldest format that serves.
#include <stdexcept>
#include <utility>

#include "bloomery/error.hpp"
#include "bloomery/image.hpp"
#include "frame.hpp"

namespace bloomery {
namespace {

using detail::append_field;
using detail::fail;
using detail::xxh3;
using word_runs = std::span<const std::span<const word>>;

void check_count(const descriptor& description, word_runs words) {
  if (const std::size_t count = description.slices.size() + description.sections;
      words.size() != count) {
    fail<std::invalid_argument>("the descriptor counts ", count,
                                " slices and sections, but there are words for ", words.size());
  }
}

/// `checked` are the slices of format 1. Returns the checksum of the index.
std::uint64_t write_header(const descriptor& description, word_runs checked,
                           const byte_sink& sink) {
  const std::uint32_t version = detail::format_of(description);
  const std::size_t sections = description.slices.size() + description.sections;
  std::vector<std::byte> index = encode(description);
  const std::size_t descriptor_bytes = index.size();
  if (!std::in_range<std::uint32_t>(descriptor_bytes)) {
    fail<std::length_error>("a descriptor of ", descriptor_bytes, " bytes is past 4 GiB");
  }
  for (const std::span<const word> words : checked) append_field(index, xxh3(std::as_bytes(words)));
  index.resize(frame::header_size(version, descriptor_bytes, sections) - frame::preamble_bytes);

  const std::uint64_t checksum = xxh3(index);
  sink(frame::preamble{version, static_cast<std::uint32_t>(descriptor_bytes),
                       static_cast<std::uint32_t>(sections), frame::state::sealed, checksum}
           .bytes());
  sink(index);
  return checksum;
}

void write_padded(std::span<const word> words, const byte_sink& sink) {
  constexpr std::array<std::byte, cache_line_bytes> zeros{};
  sink(std::as_bytes(words));
  sink(std::span(zeros).first(frame::padded(words.size_bytes()) - words.size_bytes()));
}

}  // namespace

std::uint64_t image_size(const descriptor& description, word_runs words) {
  if (description.sections != 0) check_count(description, words);
  std::vector<std::uint64_t> sizes;
  for (const std::span<const word> each : words.last(description.sections))
    sizes.push_back(each.size());
  return detail::image_size_with(description, sizes);
}

std::uint64_t detail::image_size_with(const descriptor& description,
                                      std::span<const std::uint64_t> section_words) {
  const std::uint32_t version = format_of(description);
  std::uint64_t total =
      frame::header_size(version, encode(description).size(), description.slices.size());
  const auto add = [&](std::uint64_t words) {
    total += (version == 1 ? 0 : frame::prefix_bytes) + frame::padded(words * sizeof(word));
  };
  for (const slice_descriptor& each : description.slices)
    add(word_count(each.shape, description.cell_bits));
  for (const std::uint64_t words : section_words) add(words);
  return total;
}

detail::section_sink detail::begin_image(const descriptor& description, const byte_sink& sink) {
  return [&sink, salt = write_header(description, {}, sink)](std::span<const word> words) mutable {
    if (words.size_bytes() > max_slice_bytes) {
      fail<std::length_error>("a section of ", words.size_bytes(), " bytes is past 256 GiB");
    }
    const frame::prefix fields =
        frame::make_prefix(words.size(), xxh3(std::as_bytes(words)), salt++);
    sink(std::as_bytes(std::span(fields)));
    write_padded(words, sink);
  };
}

void write_image(const descriptor& description, word_runs slices, const byte_sink& sink) {
  check_count(description, slices);
  if (detail::format_of(description) == 1) {
    write_header(description, slices, sink);
    for (const std::span<const word> words : slices) write_padded(words, sink);
  } else {
    const detail::section_sink add = detail::begin_image(description, sink);
    for (const std::span<const word> words : slices) add(words);
  }
}

}  // namespace bloomery

// Writes an image, in the oldest format version that can express its descriptor, and predicts its
// size. frame.hpp has the layout.
#include <array>
#include <stdexcept>
#include <utility>

#include "bloomery/error.hpp"
#include "bloomery/image.hpp"
#include "frame.hpp"

namespace bloomery {
namespace {

using detail::fail;
using detail::xxh3;

/// The words of each section.
using section_list = std::span<const std::span<const word>>;

void check_section_count(const descriptor& description, section_list sections) {
  const std::size_t expected = description.slices.size() + description.sections;
  if (sections.size() != expected) {
    fail<std::invalid_argument>("the descriptor counts ", expected,
                                " slices and sections, but there are words for ", sections.size());
  }
}

/// Writes the preamble and the header body, and returns the body's checksum. Format 1 stores the
/// checksums of `slices` in the header. For format 2, `slices` is empty.
std::uint64_t write_header(const descriptor& description, section_list slices,
                           const byte_sink& sink) {
  const std::uint32_t version = detail::min_format_version(description);
  const std::size_t section_count = description.slices.size() + description.sections;
  std::vector<std::byte> body = encode(description);
  const std::size_t descriptor_bytes = body.size();
  if (!std::in_range<std::uint32_t>(descriptor_bytes)) {
    fail<std::length_error>("a descriptor of ", descriptor_bytes, " bytes is past 4 GiB");
  }
  for (const std::span<const word> words : slices) {
    detail::append_field(body, xxh3(std::as_bytes(words)));
  }
  body.resize(frame::header_size(version, descriptor_bytes, section_count) - frame::preamble_bytes);

  const std::uint64_t body_checksum = xxh3(body);
  const frame::preamble preamble{version, static_cast<std::uint32_t>(descriptor_bytes),
                                 static_cast<std::uint32_t>(section_count), frame::state::sealed,
                                 body_checksum};
  sink(preamble.bytes());
  sink(body);
  return body_checksum;
}

void write_padded(std::span<const word> words, const byte_sink& sink) {
  constexpr std::array<std::byte, cache_line_bytes> zeros{};
  sink(std::as_bytes(words));
  sink(std::span(zeros).first(frame::padded(words.size_bytes()) - words.size_bytes()));
}

}  // namespace

std::uint64_t image_size(const descriptor& description, section_list sections) {
  if (description.sections != 0) check_section_count(description, sections);
  std::vector<std::uint64_t> word_counts;
  for (const std::span<const word> words : sections.last(description.sections)) {
    word_counts.push_back(words.size());
  }
  return detail::image_size_from_word_counts(description, word_counts);
}

std::uint64_t detail::image_size_from_word_counts(const descriptor& description,
                                                  std::span<const std::uint64_t> word_counts) {
  const std::uint32_t version = min_format_version(description);
  std::uint64_t total =
      frame::header_size(version, encode(description).size(), description.slices.size());
  const auto add_section = [&](std::uint64_t words) {
    total += (version == 1 ? 0 : frame::prefix_bytes) + frame::padded(words * sizeof(word));
  };
  for (const slice_descriptor& slice_info : description.slices) {
    add_section(word_count(slice_info.shape, description.cell_bits));
  }
  for (const std::uint64_t words : word_counts) add_section(words);
  return total;
}

detail::section_sink detail::begin_image(const descriptor& description, const byte_sink& sink) {
  const std::uint64_t body_checksum = write_header(description, {}, sink);
  return [&sink, checksum_seed = body_checksum](std::span<const word> words) mutable {
    if (words.size_bytes() > max_slice_bytes) {
      fail<std::length_error>("a section of ", words.size_bytes(), " bytes is past 256 GiB");
    }
    const frame::section_prefix prefix =
        frame::make_prefix(words.size(), xxh3(std::as_bytes(words)), checksum_seed++);
    sink(std::as_bytes(std::span(&prefix, 1)));
    write_padded(words, sink);
  };
}

void write_image(const descriptor& description, section_list sections, const byte_sink& sink) {
  check_section_count(description, sections);
  if (detail::min_format_version(description) == 1) {
    write_header(description, sections, sink);
    for (const std::span<const word> words : sections) write_padded(words, sink);
  } else {
    const detail::section_sink write_section = detail::begin_image(description, sink);
    for (const std::span<const word> words : sections) write_section(words);
  }
}

}  // namespace bloomery

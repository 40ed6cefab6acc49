#include "bloomery/io/image.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <utility>

#include "bloomery/core/bytes.hpp"
#include "bloomery/core/error.hpp"

namespace bloomery {
namespace {

using detail::append_field;
using detail::fail;
using detail::xxh3;

// As in PNG: the high bit and the line ending show up a transfer in text mode.
constexpr auto magic = std::bit_cast<std::uint64_t>(
    std::array<unsigned char, 8>{0x89, 'B', 'L', 'O', 'O', 'M', '\r', '\n'});
constexpr std::size_t checked_preamble_bytes = 32;
constexpr std::size_t preamble_bytes = checked_preamble_bytes + sizeof(std::uint64_t);

std::uint64_t padded(std::uint64_t size) { return detail::round_up(size, cache_line_bytes); }

std::uint64_t header_size(std::uint64_t descriptor_bytes, std::uint64_t slices) {
  return padded(preamble_bytes + descriptor_bytes + slices * sizeof(std::uint64_t));
}

std::vector<std::uint64_t> slice_offsets(const descriptor& description,
                                         std::uint64_t header_bytes) {
  std::vector<std::uint64_t> offsets{header_bytes};
  for (const slice_descriptor& slice : description.slices) {
    offsets.push_back(offsets.back() + padded(size_bytes(slice.shape, description.cell_bits)));
  }
  return offsets;
}

void check_padding(std::span<const std::byte> padding) {
  if (std::any_of(padding.begin(), padding.end(), [](std::byte b) { return b != std::byte{}; })) {
    fail<format_error>("the filter is damaged: padding is not zero");
  }
}

struct preamble {
  std::uint32_t descriptor_bytes;
  std::uint32_t slices;
  std::uint64_t index_checksum;
};

/// `bytes` is as much of a preamble as there was to read.
preamble parse_preamble(std::span<const std::byte> bytes) {
  if (bytes.empty()) fail<format_error>("this is not a Bloomery filter: it is empty");
  detail::field_reader fields(bytes);
  if (bytes.size() < sizeof magic || fields.take<std::uint64_t>() != magic) {
    fail<format_error>("this is not a Bloomery filter: it does not begin with the magic bytes");
  }
  if (bytes.size() < preamble_bytes) fail<format_error>("the filter is cut short in its header");
  // Before the checksum, which a newer version is free to compute differently.
  const auto version = fields.take<std::uint32_t>();
  if (version > format_version) {
    fail<format_error>("the filter has format version ", version, ", newer than the version ",
                       format_version, " that this library reads");
  }
  preamble result{};
  result.descriptor_bytes = fields.take<std::uint32_t>();
  result.slices = fields.take<std::uint32_t>();
  const auto reserved = fields.take<std::uint32_t>();
  result.index_checksum = fields.take<std::uint64_t>();
  if (fields.take<std::uint64_t>() != xxh3(bytes.first(checked_preamble_bytes))) {
    fail<format_error>("the filter is damaged: its header has a wrong checksum");
  }
  if (version == 0 || reserved != 0) fail<format_error>("the header is not of format version 1");
  return result;
}

}  // namespace

std::uint64_t image_size(const descriptor& description) {
  const std::uint64_t header = header_size(encode(description).size(), description.slices.size());
  return slice_offsets(description, header).back();
}

void write_image(const descriptor& description, std::span<const std::span<const word>> slices,
                 const byte_sink& sink) {
  std::vector<std::byte> index = encode(description);
  const std::size_t descriptor_bytes = index.size();
  if (!std::in_range<std::uint32_t>(descriptor_bytes)) {
    fail<std::length_error>("a descriptor of ", descriptor_bytes, " bytes is past 4 GiB");
  }
  for (const std::span<const word> words : slices) append_field(index, xxh3(std::as_bytes(words)));
  index.resize(header_size(descriptor_bytes, slices.size()) - preamble_bytes);

  std::vector<std::byte> head;
  append_field(head, magic);
  append_field(head, format_version);
  append_field(head, static_cast<std::uint32_t>(descriptor_bytes));
  append_field(head, static_cast<std::uint32_t>(slices.size()));
  append_field(head, std::uint32_t{0});
  append_field(head, xxh3(index));
  append_field(head, xxh3(head));
  sink(head);
  sink(index);
  for (const std::span<const word> words : slices) {
    constexpr std::array<std::byte, cache_line_bytes> zeros{};
    sink(std::as_bytes(words));
    sink(std::span(zeros).first(padded(words.size_bytes()) - words.size_bytes()));
  }
}

image_reader::image_reader(byte_source source) : source_(std::move(source)) {
  std::array<std::byte, preamble_bytes> head{};
  position_ = source_.read(head);
  const preamble sizes = parse_preamble(std::span(head).first(position_));

  const std::vector<std::byte> index =
      read_index(header_size(sizes.descriptor_bytes, sizes.slices) - preamble_bytes);
  if (xxh3(index) != sizes.index_checksum) {
    fail<format_error>("the filter is damaged: its descriptor has a wrong checksum");
  }
  detail::field_reader fields(index);
  description_ = decode_descriptor(fields.take_bytes(sizes.descriptor_bytes));
  if (description_.slices.size() != sizes.slices) {
    fail<format_error>("the header counts ", sizes.slices, " slices, its descriptor ",
                       description_.slices.size());
  }
  checksums_.resize(sizes.slices);
  for (std::uint64_t& checksum : checksums_) checksum = fields.take<std::uint64_t>();
  check_padding(fields.rest());

  offsets_ = slice_offsets(description_, position_);
  if (source_.size_bytes && *source_.size_bytes != offsets_.back()) {
    fail<format_error>(
        "the filter is ", *source_.size_bytes < offsets_.back() ? "cut short" : "too long",
        ": it has ", *source_.size_bytes, " bytes and should have ", offsets_.back());
  }
}

std::span<const word> image_reader::find_slice(std::size_t index, std::span<const std::byte> image,
                                               bool verify) const {
  if (std::bit_cast<std::uintptr_t>(image.data()) % alignof(word) != 0) {
    fail<std::invalid_argument>("bytes to map must be aligned to ", alignof(word));
  }
  const std::span<const std::byte> bytes =
      image.subspan(offsets_[index], offsets_[index + 1] - offsets_[index]);
  const std::span words(reinterpret_cast<const word*>(bytes.data()),
                        word_count(description_.slices[index].shape, description_.cell_bits));
  check_last_word(index, words.back());
  check_padding(bytes.subspan(words.size_bytes()));
  if (verify) check_words(index, words);
  return words;
}

void image_reader::read_exactly(std::span<std::byte> into) {
  const std::size_t count = source_.read(into);
  position_ += count;
  if (count != into.size())
    fail<format_error>("the filter is cut short after ", position_, " bytes");
}

// It grows as the bytes arrive, in case the size is false.
std::vector<std::byte> image_reader::read_index(std::uint64_t size_bytes) {
  constexpr std::uint64_t step = 4096;
  std::vector<std::byte> index;
  while (index.size() < size_bytes) {
    const std::size_t done = index.size();
    index.resize(std::min(size_bytes, done + step));
    read_exactly(std::span(index).subspan(done));
  }
  return index;
}

void image_reader::read_words(std::size_t index, std::span<word> piece) {
  read_exactly(std::as_writable_bytes(piece));
  const std::uint64_t slice_bytes =
      size_bytes(description_.slices[index].shape, description_.cell_bits);
  if (position_ == offsets_[index] + slice_bytes) check_last_word(index, piece.back());
}

void image_reader::finish_slice(std::size_t index, std::span<const word> words) {
  std::array<std::byte, cache_line_bytes> padding{};
  read_exactly(std::span(padding).first(offsets_[index + 1] - position_));
  check_padding(padding);
  check_words(index, words);
}

void image_reader::check_last_word(std::size_t index, word last) const {
  const std::uint64_t used =
      description_.slices[index].shape.cells * description_.cell_bits % word_bits;
  if (used != 0 && (last >> used) != 0) {
    fail<format_error>("the filter is damaged: slice ", index, " has bits past its last cell");
  }
}

void image_reader::check_words(std::size_t index, std::span<const word> words) const {
  if (xxh3(std::as_bytes(words)) != checksums_[index]) {
    fail<format_error>("the filter is damaged: slice ", index, " has a wrong checksum");
  }
}

}  // namespace bloomery

// Parses and verifies the header and the sections of an image, in format 1 or 2. frame.hpp has the
// layout, and log_reader.cpp reads the write-ahead log that may follow.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "bloomery/error.hpp"
#include "bloomery/image.hpp"
#include "frame.hpp"
#include "log_frame.hpp"

namespace bloomery {
namespace {

using detail::fail;
using detail::xxh3;

void check_padding(std::span<const std::byte> padding) {
  if (std::ranges::all_of(padding, [](std::byte value) { return value == std::byte{}; })) return;
  fail<format_error>("the filter is damaged: padding is not zero");
}

}  // namespace

std::span<const std::byte> detail::bytes_from(at_offset start, std::span<const std::byte> bytes) {
  if (start.bytes <= bytes.size()) return bytes.subspan(start.bytes);
  fail<format_error>("there is no filter at offset ", start.bytes, " of ", bytes.size(), " bytes");
}

std::uint64_t image_reader::section::word_count() const noexcept {
  return detail::divide_up(bit_count, word_bits);
}

std::uint64_t image_reader::section::padded_end() const noexcept {
  return offset + frame::padded(word_count() * sizeof(word));
}

image_reader::image_reader(byte_source source, detail::extent source_extent)
    : source_(std::move(source)), extent_(source_extent) {
  std::array<std::byte, frame::preamble_bytes> buffer{};
  bytes_read_ = source_.read(buffer);
  const frame::preamble preamble = frame::parse_preamble(std::span(buffer).first(bytes_read_));
  header_bytes_ = preamble.header_size();
  has_cell_checksums_ = preamble.file_state != frame::state::mapped;
  log_has_salt_ = preamble.file_state != frame::state::logged_without_salt;
  log_in_header_ = preamble.file_state == frame::state::logged || !log_has_salt_;
  header_body_checksum_ = preamble.body_checksum;

  const std::vector<std::byte> body = read_header_body(header_bytes_ - frame::preamble_bytes);
  if (preamble.checksum_of(body) != header_body_checksum_) {
    fail<format_error>("the filter is damaged: its descriptor has a wrong checksum");
  }
  detail::field_reader fields(body);
  description_ = decode_descriptor(fields.take_bytes(preamble.descriptor_bytes));
  section_count_ = description_.slices.size() + description_.sections;
  if (detail::min_format_version(description_) != preamble.version) {
    fail<format_error>("the descriptor is not one of format version ", preamble.version);
  }
  if (section_count_ != preamble.sections) {
    fail<format_error>("the header counts ", preamble.sections, " slices, its descriptor ",
                       section_count_);
  }
  if (preamble.version == 1) {
    for (const slice_descriptor& slice_info : description_.slices) {
      known_sections_.push_back({.offset = end_of_known_sections(),
                                 .bit_count = slice_info.shape.cells * description_.cell_bits,
                                 .checksum = fields.take<std::uint64_t>()});
    }
  }
  check_padding(fields.rest());
  check_source_size();
}

void image_reader::skip_rest() {
  std::vector<word> buffer(std::size_t{1} << 13);
  while (sections_read_ < section_count_) {
    const std::size_t index = sections_read_;
    std::uint64_t words_left = detail::divide_up(begin_section(index), word_bits);
    const auto read_next_piece = [&] {
      const std::span<word> piece(buffer.data(),
                                  std::min<std::uint64_t>(words_left, buffer.size()));
      if (words_left != 0) read_words(index, piece);
      words_left -= piece.size();
      return std::as_bytes(piece);
    };
    finish_section(index, detail::xxh3_of_pieces(read_next_piece));
  }
}

void image_reader::check_count(std::size_t sections_used) const {
  if (sections_used == section_count_) return;
  fail<format_error>("the filter has ", section_count_, " sections, but its kind reads ",
                     sections_used);
}

std::span<const word> image_reader::find_slice(std::size_t index, std::span<const std::byte> image,
                                               bool verify_checksum) const {
  if (std::bit_cast<std::uintptr_t>(image.data()) % alignof(word) != 0) {
    fail<std::invalid_argument>("bytes to map must be aligned to ", alignof(word));
  }
  check_section_exists(index);
  // Parsing a prefix also checks that the next prefix is within the source, and so within `image`.
  while (known_sections_.size() < section_count_) {
    parse_section_prefix(image.subspan(end_of_known_sections(), frame::prefix_bytes));
  }
  const section& location = known_sections_[index];
  const std::span<const std::byte> bytes =
      image.first(location.padded_end()).subspan(location.offset);
  const std::span words(reinterpret_cast<const word*>(bytes.data()), location.word_count());
  if (!words.empty()) check_unused_bits(index, words.back());
  check_padding(bytes.subspan(words.size_bytes()));
  if (verify_checksum && has_cell_checksums_) check_checksum(index, xxh3(std::as_bytes(words)));
  return words;
}

std::uint64_t image_reader::end_of_known_sections() const noexcept {
  return known_sections_.empty() ? header_bytes_ : known_sections_.back().padded_end();
}

void image_reader::check_section_exists(std::size_t index) const {
  if (index < section_count_) return;
  fail<format_error>("the filter has ", section_count_, " sections, but its kind reads more");
}

/// Compares the source's size, if it has one, with the sections that are known so far. This runs
/// before a section is allocated, so that a forged length cannot exhaust memory. If the excess has
/// the size of a log, this sets `log_implied_by_size_` and does not throw.
void image_reader::check_source_size() const {
  const std::size_t unknown_sections = section_count_ - known_sections_.size();
  const std::uint64_t min_size = end_of_known_sections() + unknown_sections * frame::prefix_bytes;
  const std::uint64_t size = source_.size_bytes.value_or(min_size);
  const bool may_be_longer =
      unknown_sections != 0 || log_in_header_ || extent_ == detail::extent::front;
  if (size == min_size || (size > min_size && may_be_longer)) return;
  log_implied_by_size_ =
      size > min_size && (size - min_size) % frame::log_growth_unit == frame::log_header_bytes;
  if (log_implied_by_size_) return;  // `replay` checks that the extra bytes really are a log.
  fail<format_error>("the filter is ", size < min_size ? "cut short" : "too long", ": it has ",
                     size, " bytes and should have ", min_size,
                     unknown_sections != 0 ? " or more" : "");
}

/// Verifies the prefix of the first unknown section, and adds the section to `known_sections_`.
void image_reader::parse_section_prefix(std::span<const std::byte> bytes) const {
  const std::size_t index = known_sections_.size();
  frame::section_prefix prefix{};
  std::memcpy(&prefix, bytes.data(), frame::prefix_bytes);
  if (prefix !=
      frame::make_prefix(prefix.word_count, prefix.words_checksum, header_body_checksum_ + index)) {
    fail<format_error>("the filter is damaged: the prefix of section ", index,
                       " has a wrong checksum");
  }
  section next{.offset = end_of_known_sections() + frame::prefix_bytes,
               .bit_count = prefix.word_count * word_bits,
               .checksum = prefix.words_checksum};
  if (index < description_.slices.size()) {  // A slice can end within its last word.
    next.bit_count = description_.slices[index].shape.cells * description_.cell_bits;
  }
  if (prefix.word_count != next.word_count() ||
      prefix.word_count > max_slice_bytes / sizeof(word)) {
    fail<format_error>("section ", index, " cannot have ", prefix.word_count, " words");
  }
  known_sections_.push_back(next);
  check_source_size();
}

void image_reader::read_exactly(std::span<std::byte> out) {
  const std::size_t count = source_.read(out);
  bytes_read_ += count;
  if (count != out.size()) {
    fail<format_error>("the filter is cut short after ", bytes_read_, " bytes");
  }
}

/// Grows the result only as bytes arrive, so that a forged `size_bytes` cannot exhaust memory.
std::vector<std::byte> image_reader::read_header_body(std::uint64_t size_bytes) {
  constexpr std::uint64_t step = 4096;
  std::vector<std::byte> body;
  while (body.size() < size_bytes) {
    const std::size_t old_size = body.size();
    body.resize(std::min(size_bytes, old_size + step));
    read_exactly(std::span(body).subspan(old_size));
  }
  return body;
}

/// Reads past the section's prefix, if it has one, and returns the section's size in bits.
std::uint64_t image_reader::begin_section(std::size_t index) {
  check_section_exists(index);
  if (index != sections_read_) {
    fail<std::invalid_argument>("sections are read in order: ", sections_read_, " is next, not ",
                                index);
  }
  if (detail::min_format_version(description_) != 1) {
    std::array<std::byte, frame::prefix_bytes> bytes{};
    read_exactly(bytes);
    // `find_slice` may have parsed the prefix already.
    if (index == known_sections_.size()) parse_section_prefix(bytes);
  }
  return known_sections_[index].bit_count;
}

/// Reads the next words of the section that has been begun.
void image_reader::read_words(std::size_t index, std::span<word> out) {
  read_exactly(std::as_writable_bytes(out));
  const section& current = known_sections_[index];
  if (bytes_read_ == current.offset + current.word_count() * sizeof(word)) {
    check_unused_bits(index, out.back());
  }
}

/// Reads the section's padding, and verifies `checksum`, which the caller computed from the words.
void image_reader::finish_section(std::size_t index, std::uint64_t checksum) {
  std::array<std::byte, cache_line_bytes> padding{};
  read_exactly(std::span(padding).first(known_sections_[index].padded_end() - bytes_read_));
  check_padding(padding);
  check_checksum(index, checksum);
  ++sections_read_;
}

void image_reader::check_unused_bits(std::size_t index, word last_word) const {
  const std::uint64_t used_bits = known_sections_[index].bit_count % word_bits;
  if (used_bits != 0 && (last_word >> used_bits) != 0) {
    fail<format_error>("the filter is damaged: slice ", index, " has bits past its last cell");
  }
}

void image_reader::check_checksum(std::size_t index, std::uint64_t checksum) const {
  if (has_cell_checksums_ && checksum != known_sections_[index].checksum) {
    fail<format_error>("the filter is damaged: slice ", index, " has a wrong checksum");
  }
}

}  // namespace bloomery

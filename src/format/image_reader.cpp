// Reading images of either format.
#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "bloomery/error.hpp"
#include "bloomery/file.hpp"
#include "frame.hpp"

namespace bloomery {
namespace {

using namespace frame;
using detail::fail;
using detail::xxh3;

void check_padding(std::span<const std::byte> padding) {
  if (std::ranges::all_of(padding, [](std::byte each) { return each == std::byte{}; })) return;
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

std::uint64_t image_reader::section::end() const noexcept {
  return first_byte + padded(word_count() * sizeof(word));
}

image_reader::image_reader(byte_source source, detail::extent part)
    : source_(std::move(source)), part_(part) {
  std::array<std::byte, preamble_bytes> first{};
  position_ = source_.read(first);
  const preamble sizes = parse_preamble(std::span(first).first(position_));
  header_bytes_ = sizes.header_bytes();
  sealed_ = sizes.kept != state::mapped;
  salted_ = sizes.kept != state::logged_without_salt;
  announced_log_ = sizes.kept == state::logged || !salted_;
  index_checksum_ = sizes.index_checksum;

  const std::vector<std::byte> index = read_index(header_bytes_ - preamble_bytes);
  if (sizes.checksum_of(index) != index_checksum_) {
    fail<format_error>("the filter is damaged: its descriptor has a wrong checksum");
  }
  detail::field_reader fields(index);
  description_ = decode_descriptor(fields.take_bytes(sizes.descriptor_bytes));
  section_count_ = description_.slices.size() + description_.sections;
  if (detail::format_of(description_) != sizes.version) {
    fail<format_error>("the descriptor is not one of format version ", sizes.version);
  }
  if (section_count_ != sizes.sections) {
    fail<format_error>("the header counts ", sizes.sections, " slices, its descriptor ",
                       section_count_);
  }
  if (sizes.version == 1) {
    for (const slice_descriptor& each : description_.slices) {
      sections_.push_back({end_of_known(), each.shape.cells * description_.cell_bits,
                           fields.take<std::uint64_t>()});
    }
  }
  check_padding(fields.rest());
  check_size();
}

void image_reader::skip_rest() {
  std::vector<word> room(std::size_t{1} << 13);
  while (sections_read_ < section_count_) {
    const std::size_t index = sections_read_;
    std::uint64_t left = detail::divide_up(begin_section(index), word_bits);
    finish_section(index, detail::xxh3_of_pieces([&] {
                     const std::span<word> piece(room.data(),
                                                 std::min<std::uint64_t>(left, room.size()));
                     if (left != 0) read_words(index, piece);
                     left -= piece.size();
                     return std::as_bytes(piece);
                   }));
  }
}

void image_reader::check_count(std::size_t used) const {
  if (used == section_count_) return;
  fail<format_error>("the filter has ", section_count_, " sections, but its kind reads ", used);
}

std::span<const word> image_reader::find_slice(std::size_t index, std::span<const std::byte> image,
                                               bool verify) const {
  if (std::bit_cast<std::uintptr_t>(image.data()) % alignof(word) != 0) {
    fail<std::invalid_argument>("bytes to map must be aligned to ", alignof(word));
  }
  check_exists(index);
  while (sections_.size() < section_count_)
    add_section(image.subspan(end_of_known(), prefix_bytes));
  const section& found = sections_[index];
  const std::span<const std::byte> bytes = image.first(found.end()).subspan(found.first_byte);
  const std::span words(reinterpret_cast<const word*>(bytes.data()), found.word_count());
  if (!words.empty()) check_last_word(index, words.back());
  check_padding(bytes.subspan(words.size_bytes()));
  if (verify && sealed_) check_words(index, xxh3(std::as_bytes(words)));
  return words;
}

std::uint64_t image_reader::end_of_known() const noexcept {
  return sections_.empty() ? header_bytes_ : sections_.back().end();
}

void image_reader::check_exists(std::size_t index) const {
  if (index < section_count_) return;
  fail<format_error>("the filter has ", section_count_, " sections, but its kind reads more");
}

/// Against the source's size, as far as the sections are known. Each of the others has a prefix.
void image_reader::check_size() const {
  const std::size_t unknown = section_count_ - sections_.size();
  const std::uint64_t least = end_of_known() + unknown * prefix_bytes;
  const std::uint64_t size = source_.size_bytes.value_or(least);
  const bool may_go_on = unknown != 0 || announced_log_ || part_ == detail::extent::front;
  if (size == least || (size > least && may_go_on)) return;
  unannounced_log_ = size > least && (size - least) % log_room_unit == log_header_bytes;
  if (unannounced_log_) return;  // `replay` checks its marks.
  fail<format_error>("the filter is ", size < least ? "cut short" : "too long", ": it has ", size,
                     " bytes and should have ", least, unknown != 0 ? " or more" : "");
}

void image_reader::add_section(std::span<const std::byte> bytes) const {
  const std::size_t index = sections_.size();
  prefix fields{};
  std::memcpy(fields.data(), bytes.data(), prefix_bytes);
  if (fields != make_prefix(fields[0], fields[1], index_checksum_ + index)) {
    fail<format_error>("the filter is damaged: the prefix of section ", index,
                       " has a wrong checksum");
  }
  section next{end_of_known() + prefix_bytes, fields[0] * word_bits, fields[1]};
  if (index < description_.slices.size()) {
    next.bit_count = description_.slices[index].shape.cells * description_.cell_bits;
  }
  if (fields[0] != next.word_count() || fields[0] > max_slice_bytes / sizeof(word)) {
    fail<format_error>("section ", index, " cannot have ", fields[0], " words");
  }
  sections_.push_back(next);
  check_size();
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

std::uint64_t image_reader::begin_section(std::size_t index) {
  check_exists(index);
  if (index != sections_read_) {
    fail<std::invalid_argument>("sections are read in order: ", sections_read_, " is next, not ",
                                index);
  }
  if (detail::format_of(description_) != 1) {
    std::array<std::byte, prefix_bytes> bytes{};
    read_exactly(bytes);
    if (index == sections_.size()) add_section(bytes);
  }
  return sections_[index].bit_count;
}

void image_reader::read_words(std::size_t index, std::span<word> piece) {
  read_exactly(std::as_writable_bytes(piece));
  const section& current = sections_[index];
  if (position_ == current.first_byte + current.word_count() * sizeof(word)) {
    check_last_word(index, piece.back());
  }
}

void image_reader::finish_section(std::size_t index, std::uint64_t checksum) {
  std::array<std::byte, cache_line_bytes> padding{};
  read_exactly(std::span(padding).first(sections_[index].end() - position_));
  check_padding(padding);
  check_words(index, checksum);
  ++sections_read_;
}

void image_reader::check_last_word(std::size_t index, word last) const {
  const std::uint64_t used = sections_[index].bit_count % word_bits;
  if (used != 0 && (last >> used) != 0) {
    fail<format_error>("the filter is damaged: slice ", index, " has bits past its last cell");
  }
}

void image_reader::check_words(std::size_t index, std::uint64_t checksum) const {
  if (sealed_ && checksum != sections_[index].checksum) {
    fail<format_error>("the filter is damaged: slice ", index, " has a wrong checksum");
  }
}

}  // namespace bloomery

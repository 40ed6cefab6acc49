// What the writer and the reader of images agree on. docs/formats.md has the diagram.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/fields.hpp"
#include "bloomery/mix.hpp"

namespace bloomery::frame {

// As in PNG: the high bit and the line ending show up a transfer in text mode.
inline constexpr auto magic = std::bit_cast<std::uint64_t>(
    std::array<unsigned char, 8>{0x89, 'B', 'L', 'O', 'O', 'M', '\r', '\n'});
inline constexpr std::size_t state_at = 20;
inline constexpr std::size_t checked_preamble_bytes = 32;
inline constexpr std::size_t preamble_bytes = checked_preamble_bytes + sizeof(std::uint64_t);
inline constexpr std::size_t prefix_bytes = cache_line_bytes;

inline std::uint64_t padded(std::uint64_t size) { return detail::round_up(size, cache_line_bytes); }

inline std::uint64_t header_size(std::uint32_t version, std::uint64_t descriptor_bytes,
                                 std::uint64_t sections) {
  return padded(preamble_bytes + descriptor_bytes + (version == 1 ? sections * sizeof(word) : 0));
}

/// The cells of a `mapped` image change in place, and so have no checksum. A log may follow one
/// that is `logged`. Release 1.2 wrote logs that have no salt.
enum class state : std::uint32_t { sealed, mapped, logged_without_salt, logged };

struct preamble {
  std::uint32_t version;
  std::uint32_t descriptor_bytes;
  std::uint32_t sections;
  state kept;
  std::uint64_t index_checksum;

  [[nodiscard]] std::uint64_t header_bytes() const {
    return header_size(version, descriptor_bytes, sections);
  }
  /// What `index_checksum` should be, for the rest of the header.
  [[nodiscard]] std::uint64_t checksum_of(std::span<const std::byte> index) const {
    return detail::xxh3(kept == state::mapped ? index.first(descriptor_bytes) : index);
  }

  [[nodiscard]] std::vector<std::byte> bytes() const {
    std::vector<std::byte> all;
    detail::append_field(all, magic);
    for (const std::uint32_t field : {version, descriptor_bytes, sections})
      detail::append_field(all, field);
    detail::append_field(all, kept);
    detail::append_field(all, index_checksum);
    detail::append_field(all, detail::xxh3(all));
    return all;
  }
};

/// `bytes` is as much of a preamble as there was to read. Throws `format_error`.
[[nodiscard]] inline preamble parse_preamble(std::span<const std::byte> bytes) {
  if (bytes.empty()) detail::fail<format_error>("this is not a Bloomery filter: it is empty");
  detail::field_reader fields(bytes);
  if (bytes.size() < sizeof magic || fields.take<std::uint64_t>() != magic) {
    detail::fail<format_error>(
        "this is not a Bloomery filter: it does not begin with the magic bytes");
  }
  if (bytes.size() < preamble_bytes)
    detail::fail<format_error>("the filter is cut short in its header");
  // Before the checksum, which a newer version is free to compute differently.
  const auto version = fields.take<std::uint32_t>();
  if (version > format_version) {
    detail::fail<format_error>("the filter has format version ", version,
                               ", newer than the version ", format_version,
                               " that this library reads");
  }
  preamble result{};
  result.version = version;
  result.descriptor_bytes = fields.take<std::uint32_t>();
  result.sections = fields.take<std::uint32_t>();
  result.kept = fields.take<state>();
  result.index_checksum = fields.take<std::uint64_t>();
  if (fields.take<std::uint64_t>() != detail::xxh3(bytes.first(checked_preamble_bytes))) {
    detail::fail<format_error>("the filter is damaged: its header has a wrong checksum");
  }
  const bool may_be_mapped = version == 1 && result.sections == 1;
  if (version == 0 || result.kept > state::logged ||
      (result.kept == state::mapped && !may_be_mapped)) {
    detail::fail<format_error>("the header is of no known format");
  }
  return result;
}

using prefix = std::array<word, prefix_bytes / sizeof(word)>;

/// The seed ties a section to its header and to its turn.
inline prefix make_prefix(std::uint64_t words, std::uint64_t checksum, std::uint64_t salt) {
  prefix fields{words, checksum};
  fields.back() = detail::xxh3(std::as_bytes(std::span(fields).first(fields.size() - 1)), salt);
  return fields;
}

/// A log's header begins with two marks: the bytes of its records that are known to be on the disk,
/// and the bytes of them all.
enum class mark : std::uint8_t { synced, written };
inline constexpr std::size_t marks_bytes = 2 * sizeof(word);
/// The marks are followed by a random salt for the records' checksums. A power cut can expose what
/// a sector held before, and the records of an earlier log must not pass for this one's.
inline constexpr std::size_t log_header_bytes = marks_bytes + sizeof(word);
/// The room for records is always a multiple of this. So the length of a copy that was begun
/// earlier, as by `tar`, differs from that of a file that was cut short at the end of a block.
inline constexpr std::uint64_t log_room_unit = 1 << 14;
inline constexpr word most_log_bytes = (word{1} << 44) - 1;

/// What the checksum of a file's record is tied to. A log that has no salt counts as having 0.
constexpr std::uint64_t salted_place(word salt, std::uint64_t place) noexcept {
  return detail::fold_halves(salt) + place;
}

inline word make_mark(mark which, std::uint64_t bytes) noexcept {
  const word checksum = detail::xxh3(std::as_bytes(std::span(&bytes, 1)), static_cast<word>(which));
  return (checksum & ~most_log_bytes) | bytes;
}

}  // namespace bloomery::frame

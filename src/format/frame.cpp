// Encodes and decodes an image's preamble, computes the size of its header, and makes its section
// prefixes. frame.hpp has the layout.
#include "frame.hpp"

#include <bit>

#include "../os/system.hpp"
#include "bloomery/descriptor.hpp"
#include "bloomery/detail/fields.hpp"
#include "bloomery/mix.hpp"

namespace bloomery::frame {
namespace {

/// As in PNG, the high bit and the line ending expose a file that was transferred as text.
constexpr auto magic_bytes = std::bit_cast<std::uint64_t>(
    std::array<unsigned char, 8>{0x89, 'B', 'L', 'O', 'O', 'M', '\r', '\n'});

static_assert(state_offset == detail::os::attached_flag_offset && state::sealed == state{0},
              "the OS layer takes a nonzero state to mean that a file is attached");

}  // namespace

std::uint64_t padded(std::uint64_t size) { return detail::round_up(size, cache_line_bytes); }

std::uint64_t header_size(std::uint32_t version, std::uint64_t descriptor_bytes,
                          std::uint64_t sections) {
  const std::uint64_t slice_checksum_bytes = version == 1 ? sections * sizeof(word) : 0;
  return padded(preamble_bytes + descriptor_bytes + slice_checksum_bytes);
}

std::uint64_t preamble::header_size() const {
  return frame::header_size(version, descriptor_bytes, sections);
}

std::uint64_t preamble::checksum_of(std::span<const std::byte> header_body) const {
  return detail::xxh3(file_state == state::mapped ? header_body.first(descriptor_bytes)
                                                  : header_body);
}

std::vector<std::byte> preamble::bytes() const {
  std::vector<std::byte> encoded;
  detail::append_field(encoded, magic_bytes);
  for (const std::uint32_t field : {version, descriptor_bytes, sections}) {
    detail::append_field(encoded, field);
  }
  detail::append_field(encoded, file_state);
  detail::append_field(encoded, body_checksum);
  detail::append_field(encoded, detail::xxh3(encoded));
  return encoded;
}

preamble parse_preamble(std::span<const std::byte> bytes) {
  using detail::fail;
  if (bytes.empty()) fail<format_error>("this is not a Bloomery filter: it is empty");
  detail::field_reader fields(bytes);
  if (bytes.size() < sizeof magic_bytes || fields.take<std::uint64_t>() != magic_bytes) {
    fail<format_error>("this is not a Bloomery filter: it does not begin with the magic bytes");
  }
  if (bytes.size() < preamble_bytes) fail<format_error>("the filter is cut short in its header");
  preamble result{};
  // The version is checked before the checksum, which a newer version may compute differently.
  result.version = fields.take<std::uint32_t>();
  if (result.version > format_version) {
    fail<format_error>("the filter has format version ", result.version,
                       ", newer than the version ", format_version, " that this library reads");
  }
  result.descriptor_bytes = fields.take<std::uint32_t>();
  result.sections = fields.take<std::uint32_t>();
  result.file_state = fields.take<state>();
  result.body_checksum = fields.take<std::uint64_t>();
  const auto checksum = fields.take<std::uint64_t>();
  if (checksum != detail::xxh3(bytes.first(preamble_bytes - sizeof checksum))) {
    fail<format_error>("the filter is damaged: its header has a wrong checksum");
  }
  // Only a filter of one slice is changed in place. Sealing it again rewrites that slice's
  // checksum, at the place in the header where format 1 keeps it.
  const bool may_be_mapped = result.version == 1 && result.sections == 1;
  if (result.version == 0 || result.file_state > state::logged ||
      (result.file_state == state::mapped && !may_be_mapped)) {
    fail<format_error>("the header is of no known format");
  }
  return result;
}

preamble read_preamble(const detail::os::file& file) {
  std::array<std::byte, preamble_bytes> buffer{};
  return parse_preamble(std::span(buffer).first(file.read_start(buffer)));
}

section_prefix make_prefix(std::uint64_t word_count, std::uint64_t words_checksum,
                           std::uint64_t checksum_seed) {
  section_prefix prefix{word_count, words_checksum, {}, 0};
  const std::span<const std::byte> bytes = std::as_bytes(std::span(&prefix, 1));
  prefix.prefix_checksum =
      detail::xxh3(bytes.first(prefix_bytes - sizeof prefix.prefix_checksum), checksum_seed);
  return prefix;
}

}  // namespace bloomery::frame

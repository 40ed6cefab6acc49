// The framing of an image, on which its writer and its reader agree. docs/formats.md has the bytes.
//
//   preamble      40 bytes: magic, version, sizes, the file's state, and two checksums
//   header body   the descriptor; in format 1, a checksum for each slice; padding
//   sections      each is its words and padding, after a 64-byte prefix in format 2
//
// The header (preamble and body) and every section are padded with zeros to a cache line.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bloomery/digest.hpp"

namespace bloomery::detail::os {
class file;
}  // namespace bloomery::detail::os

namespace bloomery::frame {

inline constexpr std::size_t preamble_bytes = 40;
/// The offset of the `state` in the preamble.
inline constexpr std::size_t state_offset = 20;
inline constexpr std::size_t prefix_bytes = cache_line_bytes;

/// Rounds a size in bytes up to a whole cache line.
[[nodiscard]] std::uint64_t padded(std::uint64_t size);

/// Returns the size in bytes of the preamble and the padded header body.
[[nodiscard]] std::uint64_t header_size(std::uint32_t version, std::uint64_t descriptor_bytes,
                                        std::uint64_t sections);

/// Whether and how a file is being updated. A crash leaves the file in the state that it had.
enum class state : std::uint32_t {
  sealed,               ///< An ordinary file: every checksum is valid, and no log follows.
  mapped,               ///< Processes change the cells in place, so the cells have no checksum.
  logged_without_salt,  ///< As `logged`, in the log format of release 1.2. Never written now.
  logged,               ///< A write-ahead log may follow the image.
};

/// The fields of the preamble, apart from the magic bytes and the preamble's own checksum.
struct preamble {
  std::uint32_t version;
  std::uint32_t descriptor_bytes;
  std::uint32_t sections;  ///< All sections, including the slices.
  state file_state;
  std::uint64_t body_checksum;

  /// Returns the size in bytes of the whole header that this preamble begins.
  [[nodiscard]] std::uint64_t header_size() const;
  /// Returns the correct `body_checksum` for `header_body`. In a `mapped` file it covers only the
  /// descriptor, so that the cells' checksum can be rewritten before the file is sealed.
  [[nodiscard]] std::uint64_t checksum_of(std::span<const std::byte> header_body) const;
  /// Returns the preamble as it is stored: `preamble_bytes` bytes, with the magic and its checksum.
  [[nodiscard]] std::vector<std::byte> bytes() const;
};

/// Decodes and checks a preamble. `bytes` is shorter than `preamble_bytes` if the input ended
/// early. Throws `format_error`.
[[nodiscard]] preamble parse_preamble(std::span<const std::byte> bytes);

/// Reads the preamble at the start of `file`. Throws `format_error` if it is not valid.
[[nodiscard]] preamble read_preamble(const detail::os::file& file);

/// What precedes a section in format 2.
struct section_prefix {
  std::uint64_t word_count;
  std::uint64_t words_checksum;
  std::array<std::uint64_t, 5> zeros;
  std::uint64_t prefix_checksum;

  friend bool operator==(const section_prefix&, const section_prefix&) = default;
};
static_assert(sizeof(section_prefix) == prefix_bytes);

/// Returns a prefix with its own checksum filled in. `checksum_seed` is the `body_checksum` plus
/// the section's index, so that a section fails its check at another index, or in a file with
/// another descriptor.
[[nodiscard]] section_prefix make_prefix(std::uint64_t word_count, std::uint64_t words_checksum,
                                         std::uint64_t checksum_seed);

}  // namespace bloomery::frame

// The framing of the write-ahead log that follows an image in a file, on which its writer and its
// reader agree. docs/formats.md has the bytes.
//
//   log header    two high-water marks and a salt, of 8 bytes each
//   record area   the log records, and then unused space up to a multiple of 16 KiB
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bloomery/detail/fields.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/mix.hpp"

namespace bloomery::frame {

/// The two high-water marks, in their stored order. Each counts bytes of the record area.
enum class mark : std::uint8_t {
  synced,   ///< The records that are known to be durable. A bad record among these is damage.
  written,  ///< All records. A bad one past `synced` is a torn (partial) write, and ends the log.
};

/// The size of both marks, which is the whole log header in a file of release 1.2.
inline constexpr std::size_t marks_bytes = 2 * sizeof(word);

/// After the marks comes a random salt for the records' checksums. A power cut can expose a
/// sector's earlier contents, and the records of an older log there must not pass as this log's.
inline constexpr std::size_t log_header_bytes = marks_bytes + sizeof(word);

/// The record area is always a multiple of this size. A backup tool such as `tar` may take the
/// length of the file before the log grows, and copy the marks afterwards. By the size, a reader
/// can tell such a backup from a file that was truncated at a disk block.
inline constexpr std::uint64_t log_growth_unit = 1 << 14;

/// The low 44 bits of a mark are its byte count, and the top 20 bits are a checksum of that count.
inline constexpr word mark_count_mask = (word{1} << 44) - 1;

/// Returns the stored form of a mark. It is one word, so that one atomic store updates it.
[[nodiscard]] inline word make_mark(mark which, std::uint64_t byte_count) noexcept {
  const word checksum =
      detail::xxh3(std::as_bytes(std::span(&byte_count, 1)), static_cast<word>(which));
  return (checksum & ~mark_count_mask) | byte_count;
}

/// Returns the checksum seed of the record with a log sequence number, which counts from 1. A log
/// of release 1.2 has a `salt` of 0.
[[nodiscard]] constexpr std::uint64_t record_checksum_seed(word salt,
                                                           std::uint64_t sequence_number) noexcept {
  return detail::fold_halves(salt) + sequence_number;
}

}  // namespace bloomery::frame

// Encodes and decodes one record of a write-ahead log: a header word, an optional argument word,
// and the digests. The header word has, from its lowest bit:
//
//   7 bits    the `log_operation`, which is never 0, so that zeroed space is not a record
//   1 bit     set if an argument follows
//   16 bits   the number of digests
//   40 bits   a checksum of the whole record
#include "bloomery/detail/log/record.hpp"

#include <algorithm>
#include <cstring>

#include "bloomery/detail/fields.hpp"

namespace bloomery::detail {
namespace {

constexpr word operation_mask = 0x7f;
constexpr word has_argument_flag = 0x80;
constexpr unsigned digest_count_shift = 8;
constexpr unsigned checksum_shift = 24;
/// All of the header word but the checksum.
constexpr word header_fields_mask = (word{1} << checksum_shift) - 1;

/// Returns the header word: `fields`, with the checksum in the bits above. The checksum covers
/// `fields` too, since they are part of the hash's seed.
word record_header(word fields, std::uint64_t checksum_seed,
                   std::span<const std::byte> payload) noexcept {
  return xxh3(payload, checksum_seed << checksum_shift | fields) << checksum_shift | fields;
}

std::size_t digest_count(word header) noexcept {
  return (header & header_fields_mask) >> digest_count_shift;
}

}  // namespace

void encode_record(const log_record& change, std::uint64_t checksum_seed,
                   std::span<std::byte> out) noexcept {
  const std::span<std::byte> payload = out.first(change.size_bytes()).subspan(sizeof(word));
  word fields = static_cast<word>(change.operation) | change.digests.size() << digest_count_shift;
  if (change.argument != 0) {
    fields |= has_argument_flag;
    std::memcpy(payload.data(), &change.argument, sizeof(word));
  }
  std::ranges::copy(std::as_bytes(change.digests),
                    payload.last(change.digests.size_bytes()).begin());
  const word header = record_header(fields, checksum_seed, payload);
  std::memcpy(out.data(), &header, sizeof header);
}

std::size_t record_bytes(word header) noexcept {
  return (((header & has_argument_flag) != 0 ? 2 : 1) + digest_count(header)) * sizeof(word);
}

std::optional<log_record> decode_record(std::span<const std::byte> bytes,
                                        std::uint64_t checksum_seed, std::vector<digest>& buffer) {
  if (bytes.size() < sizeof(word)) return std::nullopt;
  field_reader reader(bytes);
  const auto header = reader.take<word>();
  if (bytes.size() != record_bytes(header) || digest_count(header) > kernel::chunk_size ||
      header != record_header(header & header_fields_mask, checksum_seed, reader.rest()) ||
      (header & operation_mask) == 0) {
    return std::nullopt;
  }
  buffer.resize(digest_count(header));
  log_record record{static_cast<log_operation>(header & operation_mask), buffer};
  if ((header & has_argument_flag) != 0) record.argument = reader.take<word>();
  std::ranges::copy(reader.rest(), std::as_writable_bytes(std::span(buffer)).begin());
  // `insert_copies` is applied to its first digest without a check, so it must have exactly one.
  if (record.operation == log_operation::insert_copies &&
      (buffer.size() != 1 || record.argument == 0)) {
    return std::nullopt;
  }
  return record;
}

}  // namespace bloomery::detail

#include "bloomery/detail/log/record.hpp"

#include <algorithm>
#include <cstring>

#include "bloomery/detail/fields.hpp"

namespace bloomery::detail {
namespace {

// A record's first word, from its lowest bit: the verb, whether an argument follows, the number of
// digests, and the checksum.
constexpr word verb_mask = 0x7f;
constexpr word has_argument = 0x80;
constexpr unsigned count_shift = 8;
constexpr unsigned checksum_shift = 24;
constexpr word fields_mask = (word{1} << checksum_shift) - 1;

word head_of(word fields, std::uint64_t place, std::span<const std::byte> rest) noexcept {
  return xxh3(rest, place << checksum_shift | fields) << checksum_shift | fields;
}

std::size_t digest_count(word head) noexcept { return (head & fields_mask) >> count_shift; }

}  // namespace

void encode_record(const log_record& change, std::uint64_t place,
                   std::span<std::byte> out) noexcept {
  const std::span<std::byte> rest = out.first(change.size_bytes()).subspan(sizeof(word));
  word fields = static_cast<word>(change.operation) | change.digests.size() << count_shift;
  if (change.argument != 0) {
    fields |= has_argument;
    std::memcpy(rest.data(), &change.argument, sizeof(word));
  }
  std::ranges::copy(std::as_bytes(change.digests), rest.last(change.digests.size_bytes()).begin());
  const word head = head_of(fields, place, rest);
  std::memcpy(out.data(), &head, sizeof head);
}

std::size_t record_bytes(word head) noexcept {
  return (((head & has_argument) != 0 ? 2 : 1) + digest_count(head)) * sizeof(word);
}

std::optional<log_record> decode_record(std::span<const std::byte> bytes, std::uint64_t place,
                                        std::vector<digest>& room) {
  if (bytes.size() < sizeof(word)) return std::nullopt;
  field_reader fields(bytes);
  const auto head = fields.take<word>();
  if (bytes.size() != record_bytes(head) || digest_count(head) > kernel::chunk_size ||
      head != head_of(head & fields_mask, place, fields.rest()) || (head & verb_mask) == 0) {
    return std::nullopt;
  }
  room.resize(digest_count(head));
  log_record found{static_cast<log_operation>(head & verb_mask), room};
  if ((head & has_argument) != 0) found.argument = fields.take<word>();
  std::ranges::copy(fields.rest(), std::as_writable_bytes(std::span(room)).begin());
  if (found.operation == log_operation::insert_copies && (room.size() != 1 || found.argument == 0)) {
    return std::nullopt;
  }
  return found;
}

}  // namespace bloomery::detail

// Reads and writes a serialized Parquet filter: its Thrift `BloomFilterHeader`, and then its
// bitset. parquet_slice.hpp has the byte layout.
#include "bloomery/detail/interop/parquet_slice.hpp"

#include <array>
#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "thrift.hpp"

namespace bloomery::detail::interop {
namespace {

using thrift::wire_type;

constexpr unsigned block_bytes = parquet_layout::block_cells / 8;

/// A field of `BloomFilterHeader`: either the i32 `numBytes`, or a union.
struct required_field {
  std::string_view name;  ///< As error messages call it.
  /// The union's member with id 1, which is the only one that is supported. Empty for `numBytes`.
  std::string_view union_member;
};

/// In the order of their field ids, which begin at 1.
constexpr std::array<required_field, 4> required_fields = {
    {{"size", ""}, {"algorithm", "BLOCK"}, {"hash", "XXHASH"}, {"compression", "UNCOMPRESSED"}}};

/// Throws for data whose `first_byte` begins no Thrift field, and says what the data seems to be.
[[noreturn]] void reject_non_thrift(reader& in, std::uint8_t first_byte) {
  const std::string start{static_cast<char>(first_byte), in.read<char>(), in.read<char>(),
                          in.read<char>()};
  if (start.starts_with("PAR")) {
    in.reject(
        "this is a whole Parquet file; give the offset of one of its filters, which is a column "
        "chunk's bloom_filter_offset");
  }
  // The format that preceded the specification begins with three little-endian 32-bit fields: a
  // size that is a multiple of 32, and two zeros.
  if (first_byte % block_bytes == 0 && start != std::string(4, '\0') &&
      in.read<std::uint64_t>() == 0) {
    in.reject("it is in the obsolete Murmur3 form, which has no Thrift header");
  }
  in.reject("it does not begin with a Thrift header");
}

/// Reads the value of a union field, and throws unless it is the supported member.
void read_union(thrift::parser& in, const required_field& expected) {
  const std::uint8_t first_byte = in.read_byte();
  if (first_byte == 0) in.reject("its header names no ", expected.name);
  in.read_struct(first_byte, [&](thrift::field_header member) {
    if (member.id != 1 || member.type != wire_type::structure) {
      in.reject("its ", expected.name, " is member ", member.id, " of the union, not ",
                expected.union_member);
    }
    in.skip(member.type);
  });
}

/// Reads and validates a `BloomFilterHeader`. Returns the size of the bitset in bytes.
std::uint64_t read_bloom_filter_header(thrift::parser& in) {
  const std::uint8_t first_byte = in.read_byte();
  const bool has_field_type = first_byte % 16 != 0;
  if (!has_field_type) reject_non_thrift(in, first_byte);

  std::int64_t num_bytes = 0;
  std::bitset<required_fields.size()> seen;
  in.read_struct(first_byte, [&](thrift::field_header field) {
    const auto index = static_cast<std::size_t>(field.id - 1);
    if (index >= required_fields.size()) return in.skip(field.type);
    const required_field& expected = required_fields[index];
    const bool is_union = !expected.union_member.empty();
    if (field.type != (is_union ? wire_type::structure : wire_type::i32)) {
      in.reject("its ", expected.name, " has the wrong Thrift type, ",
                static_cast<int>(field.type));
    }
    seen.set(index);
    if (is_union) return read_union(in, expected);
    num_bytes = in.read_integer();
  });

  for (std::size_t index = 0; index < seen.size(); ++index) {
    if (!seen[index]) in.reject("its header names no ", required_fields[index].name);
  }
  if (num_bytes <= 0 || num_bytes % block_bytes != 0 || !std::in_range<std::int32_t>(num_bytes)) {
    in.reject("its size is ", num_bytes, " bytes, not a positive multiple of 32 under 2 GiB");
  }
  return static_cast<std::uint64_t>(num_bytes);
}

}  // namespace

slice<parquet_layout, cell::bit> parquet_slice::read(const byte_source& source, extent part) {
  thrift::parser in(source, "Parquet");
  const std::uint64_t num_bytes = read_bloom_filter_header(in);
  return {parquet_layout::fit({.cells = num_bytes * 8}),
          in.read_words(num_bytes / sizeof(word), part)};
}

std::vector<std::byte> parquet_slice::header() const {
  // A Thrift field header has the delta of the field id in its high nibble, and then the type.
  constexpr std::byte next_field_is_i32{0x15};
  constexpr std::byte next_field_is_struct{0x1c};
  constexpr std::byte stop{0};

  std::vector<std::byte> bytes{next_field_is_i32};
  std::uint64_t zigzag = size_bytes() * 2;  // `numBytes`, as a zigzag varint.
  for (; zigzag >= 0x80; zigzag >>= 7) {
    bytes.push_back(static_cast<std::byte>(zigzag % 0x80 + 0x80));
  }
  bytes.push_back(static_cast<std::byte>(zigzag));
  // The algorithm, the hash and the compression are unions, each set to an empty struct with id 1.
  for (int field = 0; field < 3; ++field) {
    for (const std::byte byte : {next_field_is_struct, next_field_is_struct, stop, stop}) {
      bytes.push_back(byte);
    }
  }
  bytes.push_back(stop);
  return bytes;
}

void parquet_slice::write_words(const byte_sink& sink) const { sink(std::as_bytes(words())); }

}  // namespace bloomery::detail::interop

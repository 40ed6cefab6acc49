// Decodes Thrift's compact protocol: varints, field headers, and skipping values of any type.
#include "thrift.hpp"

#include <utility>

namespace bloomery::detail::interop::thrift {
namespace {

/// Over fifty times the size of any header that is written today. Every value and every level of
/// nesting takes a byte, so this limit bounds the time and the recursion depth as well.
constexpr std::uint64_t max_header_bytes = 1024;

// The header byte of a field, a list or a map has a type in its low nibble. Its high nibble is the
// field id's delta, the list's length, or the type of the map's keys.
constexpr unsigned high_nibble(std::uint8_t byte) noexcept { return byte / 16U; }
constexpr wire_type type_in_low_nibble(std::uint8_t byte) noexcept {
  return static_cast<wire_type>(byte % 16);
}

}  // namespace

void parser::read_struct(std::uint8_t first_byte,
                         const std::function<void(field_header)>& read_value) {
  std::int64_t id = 0;
  for (std::uint8_t header = first_byte; header != 0; header = read_byte()) {
    const unsigned id_delta = high_nibble(header);  // 0 in the long form, where the id follows.
    id = id_delta == 0 ? read_integer() : id + id_delta;
    if (!std::in_range<std::int16_t>(id)) reject("its header has the field id ", id);
    read_value({.id = id, .type = type_in_low_nibble(header)});
  }
}

std::uint8_t parser::read_byte() {
  if (position() == max_header_bytes) {
    reject("its header is longer than ", max_header_bytes, " bytes");
  }
  return read<std::uint8_t>();
}

std::int64_t parser::read_integer() {
  const std::uint64_t zigzag = read_varint();
  const auto half = static_cast<std::int64_t>(zigzag / 2);
  return zigzag % 2 == 0 ? half : ~half;
}

void parser::skip(wire_type type) {
  switch (type) {
    case wire_type::bool_true:
    case wire_type::bool_false:
      return;
    case wire_type::i8:
      return skip_bytes(1);
    case wire_type::f64:
      return skip_bytes(8);
    case wire_type::uuid:
      return skip_bytes(16);
    case wire_type::binary:
      return skip_bytes(read_varint());
    case wire_type::i16:
    case wire_type::i32:
    case wire_type::i64:
      read_varint();
      return;
    case wire_type::list:
    case wire_type::set:
      return skip_list();
    case wire_type::map:
      return skip_map();
    case wire_type::structure:
      return read_struct(read_byte(), [this](field_header field) { skip(field.type); });
    default:
      reject("its header has a value of the unknown type ", static_cast<int>(type));
  }
}

// ULEB128: seven bits in each byte, lowest first. The top bit says that another byte follows.
std::uint64_t parser::read_varint() {
  constexpr unsigned payload_bits = 7;
  constexpr unsigned continuation_bit = 0x80;
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += payload_bits) {
    const std::uint8_t byte = read_byte();
    const std::uint64_t payload = byte % continuation_bit;
    const bool overflows = payload << shift >> shift != payload;
    if (overflows) break;
    value |= payload << shift;
    if (byte < continuation_bit) return value;
  }
  reject("its header has a number of more than 64 bits");
}

void parser::skip_bytes(std::uint64_t count) {
  for (; count != 0; --count) read_byte();
}

void parser::skip_list() {
  constexpr unsigned long_form = 15;  // In place of the length, which then follows as a varint.
  const std::uint8_t header = read_byte();
  std::uint64_t remaining = high_nibble(header) == long_form ? read_varint() : high_nibble(header);
  for (; remaining != 0; --remaining) skip_element(type_in_low_nibble(header));
}

void parser::skip_map() {
  std::uint64_t remaining = read_varint();
  if (remaining == 0) return;  // An empty map has no byte of types.
  const std::uint8_t types = read_byte();
  for (; remaining != 0; --remaining) {
    skip_element(static_cast<wire_type>(high_nibble(types)));
    skip_element(type_in_low_nibble(types));
  }
}

// A boolean field has its value in its type, but a boolean element of a container takes a byte.
void parser::skip_element(wire_type type) {
  skip(type == wire_type::bool_true || type == wire_type::bool_false ? wire_type::i8 : type);
}

}  // namespace bloomery::detail::interop::thrift

// As much of Thrift's compact protocol as a filter's header needs. Apache's own library would bring
// a code generator and a transport layer for these few bytes, and reads ahead in a stream.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "reader.hpp"

namespace bloomery::detail::interop::thrift {

/// As numbered on the wire.
enum class type : std::uint8_t {
  stop,
  bool_true,
  bool_false,
  i8,
  i16,
  i32,
  i64,
  real,
  binary,
  list,
  set,
  map,
  structure,
  uuid
};

struct field {
  std::int64_t id;
  type kind;
};

/// Reads one message, which begins the data. What is malformed is a `format_error`.
class parser : public reader {
 public:
  using reader::reader;

  /// Passes `visit` each field of the struct whose first byte, `head`, has been taken. It must take
  /// or skip the field's value.
  void take_struct(std::uint8_t head, const std::function<void(field)>& visit) {
    for (std::int64_t id = 0; head != 0; head = take_byte()) {
      id = high_half(head) == 0 ? take_integer() : id + high_half(head);
      if (!std::in_range<std::int16_t>(id)) refuse("its header has the field id ", id);
      visit({.id = id, .kind = low_type(head)});
    }
  }

  std::uint8_t take_byte() {
    if (position() == most_bytes) refuse("its header is past ", most_bytes, " bytes");
    return take<std::uint8_t>();
  }

  /// Of any width.
  std::int64_t take_integer() {
    const std::uint64_t zigzag = take_varint();
    const auto magnitude = static_cast<std::int64_t>(zigzag / 2);
    return zigzag % 2 == 0 ? magnitude : ~magnitude;
  }

  /// The value of a field.
  void skip(type kind) {
    switch (kind) {
      case type::bool_true:
      case type::bool_false:
        return;
      case type::i8:
        return skip_bytes(1);
      case type::real:
        return skip_bytes(8);
      case type::uuid:
        return skip_bytes(16);
      case type::binary:
        return skip_bytes(take_varint());
      case type::i16:
      case type::i32:
      case type::i64:
        take_varint();
        return;
      case type::list:
      case type::set: {
        constexpr unsigned count_follows = 15;
        const std::uint8_t head = take_byte();
        std::uint64_t left = high_half(head) == count_follows ? take_varint() : high_half(head);
        for (; left != 0; --left) skip_element(low_type(head));
        return;
      }
      case type::map: {
        std::uint64_t left = take_varint();
        for (const std::uint8_t kinds = left == 0 ? 0 : take_byte(); left != 0; --left) {
          skip_element(static_cast<type>(high_half(kinds)));
          skip_element(low_type(kinds));
        }
        return;
      }
      case type::structure:
        return take_struct(take_byte(), [this](field inner) { skip(inner.kind); });
      default:
        refuse("its header has a value of the unknown type ", static_cast<int>(kind));
    }
  }

 private:
  /// Over fifty times any header that is written today. Every value and every level of nesting
  /// takes a byte, so this bounds the time and the stack as well.
  static constexpr std::uint64_t most_bytes = 1024;
  static constexpr unsigned varint_bits = 7;
  static constexpr unsigned varint_goes_on = 0x80;
  // A byte that begins a field, a list or a map is two halves.
  static constexpr unsigned high_half(std::uint8_t byte) noexcept { return byte / 16U; }

  static constexpr type low_type(std::uint8_t byte) noexcept {
    return static_cast<type>(byte % 16);
  }

  std::uint64_t take_varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += varint_bits) {
      const std::uint8_t byte = take_byte();
      const std::uint64_t group = byte % varint_goes_on;
      if (group << shift >> shift != group) break;
      value |= group << shift;
      if (byte < varint_goes_on) return value;
    }
    refuse("its header has a number past 64 bits");
  }

  void skip_bytes(std::uint64_t count) {
    for (; count != 0; --count) take_byte();
  }

  // A field's type says which boolean it is, but an element needs a byte for that.
  void skip_element(type kind) {
    skip(kind == type::bool_true || kind == type::bool_false ? type::i8 : kind);
  }
};

}  // namespace bloomery::detail::interop::thrift

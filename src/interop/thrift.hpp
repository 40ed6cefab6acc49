// A parser for as much of Thrift's compact protocol as Parquet's `BloomFilterHeader` needs.
// Apache's library would bring a code generator and a transport layer for these few bytes, and it
// reads ahead in a stream.
#pragma once

#include <cstdint>
#include <functional>

#include "reader.hpp"

namespace bloomery::detail::interop::thrift {

/// The type of a field or element, with the compact protocol's numbers. A boolean field has its
/// value in its type.
enum class wire_type : std::uint8_t {
  stop,  ///< Ends a struct.
  bool_true,
  bool_false,
  i8,
  i16,
  i32,
  i64,
  f64,  ///< Thrift's `double`.
  binary,
  list,
  set,
  map,
  structure,
  uuid
};

struct field_header {
  std::int64_t id;
  wire_type type;
};

/// Parses one Thrift struct of at most 1,024 bytes, at the start of the source. Every member throws
/// `format_error` for malformed data.
class parser : public reader {
 public:
  using reader::reader;

  /// Reads the rest of a struct or union whose `first_byte` the caller has read. Calls `read_value`
  /// for each field, which must read or skip that field's value.
  void read_struct(std::uint8_t first_byte, const std::function<void(field_header)>& read_value);

  std::uint8_t read_byte();

  /// Reads an i16, i32 or i64, all of which are zigzag varints.
  std::int64_t read_integer();

  /// Skips the value of a field, with all that is nested in it.
  void skip(wire_type type);

 private:
  std::uint64_t read_varint();
  void skip_bytes(std::uint64_t count);
  void skip_list();
  void skip_map();
  void skip_element(wire_type type);
};

}  // namespace bloomery::detail::interop::thrift

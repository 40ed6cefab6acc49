// Reads a serialized Guava or Parquet filter from a `byte_source`: header fields, then the words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "bloomery/detail/fields.hpp"
#include "bloomery/error.hpp"
#include "bloomery/image.hpp"

namespace bloomery::detail::interop {

/// Never reads ahead, so a stream is left just after the filter. Every read throws `format_error`
/// if the data ends too soon.
class reader {
 public:
  /// `format_name` is for error messages. Both arguments must outlive the reader.
  reader(const byte_source& source, std::string_view format_name) noexcept
      : source_(&source), format_name_(format_name) {}

  /// Throws a `format_error` that names the format, followed by the parts of `reason`.
  template <class... Parts>
  [[noreturn]] void reject(const Parts&... reason) const {
    detail::fail<format_error>("cannot read the ", format_name_, " filter: ", reason...);
  }

  /// Returns the number of bytes read so far.
  [[nodiscard]] std::uint64_t position() const noexcept { return position_; }

  /// Fills all of `destination`.
  void read_bytes(std::span<std::byte> destination);

  /// Reads a number or enum, without converting its byte order.
  template <detail::scalar_field T>
  T read() {
    T value{};
    read_bytes(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  /// Reads the `count` words that end a filter, without converting their byte order. `count` comes
  /// from an untrusted header: it is checked against the source's size if that is known, and
  /// otherwise memory is allocated only as the words arrive. With `extent::whole`, a source of
  /// known size must end with the words.
  [[nodiscard]] storage::owned<> read_words(std::uint64_t count, extent part);

 private:
  const byte_source* source_;
  std::string_view format_name_;
  std::uint64_t position_ = 0;
};

}  // namespace bloomery::detail::interop

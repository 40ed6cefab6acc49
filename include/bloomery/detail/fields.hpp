// Writes and reads the fields of stored formats: little-endian scalars, and runs of bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "bloomery/detail/xxh3.hpp"  // IWYU pragma: export
#include "bloomery/error.hpp"

namespace bloomery::detail {

/// A type that is stored as its bytes in memory. The library supports only little-endian machines.
template <class T>
concept scalar_field = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <scalar_field T>
void append_field(std::vector<std::byte>& bytes, T value) {
  for (const std::byte byte : std::as_bytes(std::span(&value, 1))) bytes.push_back(byte);
}

/// Reads consecutive fields from a buffer. Reading past its end throws `format_error`.
class field_reader {
 public:
  explicit field_reader(std::span<const std::byte> bytes) noexcept : rest_(bytes) {}

  std::span<const std::byte> take_bytes(std::size_t count) {
    if (count > rest_.size()) fail<format_error>("the header ends in the middle of a field");
    const std::span<const std::byte> field = rest_.first(count);
    rest_ = rest_.subspan(count);
    return field;
  }

  template <scalar_field T>
  T take() {
    T value{};
    std::memcpy(&value, take_bytes(sizeof value).data(), sizeof value);
    return value;
  }

  /// Returns the bytes that have not been read yet.
  [[nodiscard]] std::span<const std::byte> rest() const noexcept { return rest_; }

 private:
  std::span<const std::byte> rest_;
};

}  // namespace bloomery::detail

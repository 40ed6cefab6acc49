// Converts decimal digits to a number, eight at a time within a 64-bit word (SWAR). The loop of
// `std::from_chars` takes one at a time, and mispredicts its exit when lengths vary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <boost/endian/conversion.hpp>

namespace bloomery::cli {

/// Returns up to eight characters from the start of `text`, which is not empty, with the first in
/// the lowest byte. '0' to '9' become 0 to 9, and any other character a byte above 9.
[[gnu::always_inline]] inline std::uint64_t load_digits(std::string_view text) {
  constexpr std::uint64_t ascii_zeros = 0x3030303030303030;
  const auto* const bytes = reinterpret_cast<const unsigned char*>(text.data());
  const std::size_t size = text.size();
  if (size >= 8) return boost::endian::load_little_u64(bytes) ^ ascii_zeros;
  // A shorter text takes loads that overlap, so that none reads beyond its end.
  const auto one_at = [&](std::size_t i) { return std::uint64_t{bytes[i]} << (8 * i); };
  const auto four_at = [&](std::size_t i) {
    return std::uint64_t{boost::endian::load_little_u32(bytes + i)} << (8 * i);
  };
  if (size >= 4) return (four_at(0) | four_at(size - 4)) ^ ascii_zeros;
  return (one_at(0) | one_at(size / 2) | one_at(size - 1)) ^ ascii_zeros;
}

/// Returns whether no byte of `digits` is above 9.
inline bool are_eight_digits(std::uint64_t digits) {
  return ((digits | (digits + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0) == 0;
}

/// Returns the number that `digits` spell. Each multiplication joins neighbouring groups: digits
/// into pairs, pairs into fours, and those into all eight.
inline std::uint64_t value_of_eight_digits(std::uint64_t digits) {
  const std::uint64_t pairs = ((digits * (1 + (10 << 8))) >> 8) & 0x00ff00ff00ff00ff;
  const std::uint64_t fours = ((pairs * (1 + (100 << 16))) >> 16) & 0x0000ffff0000ffff;
  return (fours * (1 + (std::uint64_t{10'000} << 32))) >> 32;
}

/// Sets `value` to the number that is all of `text`. Returns false if `text` is empty, has anything
/// but digits, or overflows.
[[gnu::always_inline, nodiscard]] inline bool parse_decimal_digits(std::string_view text,
                                                                   std::uint64_t& value) {
  if (text.empty()) return false;
  // The first group has from one to eight digits, and the shift gives it leading zeros.
  const std::size_t first_size = (text.size() - 1) % 8 + 1;
  const std::uint64_t first = load_digits(text) << (8 * (8 - first_size));
  if (!are_eight_digits(first)) return false;
  value = value_of_eight_digits(first);
  for (std::size_t offset = first_size; offset < text.size(); offset += 8) {
    const std::uint64_t digits = load_digits({text.data() + offset, 8});
    if (!are_eight_digits(digits) || __builtin_mul_overflow(value, 100'000'000U, &value) ||
        __builtin_add_overflow(value, value_of_eight_digits(digits), &value)) {
      return false;
    }
  }
  return true;
}

}  // namespace bloomery::cli

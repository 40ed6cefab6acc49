// Looks for the name of the key's column among the fields of a CSV row. Concatenated files have
// further headers among their records, so every row is screened, and the code is inline.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "csv_header.hpp"
#include "key_finder.hpp"

namespace bloomery::cli {

struct field_counts {
  std::size_t total = 1;
  std::size_t with_key_initial = 0;  ///< The fields that pass `may_begin_key_name`.
};

/// The "key name" is the name of the key's first column. Names and values passed in must be
/// unquoted, trimmed and not empty.
class csv_name_screen {
 public:
  void set_key_name(std::string_view name) {
    key_name_ = lower_case(name);
    key_size_ = name.size();
    key_initial_ = hash(name.front());
    key_final_ = hash(name.back());
  }

  /// Few values get as far as `lower_case`, which is slow. One that has a letter beyond ASCII in
  /// the other case at either end may be missed.
  [[nodiscard]] bool is_key_name(std::string_view value) const {
    return value.size() == key_size_ && hash(value.front()) == key_initial_ &&
           hash(value.back()) == key_final_ && lower_case(value) == key_name_;
  }

  /// Returns whether a field that starts with `first_byte` may be the key name, perhaps after
  /// spaces. Has no branch, so that `count_fields` vectorizes.
  [[nodiscard]] bool may_begin_key_name(char first_byte) const {
    return (int{hash(first_byte) == key_initial_} | int{first_byte == ' '}) != 0;
  }

  /// Counts the fields of `row`, disregarding quotes. Reads whole blocks, which compilers turn into
  /// a few vector instructions, so `row` must be followed by `record_padding` readable bytes.
  [[nodiscard]] field_counts count_fields(std::string_view row, char separator) const {
    constexpr std::uint8_t block_bytes = 32;
    static_assert(block_bytes <= record_padding);
    field_counts counts{.with_key_initial = may_begin_key_name(*row.data())};
    for (std::size_t start = 0; start < row.size(); start += block_bytes) {
      const auto valid_bytes =
          static_cast<std::uint8_t>(std::min<std::size_t>(block_bytes, row.size() - start));
      const char* const block = row.data() + start;
      std::uint8_t separators = 0;
      std::uint8_t with_key_initial = 0;
      for (std::uint8_t i = 0; i < block_bytes; ++i) {
        const auto is_separator =
            static_cast<std::uint8_t>((block[i] == separator) & (i < valid_bytes));
        separators += is_separator;
        with_key_initial +=
            static_cast<std::uint8_t>(is_separator & int{may_begin_key_name(block[i + 1])});
      }
      counts.total += separators;
      counts.with_key_initial += with_key_initial;
    }
    return counts;
  }

 private:
  /// Leaves out the bit in which the two cases of an ASCII letter differ.
  static unsigned char hash(char byte) { return static_cast<unsigned char>(byte | 0x20); }

  std::string key_name_;  ///< In lower case.
  std::size_t key_size_ = 0;
  unsigned char key_initial_ = 0;
  unsigned char key_final_ = 0;
};

}  // namespace bloomery::cli

// Cheap tests of whether a CSV field may be a column's name. Concatenated CSV files have further
// headers among their records, so every row is screened, and only a suspect row is compared with
// the header in full. The tests can give false positives, and they ignore case reliably only for
// ASCII. They are inline because they run for each record.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "key_finder.hpp"

namespace bloomery::cli {

struct field_counts {
  std::size_t total = 1;
  std::size_t with_key_initial = 0;  ///< The fields that pass `may_begin_key_name`.
};

/// Holds hashes of the header's names. The "key name" is the name of the key's first column. Names
/// and values passed in must be unquoted, trimmed and not empty.
class csv_name_screen {
 public:
  void add_name(std::string_view name) { name_hashes_.set(hash(name)); }

  void set_key_name(std::string_view name) {
    key_name_hash_ = hash(name);
    key_initial_ = fold_case(name.front());
  }

  [[nodiscard]] bool may_be_name(std::string_view value) const { return name_hashes_[hash(value)]; }

  [[nodiscard]] bool may_be_key_name(std::string_view value) const {
    return hash(value) == key_name_hash_;
  }

  /// Returns whether a field that starts with `first_byte` may be the key name, perhaps after
  /// spaces. Has no branch, so that `count_fields` vectorizes.
  [[nodiscard]] bool may_begin_key_name(char first_byte) const {
    return (int{fold_case(first_byte) == key_initial_} | int{first_byte == ' '}) != 0;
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
  static constexpr std::size_t hash_range = 1 << 16;

  /// Maps both cases of an ASCII letter to one value. Some other bytes collide too.
  static constexpr unsigned char fold_case(char byte) {
    return static_cast<unsigned char>(byte | 0x20);
  }

  /// Hashes only the length and the first and last bytes, which takes a few instructions.
  static std::size_t hash(std::string_view name) {
    return ((name.size() * 96 + fold_case(name.front())) * 97 + fold_case(name.back())) %
           hash_range;
  }

  std::bitset<hash_range> name_hashes_;
  std::size_t key_name_hash_ = hash_range;  ///< Matches nothing until the key name is set.
  unsigned char key_initial_ = 0;
};

}  // namespace bloomery::cli

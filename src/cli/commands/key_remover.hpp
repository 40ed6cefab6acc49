// Erases the keys of `remove`, and stops at a key that tests absent.
//
// Such a key shows that the list has keys that were never added, or were added less often. Some of
// those are false positives, and erasing one of them loses another key.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "../filters/answer_buffer.hpp"
#include "../input/format.hpp"
#include "bloomery/detail/any/digest_filter.hpp"

namespace bloomery::cli {

class key_remover {
 public:
  /// `name` is the path or URL of `filter`, which must outlive this object. With `allows_absent`,
  /// keys that test absent are only counted.
  key_remover(detail::digest_filter& filter, std::string name, bool allows_absent);

  /// Erases `digests`, which are those of the keys of `records`. Throws `std::runtime_error` if one
  /// tests absent. The caller must then not save a file's filter.
  void erase(std::span<const digest> digests, key_batch records);

  [[nodiscard]] std::uint64_t absent_keys() const noexcept { return absent_keys_; }

 private:
  void ask_and_erase(std::span<const digest> digests, key_batch records);
  void erase_at_once(std::span<const digest> digests, key_batch records);
  void check_all_present(std::span<const bool> answers, key_batch records) const;

  detail::digest_filter& filter_;
  std::string name_;
  bool allows_absent_;
  answer_buffer answers_;
  std::uint64_t erased_keys_ = 0;
  std::uint64_t absent_keys_ = 0;
};

}  // namespace bloomery::cli

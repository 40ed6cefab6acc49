// From the command's keys to a filter's digests.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "../input/format.hpp"
#include "bloomery/detail/digest_filter.hpp"
#include "bloomery/policy/ignore_case.hpp"
#include "location.hpp"

namespace bloomery::cli {

using batch_hasher = void (*)(key_batch, seed, std::vector<digest>&);

/// In a build without those formats, it throws an error that says so.
[[nodiscard]] batch_hasher foreign_hasher(const location& where);

class key_hasher {
 public:
  /// What a new filter records.
  [[nodiscard]] static hash_identity identity(bool ignore_case) {
    return ignore_case ? identity_of<ignore_case_hasher, std::string>()
                       : identity_of<default_hasher, std::string>();
  }

  key_hasher(bool ignore_case, seed salt)
      : hash_(ignore_case ? hash_all<ignore_case_hasher> : hash_all<default_hasher>), salt_(salt) {}

  /// Throws `format_error` if the filter is in Bloomery's own format and its keys are not lines.
  key_hasher(const detail::digest_filter& filter, const location& where) {
    if (where.format != file_format::native) {
      hash_ = foreign_hasher(where);
      return;
    }
    const detail::filter_summary made = filter.summary();
    const bool ignore_case = made.hashing == identity(true);
    try {
      check_opens_as({.hashing = made.hashing}, {.hashing = identity(ignore_case)});
    } catch (const format_error& error) {
      detail::fail<format_error>(where.name, ": ", error.what());
    }
    *this = key_hasher(ignore_case, made.salt);
  }

  /// Valid until the next call.
  [[nodiscard]] std::span<const digest> operator()(key_batch keys) {
    hash_(keys, salt_, digests_);
    return digests_;
  }

 private:
  template <hasher_for<std::string> Hasher>
  static void hash_all(key_batch keys, seed salt, std::vector<digest>& digests) {
    digests.resize(keys.size());
    for (std::size_t at = 0; at < keys.size(); ++at) digests[at] = Hasher{}(keys[at], salt);
  }

  batch_hasher hash_;
  seed salt_;
  std::vector<digest> digests_;
};

}  // namespace bloomery::cli

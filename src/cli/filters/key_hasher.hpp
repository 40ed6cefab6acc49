// Hashes batches of the command's keys, which are strings or integers, into a filter's digests.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "../input/records.hpp"
#include "bloomery/detail/any/digest_filter.hpp"
#include "location.hpp"

namespace bloomery::cli {

/// Sets `digests` to the digests of the batch's keys. Each key has one element, or two for a Guava
/// filter.
using batch_hasher = void (*)(const record_batch& batch, seed salt, std::vector<digest>& digests);

/// Returns the hasher and key type that a new native filter records, for the options `--key-type`
/// and `--ignore-case`. Throws `std::invalid_argument` if they conflict.
[[nodiscard]] hash_identity identity_for(std::optional<key_type> keys, bool ignore_case);

/// Throws `std::invalid_argument` if `filter` records another key type than `where.keys`.
void check_key_type_agrees(const detail::digest_filter& filter, const location& where);

class key_hasher {
 public:
  /// Hashes for a native filter at `where` that has this `hashing` and seed. Throws `format_error`
  /// if its keys are neither strings nor integers, or if its hasher is a user's own.
  key_hasher(const hash_identity& hashing, seed salt, const location& where);

  /// Hashes as the existing `filter` at `where` does. Throws as above if that is a native filter,
  /// and `std::invalid_argument` if it is a foreign one and `where.keys` is not given.
  key_hasher(const detail::digest_filter& filter, const location& where);

  /// Returns the type as which the keys of each batch must have been read.
  [[nodiscard]] key_type keys() const noexcept { return keys_; }

  /// Returns the digests of the batch's keys, which are valid until the next call.
  [[nodiscard]] std::span<const digest> operator()(const record_batch& batch) {
    hash_(batch, salt_, digests_);
    return digests_;
  }

 private:
  key_type keys_ = key_type::string;
  batch_hasher hash_ = nullptr;
  seed salt_;
  std::vector<digest> digests_;
};

}  // namespace bloomery::cli

// Hashes batches of the command's keys, which are text, into the digests of a filter.
#pragma once

#include <span>
#include <vector>

#include "../input/format.hpp"
#include "bloomery/detail/any/digest_filter.hpp"
#include "location.hpp"

namespace bloomery::cli {

/// Sets `digests` to the digests of `keys`. Each key has one element, or two for a Guava filter.
using batch_hasher = void (*)(key_batch keys, seed salt, std::vector<digest>& digests);

class key_hasher {
 public:
  /// Returns the hasher and key type that a new native filter records.
  [[nodiscard]] static hash_identity identity(bool ignore_case);

  /// Hashes for a new native filter.
  key_hasher(bool ignore_case, seed salt);

  /// Hashes as the existing `filter` at `where` does. Throws `format_error` if it is a native
  /// filter whose keys are not strings, or whose hasher is a user's own.
  key_hasher(const detail::digest_filter& filter, const location& where);

  /// Returns the keys' digests, which are valid until the next call.
  [[nodiscard]] std::span<const digest> operator()(key_batch keys) {
    hash_(keys, salt_, digests_);
    return digests_;
  }

 private:
  batch_hasher hash_;
  seed salt_;
  std::vector<digest> digests_;
};

}  // namespace bloomery::cli

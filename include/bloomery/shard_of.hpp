// `shard_of`, for programs that partition their keys among several filters.
#pragma once

#include <cstddef>
#include <stdexcept>

#include "bloomery/digest.hpp"
#include "bloomery/error.hpp"
#include "bloomery/mix.hpp"

namespace bloomery {

/// Returns the partition of a digest, in [0, parts). The result is the same in every release.
/// Throws `std::invalid_argument` if `parts` is zero.
///
/// The digest is hashed again first. Filters choose cells by the digest's own bits, so partitioning
/// by those bits would crowd each partition's keys into a fraction of its filter.
[[nodiscard]] inline std::size_t shard_of(digest hashed, std::size_t parts) {
  if (parts == 0) detail::fail<std::invalid_argument>("parts must be at least 1, not 0");
  constexpr seed salt{0x7368617264};  // "shard" in ASCII
  return detail::scale(mix(hashed.value, salt).value, parts);
}

}  // namespace bloomery

// Replaces a filter's manifest atomically, together with the Redis keys that it names. manifest.hpp
// defines manifests, parts and shards.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "../client/router.hpp"
#include "manifest.hpp"

namespace bloomery::redis {

/// Tells whether a change should still be made, given the manifest that is stored now.
using precondition = std::function<bool(const std::optional<manifest>& current)>;

/// The steps of `publish` that differ between a sharded and a logged filter.
struct part_writer {
  /// Creates the Redis keys of the parts of `draft` from `first_new_part` on, with a time to live.
  std::function<void(const manifest& draft, std::size_t first_new_part)> create;
  /// Tells whether a new part has to be checked for lost shards before it is published.
  std::function<bool(const manifest& draft, std::size_t part)> needs_check;
};

/// Gives ids to the parts of `draft` that have none, and has `writer` create their Redis keys. Then
/// it swaps the manifest in, and deletes the Redis keys that the new manifest does not name. It
/// retries until the swap succeeds or `allowed` returns false.
///
/// Returns the manifest that is stored in the end: `draft` with its ids, or the one that `allowed`
/// rejected. Returns no value if `allowed` rejected the absence of a manifest.
std::optional<manifest> publish(router& servers, const manifest& draft, const precondition& allowed,
                                const part_writer& writer);

/// Deletes the filter, and returns false if there was none.
bool unpublish(router& servers);

}  // namespace bloomery::redis

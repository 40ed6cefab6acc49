// Replaces a filter's manifest atomically, together with the keys that it names.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "../client/router.hpp"
#include "manifest.hpp"

namespace bloomery::redis {

/// Tells whether a change should still be made, given the manifest that is stored now.
using precondition = std::function<bool(const std::optional<manifest>& current)>;

/// What `publish` needs done that differs between a sharded and a logged filter.
struct part_writer {
  /// Creates the keys of the parts of `draft` from `first_new_part` on, with a time to live.
  std::function<void(const manifest& draft, std::size_t first_new_part)> create;
  /// Tells whether a new part has to be checked for lost shards before it is published.
  std::function<bool(const manifest& draft, std::size_t part)> needs_check;
};

/// Gives ids to the parts of `draft` that have none, and has `writer` create their keys. Then it
/// swaps the manifest in, and deletes the keys that this no longer names. It retries until the swap
/// succeeds or `allowed` returns false.
///
/// Returns the manifest that is stored in the end: `draft`, or the one that `allowed` rejected.
std::optional<manifest> publish(router& servers, const manifest& draft, const precondition& allowed,
                                const part_writer& writer);

/// Deletes the filter, and returns false if there was none.
bool unpublish(router& servers);

}  // namespace bloomery::redis

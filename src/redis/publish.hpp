// What a name stands for: reading its manifest, and changing it in one step.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "manifest.hpp"
#include "router.hpp"

namespace bloomery::redis {

[[nodiscard]] std::optional<manifest> find_manifest(router& servers);

/// Throws `errc::not_found`.
[[nodiscard]] manifest read_manifest(router& servers);

/// Tells whether a change should still be made, given what the name now stands for.
using precondition = std::function<bool(const std::optional<manifest>& current)>;

/// Makes shards for the slices of `draft` that have no id yet, from `words` if there are any. Then
/// puts the manifest under the name and deletes the shards that only the former manifest had.
///
/// Returns the manifest that the name has in the end: `draft`, or the one that `allowed` turned
/// down.
std::optional<manifest> publish(router& servers, manifest draft, const precondition& allowed,
                                std::span<const std::span<const word>> words = {});

}  // namespace bloomery::redis

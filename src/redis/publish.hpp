// What a name stands for: reading its head, and changing it in one step.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "head.hpp"
#include "router.hpp"

namespace bloomery::redis {

[[nodiscard]] std::optional<head> find_head(router& servers);

/// Throws `errc::not_found`.
[[nodiscard]] head read_head(router& servers);

/// Tells whether a change should still be made, given what the name now stands for.
using precondition = std::function<bool(const std::optional<head>& current)>;

/// Makes shards for the slices of `draft` that have no id yet, from `words` if there are any. Then
/// puts the head under the name and deletes the shards that only the former head had.
///
/// Returns the head that the name has in the end: `draft`, or the one that `allowed` turned down.
std::optional<head> publish(router& servers, head draft, const precondition& allowed,
                            std::span<const std::span<const word>> words = {});

}  // namespace bloomery::redis

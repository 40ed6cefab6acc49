// What a name stands for: reading its manifest, and changing it in one step.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "../client/router.hpp"
#include "manifest.hpp"

namespace bloomery::redis {

[[nodiscard]] std::optional<manifest> find_manifest(router& servers);

/// Throws `errc::not_found`.
[[nodiscard]] manifest read_manifest(router& servers);

/// The time since the epoch on the server that has the manifest. All clients go by that clock.
[[nodiscard]] std::chrono::microseconds server_time(router& servers);

/// `manifest::deadline` for a filter that expires after so long, if at all. Throws
/// `std::invalid_argument` for a time that is out of range.
[[nodiscard]] std::uint64_t deadline_in(router& servers,
                                        std::optional<std::chrono::milliseconds> lifetime);

/// False unless the name stood for `from`.
[[nodiscard]] bool swap_manifest(router& servers, const std::optional<manifest>& from,
                                 const std::optional<manifest>& to);

/// Tells whether a change should still be made, given what the name now stands for.
using precondition = std::function<bool(const std::optional<manifest>& current)>;

/// Makes shards for the slices of `draft` that have no id yet, from `words` if there are any. Then
/// puts the manifest under the name and deletes the shards that it does not name.
///
/// Returns the manifest that the name has in the end: `draft`, or the one that `allowed` turned
/// down.
std::optional<manifest> publish(router& servers, const manifest& draft, const precondition& allowed,
                                std::span<const std::span<const word>> words = {});

/// Deletes the filter; false if there was none.
bool unpublish(router& servers);

}  // namespace bloomery::redis

// The commands that go to the server which holds a filter's manifest.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "../client/router.hpp"
#include "manifest.hpp"

namespace bloomery::redis {

/// Returns the manifest of the filter that `servers` is addressed to, if there is one.
[[nodiscard]] std::optional<manifest> find_manifest(router& servers);

/// As `find_manifest`, but throws `errc::not_found` if there is none.
[[nodiscard]] manifest read_manifest(router& servers);

/// Compare-and-swap: stores `desired` if the manifest is `expected`, and returns whether it did.
/// `std::nullopt` stands for no manifest.
[[nodiscard]] bool swap_manifest(router& servers, const std::optional<manifest>& expected,
                                 const std::optional<manifest>& desired);

/// Returns the time since the epoch on the manifest's server. All clients of the filter use that
/// one clock.
[[nodiscard]] std::chrono::microseconds server_time(router& servers);

/// Returns the `manifest::deadline` of a filter that is to expire after `lifetime`, or zero if
/// there is no lifetime. Throws `std::invalid_argument` for a lifetime that is out of range.
[[nodiscard]] std::uint64_t deadline_in(router& servers,
                                        std::optional<std::chrono::milliseconds> lifetime);

}  // namespace bloomery::redis

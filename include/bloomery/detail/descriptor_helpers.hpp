// Internal helpers for code that builds, stores or validates a `descriptor`.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace bloomery {

struct descriptor;

namespace detail {

/// Returns "fixed", "scalable" or "window" for the kinds that `filter_kind` numbers, and `own_kind`
/// for any other. Throws `format_error` for an unknown number.
[[nodiscard]] std::string_view stored_kind(const descriptor& description);

/// Returns a descriptor whose `stored_kind` is `name`, with defaults in all other fields.
[[nodiscard]] descriptor descriptor_of_kind(std::string_view name);

/// Returns the oldest format version that can represent the descriptor.
[[nodiscard]] std::uint32_t min_format_version(const descriptor& description) noexcept;

/// Tells whether the slices' cells are counters rather than bits.
[[nodiscard]] bool has_counters(const descriptor& description) noexcept;

/// Lets a check of a caller's arguments validate stored fields too: runs `check`, and rethrows a
/// `std::logic_error` as a `format_error` whose message begins with `message_prefix`.
void check_stored_fields(const std::function<void()>& check,
                         std::string_view message_prefix = "the descriptor is not valid");

}  // namespace detail
}  // namespace bloomery

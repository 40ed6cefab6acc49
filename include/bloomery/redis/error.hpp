// The error codes of the `std::system_error` that a filter in Redis throws.
#pragma once

#include <system_error>
#include <type_traits>

namespace bloomery::redis {

enum class errc {
  /// A server could not be reached, or did not reply before the deadline. Or the filter changed or
  /// expired faster than the call could follow.
  unreachable = 1,
  /// A write was sent, but no reply came or the replicas did not acknowledge it. It was applied
  /// once or not at all.
  unknown_outcome,
  /// A server replied with an error, such as a wrong password, a missing ACL permission or no
  /// memory. Or its reply was malformed, the server is a replica or too old, or TLS failed.
  refused,
  /// No filter has the name in the URL.
  not_found,
  /// A filter with the name in the URL exists already.
  exists,
  /// The filter's data is gone: one of its Redis keys was deleted or evicted, or its server has
  /// rolled back to an earlier state. Or the open filter was dropped, has expired, or was replaced
  /// by one of another type or seed.
  lost,
};

/// Returns `code` in the category "bloomery::redis". It lets `error.code() == errc::lost` compile.
[[nodiscard]] std::error_code make_error_code(errc code) noexcept;

}  // namespace bloomery::redis

template <>
struct std::is_error_code_enum<bloomery::redis::errc> : std::true_type {};

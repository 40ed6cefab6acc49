// The choice of what `create` does if a filter in Redis has the name already.
#pragma once

namespace bloomery::redis {

enum class if_taken {
  /// Opens the existing filter. Throws `format_error` if that has another type, and
  /// `std::invalid_argument` if it was created with other arguments.
  open,
  /// Throws `errc::exists`.
  refuse,
  /// Replaces the existing filter, atomically.
  replace,
};

}  // namespace bloomery::redis

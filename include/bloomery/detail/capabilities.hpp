// What a kind of filter can do, as a value, for code that does not know the filter's type.
#pragma once

namespace bloomery::detail {

/// Each filter type states these once, as its constant `can`.
struct capabilities {
  bool insert = true;
  bool erase = false;
  bool count = false;
  bool grow = false;
  bool forget = false;  ///< It drops its oldest keys to make room, as a window filter does.
  bool expire = false;  ///< It drops each key after a time to live.
  bool merge = false;
  bool intersect = false;
  bool fold = false;
  bool live_in_redis = false;

  /// Tells whether keys past the capacity raise the false-positive rate.
  [[nodiscard]] constexpr bool fills_up() const noexcept { return insert && !grow && !forget; }
};

}  // namespace bloomery::detail

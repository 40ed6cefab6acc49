// Lets the replay of a log pass the limits that refuse an insert.
#pragma once

namespace bloomery::detail {

/// While it lives, neither a compact filter's memory cap nor the default capacity of a fixed-size
/// one refuses this thread's changes. Those in a file's log were accepted once, perhaps by a plain
/// or concurrent twin that needed less memory, or by an earlier release.
class cap_waiver {
 public:
  cap_waiver() noexcept;
  cap_waiver(const cap_waiver&) = delete;
  cap_waiver& operator=(const cap_waiver&) = delete;
  ~cap_waiver();

  [[nodiscard]] static bool holds() noexcept;
};

}  // namespace bloomery::detail

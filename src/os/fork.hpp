// Lets an object notice that it is running in a forked child of the process that created it.
#pragma once

namespace bloomery::detail::os {

/// Returns a number that is greater in a child than it was in the parent before the `fork`. Unlike
/// `getpid`, it costs no system call. It is always 0 on Windows.
[[nodiscard]] unsigned fork_generation() noexcept;

}  // namespace bloomery::detail::os

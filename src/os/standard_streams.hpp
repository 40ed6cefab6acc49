// Keeps the library's files and sockets off the descriptors 0, 1 and 2, on POSIX systems.
#pragma once

namespace bloomery::detail::os {

/// Puts /dev/null in the place of each standard stream that is closed, so that no descriptor that
/// is opened later gets its number, and with it the program's next line of output. Moving such a
/// descriptor afterwards would be too late for another thread's output.
///
/// Using the stream still fails with EBADF, and it is closed again on `exec`. Throws
/// `std::system_error` if /dev/null cannot be opened.
void occupy_closed_streams();

}  // namespace bloomery::detail::os

// Keeps the library's files and sockets off the file descriptors 0, 1 and 2. POSIX systems only.
#pragma once

namespace bloomery::detail::os {

/// Opens /dev/null on each of stdin, stdout and stderr that is closed. Otherwise the next file to
/// be opened would get that descriptor, and the program's output would be written into the file.
/// Moving the descriptor after opening the file would race with another thread's output.
///
/// Using the stream still fails with EBADF, and it is closed again on `exec`. Throws
/// `std::system_error` if /dev/null cannot be opened.
void occupy_closed_streams();

}  // namespace bloomery::detail::os

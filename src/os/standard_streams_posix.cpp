// Fills closed standard streams with /dev/null.
#ifndef _WIN32

#include <fcntl.h>
#include <unistd.h>

#include "io_error.hpp"
#include "standard_streams.hpp"

namespace bloomery::detail::os {

void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) >= 0 || errno != EBADF) continue;
    // `open` takes the lowest free descriptor. The wrong access mode keeps the stream unusable.
    const int opposite_mode = stream == STDIN_FILENO ? O_WRONLY : O_RDONLY;
    const int fd = ::open("/dev/null", opposite_mode | O_CLOEXEC);
    if (fd < 0) fail_with_last_error("replace a closed standard stream with", "/dev/null");
    if (fd > STDERR_FILENO) ::close(fd);  // Another thread filled the stream first.
  }
}

}  // namespace bloomery::detail::os

#endif

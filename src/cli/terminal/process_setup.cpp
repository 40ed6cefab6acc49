// Sets the signal dispositions and standard descriptors, whatever the parent process left.
#include "process_setup.hpp"

#include <csignal>

#include "../../os/standard_streams.hpp"

namespace bloomery::cli {

void prepare_process() {
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
  detail::os::occupy_closed_streams();
}

}  // namespace bloomery::cli

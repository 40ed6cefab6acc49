// The process-wide settings that make the command behave well in a shell pipeline.
#pragma once

namespace bloomery::cli {

/// Must be the first call in `main`. Afterwards, a write to a closed pipe ends the process quietly
/// by SIGPIPE, exceeding the file size limit fails the write instead of raising SIGXFSZ, and no
/// file can be given the descriptor of a closed standard stream. Throws `std::system_error` if
/// /dev/null is needed and cannot be opened.
void prepare_process();

}  // namespace bloomery::cli

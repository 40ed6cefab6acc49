// The stream of bytes from which the command reads records: a file, a decompressor, or a test's
// string.
#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace bloomery::cli {

/// Reads some bytes into the front of `buffer` and returns their number, like POSIX `read`. Returns
/// zero only at the end of the input.
using text_source = std::function<std::size_t(std::span<char> buffer)>;

}  // namespace bloomery::cli

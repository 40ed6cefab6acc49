// Input that may be compressed.
#pragma once

#include "format.hpp"

namespace bloomery::cli {

/// The bytes of `raw`, unpacked if they begin as gzip or zstd do, through any number of members.
/// Reading throws `std::invalid_argument` if those are cut or damaged.
[[nodiscard]] text_source decompressed(text_source raw);

}  // namespace bloomery::cli

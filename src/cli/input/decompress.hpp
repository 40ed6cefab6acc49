// Input that may be compressed.
#pragma once

#include "format.hpp"

namespace bloomery::cli {

/// zstd's largest window, which `--long=31` asks for: 2 GiB.
inline constexpr int max_window_bits = 31;

/// The bytes of `raw`, unpacked if they begin as gzip or zstd do, through any number of members and
/// up to three layers. Reading throws `bad_input` if those are cut or damaged, or if
/// the bytes begin as another kind of file that is no text.
[[nodiscard]] text_source decompressed(text_source raw, int window_bits = max_window_bits);

/// Such as "xz data", if the bytes begin as a known kind of file that is no text; otherwise empty.
[[nodiscard]] std::string_view binary_name(std::string_view start);

}  // namespace bloomery::cli

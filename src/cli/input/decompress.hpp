// Transparent decompression of the command's input.
#pragma once

#include "text_source.hpp"

namespace bloomery::cli {

/// The base-2 logarithm of zstd's largest window, 2 GiB, which `zstd --long=31` uses.
inline constexpr int largest_zstd_window_bits = 31;

/// Returns a source of the bytes of `raw`, decompressed if they are gzip or zstd. Compressed files
/// may be concatenated, and nested up to three deep. Reading throws `bad_input` if compressed data
/// is truncated or damaged, or if the bytes are in another known binary format.
[[nodiscard]] text_source decompressed(text_source raw,
                                       int max_window_bits = largest_zstd_window_bits);

}  // namespace bloomery::cli

// Streaming decoders for gzip and zstd, behind one signature.
#pragma once

#include <functional>
#include <span>
#include <string_view>

namespace bloomery::cli {

/// Decompresses as much as fits, and advances `in` past the bytes consumed and `out` past the bytes
/// written. Returns true at the end of a gzip member or zstd frame, and is then ready for another.
/// Throws `bad_input` for damaged data.
using stream_decoder = std::function<bool(std::string_view& in, std::span<char>& out)>;

[[nodiscard]] stream_decoder make_gzip_decoder();

/// The decoder rejects a frame that needs a window of more than 2^`max_window_bits` bytes.
[[nodiscard]] stream_decoder make_zstd_decoder(int max_window_bits);

}  // namespace bloomery::cli

// Recognizes binary file formats by their magic numbers, so that the command can decompress gzip
// and zstd, and can reject other formats by name instead of reading them as lines.
#pragma once

#include <string_view>

namespace bloomery::cli {

enum class codec { unsupported, gzip, zstd };

struct file_signature {
  std::string_view magic;  ///< The first bytes. A ? is any byte, and a ^ any below 8.
  std::string_view name;   ///< For messages, such as "xz data".
  codec compression = codec::unsupported;
  /// What to tell the user if `compression` is `unsupported`.
  std::string_view advice = "unpack it first, since only gzip and zstd are read";
};

/// Returns the signature of the format that `bytes` begin with, or null if none matches.
[[nodiscard]] const file_signature* find_file_signature(std::string_view bytes);

/// Returns whether `bytes` are a proper prefix of some magic number, so that further bytes could
/// complete a match.
[[nodiscard]] bool is_partial_signature(std::string_view bytes);

}  // namespace bloomery::cli

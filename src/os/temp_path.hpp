// The names of the temporary files that `replace_file` writes.
//
// Each target has a numbered sequence of names, and a save takes the first that is free. It then
// probes the sequence for files that a killed process abandoned, so it need not list the directory.
#pragma once

#include <filesystem>

namespace bloomery::detail::os {

/// A save probes for abandoned files from number 0 to this many past its own number.
inline constexpr unsigned temp_path_lookahead = 32;

/// Returns ".bloomery-HASH-NUMBER.tmp" in the directory of `target`, where HASH is that of the
/// target's file name.
[[nodiscard]] std::filesystem::path temp_path(const std::filesystem::path& target, unsigned number);

}  // namespace bloomery::detail::os

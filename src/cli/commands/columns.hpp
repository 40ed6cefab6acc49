// Lays text out in aligned columns, for the command's reports.
#pragma once

#include <string>
#include <vector>

namespace bloomery::cli {

using text_rows = std::vector<std::vector<std::string>>;

/// Returns one line for each row, with each column but the last padded to its widest entry. There
/// must be at least one row, and all rows must have the same number of entries.
[[nodiscard]] std::string align_columns(const text_rows& rows);

}  // namespace bloomery::cli

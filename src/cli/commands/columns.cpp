// Aligns columns by padding their entries with spaces.
#include "columns.hpp"

#include <algorithm>

namespace bloomery::cli {

std::string align_columns(const text_rows& rows) {
  constexpr std::size_t gap = 2;
  std::vector<std::size_t> widths(rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size() + gap);
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      text.append(row[column]).append(widths[column] - row[column].size(), ' ');
    }
    text.append(row.back()).push_back('\n');
  }
  return text;
}

}  // namespace bloomery::cli

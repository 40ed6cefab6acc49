// The CSV parsing that is used to recognize header rows. The parsing that runs for every record is
// inline in csv_syntax.hpp.
#include "csv_syntax.hpp"

namespace bloomery::cli {

std::string unquoted(std::string_view field, csv_dialect dialect) {
  std::string value(field.size(), '\0');
  value.resize(static_cast<std::size_t>(unquote(field, dialect, value.data()) - value.data()));
  return value;
}

row_size measure_row(std::string_view row, csv_dialect dialect) {
  row_size size;
  size.end = scan_row(row, dialect, [&](std::size_t index, std::string_view field) {
    size.fields = index + 1;
    size.nonempty_fields += field.empty() ? 0U : 1U;
  });
  return size;
}

}  // namespace bloomery::cli

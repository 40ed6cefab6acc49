// Interprets the names of columns in a `record_format`.
#include "format.hpp"

namespace bloomery::cli {

bool is_column_number(std::string_view column) {
  return !column.empty() && column.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace bloomery::cli

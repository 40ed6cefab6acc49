// Turns a layout's complaint about a stored geometry into a `format_error`.
#include "bloomery/detail/fixed/stored_geometry.hpp"

#include <stdexcept>

#include "bloomery/error.hpp"

namespace bloomery::detail {

void check_stored_geometry(const geometry& shape, geometry (*fit)(const geometry&),
                           std::string_view layout_name) {
  try {
    check_same(shape, fit(shape));
  } catch (const std::logic_error& bad_field) {
    fail<format_error>("the stored geometry is not a ", layout_name, " one: ", bad_field.what());
  }
}

}  // namespace bloomery::detail

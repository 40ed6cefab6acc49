// Validates the geometry of a slice that was read from a file, an archive or Redis.
#pragma once

#include <string_view>

#include "bloomery/geometry.hpp"

namespace bloomery::detail {

/// Throws `format_error`, naming the layout, unless `fit`, which rounds a geometry up to what the
/// layout can address, returns `shape` unchanged.
void check_stored_geometry(const geometry& shape, geometry (*fit)(const geometry&),
                           std::string_view layout_name);

}  // namespace bloomery::detail

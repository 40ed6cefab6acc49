// From a location to its filter: a native file, a foreign file or a Redis server.
#pragma once

#include <functional>
#include <memory>

#include "bloomery/io/bytes.hpp"
#include "filter_handle.hpp"
#include "location.hpp"

namespace bloomery::cli {

void create_filter(const location& where, const descriptor& recipe, if_exists existing);

[[nodiscard]] std::unique_ptr<filter_handle> open_filter(const location& where, purpose use);

/// A file is locked throughout, and saved only if `change` returns.
void change_filter(const location& where, const std::function<void(filter_handle&)>& change);

}  // namespace bloomery::cli

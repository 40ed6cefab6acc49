// From a place to its filter: a native file, a foreign file or a Redis server.
#pragma once

#include <functional>
#include <memory>

#include "any_filter.hpp"
#include "bloomery/io/bytes.hpp"
#include "place.hpp"

namespace bloomery::cli {

void create_filter(const place& where, const descriptor& recipe, if_exists existing);

[[nodiscard]] std::unique_ptr<any_filter> open_filter(const place& where, purpose use);

/// A file is locked throughout, and saved only if `change` returns.
void change_filter(const place& where, const std::function<void(any_filter&)>& change);

}  // namespace bloomery::cli

// The warning that a filter of fixed size holds more keys than it was made for.
#pragma once

#include <string>

#include "any_filter.hpp"

namespace bloomery::cli {

void warn_if_overfull(const any_filter& filter, const std::string& name);

}  // namespace bloomery::cli

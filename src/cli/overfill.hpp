// Warnings that a filter has too little room for its keys.
#pragma once

#include <string>

#include "any_filter.hpp"

namespace bloomery::cli {

void warn_if_overfull(const any_filter& filter, const std::string& name);

/// If the filter grows, but not to a billion keys.
void warn_if_growth_ends_early(const descriptor& made);

}  // namespace bloomery::cli

// Warnings that a filter has too little room for its keys.
#pragma once

#include <string>

#include "filter_handle.hpp"

namespace bloomery::cli {

void warn_if_overfull(const filter_handle& filter, const std::string& name);

/// If the filter grows, but not to a billion keys.
void warn_if_growth_ends_early(const descriptor& made);

}  // namespace bloomery::cli

// Formats sizes and rates for people to read.
#pragma once

#include <cstdint>
#include <string>

#include "bloomery/filter_stats.hpp"

namespace bloomery::cli {

/// Formats a size in binary units, such as "512 B" or "1.2 MiB".
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

using detail::format_rate;

}  // namespace bloomery::cli

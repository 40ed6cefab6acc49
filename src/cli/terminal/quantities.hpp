// Formats sizes and rates for people to read.
#pragma once

#include <cstdint>
#include <string>

namespace bloomery::cli {

/// Formats a size in binary units, such as "512 B" or "1.2 MiB".
[[nodiscard]] std::string format_bytes(std::uint64_t bytes);

/// Formats a rate to three significant digits: as a percentage, such as "0.1%", or as a fraction,
/// such as "1e-06", if the rate is positive and below 0.01%.
[[nodiscard]] std::string format_rate(double rate);

}  // namespace bloomery::cli

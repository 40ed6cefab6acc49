// Warnings on standard error about a filter that is too small for its keys.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "bloomery/detail/any/registry.hpp"

namespace bloomery::cli {

/// Warns if a fixed-size filter holds more keys than it was made for. The check reads every cell,
/// so the result is the number of new keys to add before checking again. The result is
/// `std::nullopt` if no further check is needed, because this call warned or the filter cannot fill
/// up.
std::optional<std::uint64_t> warn_if_overfull(const detail::digest_filter& filter,
                                              const std::string& name);

/// Warns if the requested filter grows, but cannot reach a billion keys at its error rate.
void warn_if_growth_ends_early(const detail::filter_request& request);

}  // namespace bloomery::cli

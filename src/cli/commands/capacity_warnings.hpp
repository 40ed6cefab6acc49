// Warnings on standard error about a filter that is too small for its keys.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "bloomery/detail/any/registry.hpp"

namespace bloomery::cli {

/// Returns the end of a message about a fixed-size filter that is full. It is empty for a filter
/// that `grow` cannot convert.
[[nodiscard]] std::string_view advice_to_grow(const detail::digest_filter& filter);

/// Warns if a fixed-size filter holds more keys than it was made for. The check reads every cell,
/// so the result is the number of new keys to add before checking again. The result is
/// `std::nullopt` if no further check is needed, because this call warned or the filter cannot fill
/// up.
std::optional<std::uint64_t> warn_if_overfull(const detail::digest_filter& filter,
                                              const std::string& name);

/// Warns if the requested filter grows, but cannot reach a billion keys at its error rate.
void warn_if_growth_ends_early(const detail::filter_request& request);

}  // namespace bloomery::cli

// Keeps an empty input, such as a failed download leaves, from replacing a filter that has keys.
#pragma once

#include <string>

#include "bloomery/detail/any/digest_filter.hpp"

namespace bloomery::cli {

/// Returns whether `filter` holds no key. It may read every cell.
[[nodiscard]] bool is_empty(const detail::digest_filter& filter);

/// Throws `std::runtime_error` if the file or URL `destination` is a filter that has keys. Call it
/// before replacing that filter with an empty one that came from `source`.
void check_no_keys_are_lost(const std::string& destination, const std::string& source);

}  // namespace bloomery::cli

// Filters in Guava's and Parquet's formats. Defined only in a build with BLOOMERY_INTEROP.
#pragma once

#include <cstdint>
#include <memory>

#include "any_filter.hpp"
#include "place.hpp"

namespace bloomery::cli {

[[nodiscard]] std::unique_ptr<local_filter> make_foreign(const place& where, std::uint64_t capacity,
                                                         double error_rate);

[[nodiscard]] std::unique_ptr<local_filter> read_foreign(const place& where,
                                                         const byte_source& source);

}  // namespace bloomery::cli

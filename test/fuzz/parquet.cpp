// Parquet's format.
#include "bloomery/interop/parquet.hpp"

#include "foreign.hpp"

void bloomery::fuzz::run(std::span<const std::byte> input) {
  open_foreign<parquet_filter<std::int64_t>>(input);
}

// Guava's format.
#include "bloomery/interop/guava.hpp"

#include "foreign.hpp"

void bloomery::fuzz::run(std::span<const std::byte> input) {
  open_foreign<guava_filter<std::int64_t>>(input);
}

// The native format, as it is and with its checksums made right.
#include "fuzz.hpp"

void bloomery::fuzz::run(std::span<const std::byte> input) {
  open_and_use(input);
  open_and_use(resealed(input));
}

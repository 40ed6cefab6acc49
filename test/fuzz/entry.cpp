#include "fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  bloomery::fuzz::run(std::as_bytes(std::span(data, size)));
  return 0;
}

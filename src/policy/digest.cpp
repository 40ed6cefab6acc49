// `random_seed`, which has a source file to keep <random> out of the headers.
#include "bloomery/digest.hpp"

#include <cstdint>
#include <random>

namespace bloomery {

seed random_seed() {
  std::random_device entropy;
  return {std::uniform_int_distribution<std::uint64_t>{}(entropy)};
}

}  // namespace bloomery

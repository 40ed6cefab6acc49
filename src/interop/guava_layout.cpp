// Sizes a Guava filter exactly as `BloomFilter.create` does, within the limits of Guava's format.
#include "bloomery/detail/interop/guava_layout.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <stdexcept>

#include "bloomery/error.hpp"

namespace bloomery::detail::interop {
namespace {

// The stream's header counts the words in a Java int, and the probes in an unsigned byte.
constexpr std::uint64_t max_guava_cells =
    std::uint64_t{std::numeric_limits<std::int32_t>::max()} * word_bits;
constexpr std::uint32_t max_guava_probes = std::numeric_limits<std::uint8_t>::max();

std::string_view strategy_name(guava_strategy strategy) noexcept {
  return strategy == guava_strategy::murmur128_mitz_32 ? "MURMUR128_MITZ_32" : "MURMUR128_MITZ_64";
}

}  // namespace

guava_layout::guava_layout(const geometry& shape, guava_strategy strategy)
    : cells_(shape.cells),
      shift_(static_cast<std::uint32_t>(std::bit_width(cells_ - 1)) - 1),
      probes_(shape.probes),
      strategy_(strategy) {
  if (strategy > guava_strategy::murmur128_mitz_64) {
    fail<std::invalid_argument>("the strategy must be 0 or 1, not ", static_cast<int>(strategy));
  }
  // The quotient fits in 64 bits, because cells_ > 2^shift_.
  reciprocal_ = static_cast<std::uint64_t>(((__uint128_t{1} << (64 + shift_)) - 1) / cells_) + 1;
}

geometry guava_layout::fit(geometry shape, unsigned cell_bits) {
  if (shape.cells > max_guava_cells) {
    fail<std::length_error>(shape.cells, " cells exceed Guava's limit of 16 GiB");
  }
  check_geometry(shape, cell_bits);
  if (shape.probes > max_guava_probes) {
    fail<std::invalid_argument>("Guava takes at most ", max_guava_probes, " probes, not ",
                                shape.probes);
  }
  return {.cells = detail::round_up(shape.cells, word_bits), .probes = shape.probes, .regions = 1};
}

// Follows Guava's `optimalNumOfBits` and `optimalNumOfHashFunctions` operation for operation, since
// a different floating-point rounding could give a different size.
geometry guava_layout::plan(std::uint64_t capacity, double rate, unsigned cell_bits) {
  using std::numbers::ln2;
  capacity = checked_capacity(capacity, rate);
  const auto keys = static_cast<double>(capacity);
  const double bits = std::trunc(-keys * std::log(rate) / (ln2 * ln2));
  if (bits > static_cast<double>(max_guava_cells)) {
    fail<std::length_error>("a capacity of ", capacity, " at an error rate of ", rate,
                            " exceeds Guava's limit of 16 GiB");
  }
  const double probes = std::max(1.0, std::round(bits / keys * ln2));
  if (bits == 0 || probes > max_guava_probes) {
    fail<std::invalid_argument>("Guava refuses a capacity of ", capacity, " at an error rate of ",
                                rate, ", which comes to ", bits, " bits and ", probes, " probes");
  }
  return fit(
      {.cells = static_cast<std::uint64_t>(bits), .probes = static_cast<std::uint32_t>(probes)},
      cell_bits);
}

double guava_layout::error_rate(const geometry& shape, double keys) {
  return std::pow(occupancy_for_keys(shape, keys) / static_cast<double>(shape.cells), shape.probes);
}

void guava_layout::check_same_strategy(const guava_layout& other) const {
  if (strategy_ == other.strategy_) return;
  fail<std::invalid_argument>("the filters differ in strategy: ", strategy_name(strategy_), " and ",
                              strategy_name(other.strategy_));
}

}  // namespace bloomery::detail::interop

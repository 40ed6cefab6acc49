// Sizes a Parquet filter, from an exact model of its false-positive rate.
#include "bloomery/detail/interop/parquet_layout.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>

#include "bloomery/error.hpp"

namespace bloomery::detail::interop {
namespace {

/// One block under 2 GiB, since the header's `numBytes` is a signed 32-bit field.
constexpr std::uint64_t max_parquet_cells =
    (std::uint64_t{1} << 31) * 8 - parquet_layout::block_cells;
/// 128 MiB, the limit of the Java, Rust and C++ implementations.
constexpr std::uint64_t max_portable_cells = (std::uint64_t{128} << 20) * 8;

}  // namespace

geometry parquet_layout::fit(geometry shape, unsigned cell_bits) {
  if (shape.cells > max_parquet_cells) {
    fail<std::length_error>(shape.cells, " cells exceed Parquet's limit of 2 GiB");
  }
  if (shape.probes > lanes) {
    fail<std::invalid_argument>("Parquet takes ", lanes, " probes, not ", shape.probes);
  }
  shape.probes = lanes;
  check_geometry(shape, cell_bits);
  return {.cells = detail::round_up(shape.cells, block_cells),
          .probes = lanes,
          .regions = 1,
          .lane_cells = lane_cells};
}

geometry parquet_layout::plan(std::uint64_t capacity, double rate, unsigned cell_bits) {
  capacity = checked_capacity(capacity, rate);
  for (std::uint64_t cells = block_cells; cells <= max_portable_cells; cells *= 2) {
    const geometry shape = fit({.cells = cells}, cell_bits);
    if (error_rate(shape, static_cast<double>(capacity)) <= rate) return shape;
  }
  fail<std::length_error>("a capacity of ", capacity, " at an error rate of ", rate,
                          " needs more than the 128 MiB that Parquet's readers accept");
}

// An absent key is a false positive if all eight of its cells are set. One inserted key leaves a
// chosen i of those cells clear with probability q(i) = 1 - (1 - (31/32)^i) / blocks. So by
// inclusion-exclusion the rate is the sum over i of (-1)^i * C(8, i) * q(i)^keys. That is exactly
// the mean of (1 - (31/32)^load)^8 over the load of a block, which is its binomially distributed
// number of keys. The coefficients add up to 0, so each power can be replaced by its `expm1`.
//
// The result also includes a floor: the chance that an inserted key has the same block and the same
// low 32 bits of its digest. The alternating sum loses about 1e-5 of that floor to cancellation.
double parquet_layout::error_rate(const geometry& shape, double keys) {
  const double blocks = parquet_layout(fit(shape)).block_count;
  double rate = std::ldexp(keys / blocks, -32);
  double coefficient = 1;  // (-1)^i * C(8, i)
  double misses_all = 1;   // (31/32)^i
  for (unsigned i = 1; i <= lanes; ++i) {
    coefficient = -coefficient * (lanes - i + 1) / i;
    misses_all *= 1 - 1.0 / lane_cells;
    rate += coefficient * std::expm1(keys * std::log1p((misses_all - 1) / blocks));
  }
  return std::clamp(rate, 0.0, 1.0);
}

}  // namespace bloomery::detail::interop

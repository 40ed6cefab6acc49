// Checks of sizing arguments and geometries, and the conversions between keys and occupied cells.
#include "bloomery/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string_view>

#include "bloomery/error.hpp"

namespace bloomery {

using detail::fail;

void check_error_rate(double error_rate) {
  if (!(error_rate > 0 && error_rate < 1)) {
    fail<std::invalid_argument>(
        "the error rate must be above 0 and below 1, not ", error_rate,
        error_rate >= 1 && error_rate < 100
            ? detail::text("; for ", error_rate, "%, give ", error_rate / 100)
            : "");
  }
}

void check_target(std::uint64_t capacity, double error_rate) {
  if (capacity == 0) fail<std::invalid_argument>("the capacity must be at least 1, not 0");
  if (const auto signed_capacity = static_cast<std::int64_t>(capacity); signed_capacity < 0) {
    fail<std::length_error>("a capacity of ", capacity,
                            " is past every limit; was it the negative number ", signed_capacity,
                            '?');
  }
  check_error_rate(error_rate);
}

std::uint64_t checked_capacity(std::uint64_t capacity, double error_rate) {
  if (capacity == 0 && error_rate >= 1) {  // A rate that is passed as the capacity becomes zero.
    fail<std::invalid_argument>("the error rate must be above 0 and below 1, not ", error_rate,
                                "; the capacity comes first, and then the error rate");
  }
  capacity = std::max<std::uint64_t>(capacity, 1);
  check_target(capacity, error_rate);
  return capacity;
}

void check_geometry(const geometry& shape, unsigned cell_bits) {
  if (shape.cells == 0) fail<std::invalid_argument>("cells must be at least 1, not 0");
  if (shape.probes == 0) fail<std::invalid_argument>("probes must be at least 1, not 0");
  if (shape.cells > max_slice_bytes * 8 / cell_bits) {
    fail<std::length_error>(shape.cells, " cells are past the limit of 256 GiB for one slice");
  }
}

void check_same(const geometry& ours, const geometry& theirs) {
  const auto check_field = [](std::string_view field, std::uint64_t our_value,
                              std::uint64_t their_value) {
    if (our_value != their_value) {
      fail<std::invalid_argument>("the filters differ in ", field, ": ", our_value, " and ",
                                  their_value);
    }
  };
  check_field("cells", ours.cells, theirs.cells);
  check_field("probes", ours.probes, theirs.probes);
  check_field("regions", ours.regions, theirs.regions);
  check_field("lane_cells", ours.lane_cells, theirs.lane_cells);
}

double keys_for_occupancy(const geometry& shape, std::uint64_t occupied_cells) {
  if (occupied_cells == 0) return 0;
  const auto cells = static_cast<double>(shape.cells);
  // The estimate for a full slice would be infinite, so count it as half a cell short of full.
  const double occupied = std::min(static_cast<double>(occupied_cells), cells - 0.5);
  return -cells / shape.probes * std::log1p(-occupied / cells);
}

double occupancy_for_keys(const geometry& shape, double keys) {
  const auto cells = static_cast<double>(shape.cells);
  return -cells * std::expm1(-keys * shape.probes / cells);
}

}  // namespace bloomery

// Guava's sizes, and its stream, read and written.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <utility>
#include <vector>

#include <boost/endian/conversion.hpp>

#include "bloomery/detail/fields.hpp"
#include "bloomery/error.hpp"
#include "bloomery/interop/guava.hpp"
#include "reader.hpp"

namespace bloomery::detail::interop {
namespace {

using boost::endian::endian_reverse;

/// Between Java's byte order and ours. `to` may be `from`.
void reverse_each(std::span<const word> from, std::span<word> to) noexcept {
  std::ranges::transform(from, to.begin(), [](word each) { return endian_reverse(each); });
}

std::string_view strategy_name(guava_strategy strategy) noexcept {
  return strategy == guava_strategy::murmur128_mitz_32 ? "MURMUR128_MITZ_32" : "MURMUR128_MITZ_64";
}

// What the header's fields hold: a Java int of words, and an unsigned byte of probes.
constexpr std::uint64_t most_guava_cells =
    std::uint64_t{std::numeric_limits<std::int32_t>::max()} * word_bits;
constexpr std::uint32_t most_probes = std::numeric_limits<std::uint8_t>::max();

}  // namespace

slice<guava_layout, cell::bit> guava_slice::make(const geometry& wanted, guava_strategy strategy) {
  const geometry shape = guava_layout::fit(wanted);
  return {shape, guava_layout(shape, strategy), storage::owned<>(shape.cells)};
}

slice<guava_layout, cell::bit> guava_slice::read(const byte_source& source, extent part) {
  reader in(source, "Guava");
  const auto strategy = in.take<guava_strategy>();
  if (strategy > guava_strategy::murmur128_mitz_64) {
    in.refuse("its strategy is ", static_cast<int>(strategy), ", not 0 or 1");
  }
  const auto probes = in.take<std::uint8_t>();
  if (probes == 0) in.refuse("it has 0 probes");
  const std::int32_t size = endian_reverse(in.take<std::int32_t>());
  if (size <= 0) in.refuse("it has ", size, " words");

  const auto word_count = static_cast<std::uint64_t>(size);
  const geometry shape = guava_layout::fit({.cells = word_count * word_bits, .probes = probes});
  storage::owned<> cells = in.take_words(word_count, part);
  reverse_each(cells.words(), cells.words());
  return {shape, guava_layout(shape, strategy), std::move(cells)};
}

std::vector<std::byte> guava_slice::header() const {
  std::vector<std::byte> bytes;
  append_field(bytes, layout().strategy());
  append_field(bytes, static_cast<std::uint8_t>(shape().probes));
  append_field(bytes, endian_reverse(static_cast<std::int32_t>(words().size())));
  return bytes;
}

void guava_slice::write_words(const byte_sink& sink) const {
  constexpr std::size_t piece_words = 8192;  // 64 KiB: few system calls, and still in cache.
  std::vector<word> piece;
  for (std::span<const word> rest = words(); !rest.empty(); rest = rest.subspan(piece.size())) {
    piece.resize(std::min(piece_words, rest.size()));
    reverse_each(rest.first(piece.size()), piece);
    sink(std::as_bytes(std::span(piece)));
  }
}

guava_layout::guava_layout(const geometry& shape, guava_strategy strategy)
    : cells_(shape.cells),
      shift_(static_cast<std::uint32_t>(std::bit_width(cells_ - 1)) - 1),
      probes_(shape.probes),
      strategy_(strategy) {
  if (strategy > guava_strategy::murmur128_mitz_64) {
    fail<std::invalid_argument>("the strategy must be 0 or 1, not ", static_cast<int>(strategy));
  }
  // 2^(64 + shift) / cells, rounded up. It fits, because the cells are more than 2^shift.
  reciprocal_ = static_cast<std::uint64_t>(((__uint128_t{1} << (64 + shift_)) - 1) / cells_) + 1;
}

geometry guava_layout::fit(geometry shape, unsigned cell_bits) {
  if (shape.cells > most_guava_cells) {
    fail<std::length_error>(shape.cells, " cells are past Guava's limit of 16 GiB");
  }
  check_geometry(shape, cell_bits);
  if (shape.probes > most_probes) {
    fail<std::invalid_argument>("Guava takes at most ", most_probes, " probes, not ", shape.probes);
  }
  return {.cells = detail::round_up(shape.cells, word_bits), .probes = shape.probes, .regions = 1};
}

// The operations and their order are Java's, since another rounding could give another size.
geometry guava_layout::plan(std::uint64_t capacity, double rate, unsigned cell_bits) {
  using std::numbers::ln2;
  check_target(capacity, rate);
  const auto keys = static_cast<double>(capacity);
  const double bits = std::trunc(-keys * std::log(rate) / (ln2 * ln2));
  if (bits > static_cast<double>(most_guava_cells)) {
    fail<std::length_error>("a capacity of ", capacity, " at an error rate of ", rate,
                            " is past Guava's limit of 16 GiB");
  }
  const double probes = std::max(1.0, std::round(bits / keys * ln2));
  if (bits == 0 || probes > most_probes) {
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

// Parquet's sizes, and its header and blocks, read and written.
#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bloomery/error.hpp"
#include "bloomery/interop/parquet.hpp"
#include "thrift.hpp"

namespace bloomery::detail::interop {
namespace {

using thrift::type;

constexpr unsigned block_bytes = parquet_layout::block_cells / 8;

struct header_field {
  std::string_view name;
  std::string_view only_member;  ///< Of a union; none for the size.
};

/// By their ids, from 1. All are required.
constexpr std::array<header_field, 4> header_fields = {
    {{"size", ""}, {"algorithm", "BLOCK"}, {"hash", "XXHASH"}, {"compression", "UNCOMPRESSED"}}};

/// Says what the data is, if its `first` byte begins no Thrift field. The form that preceded the
/// specification begins with three little-endian 32-bit fields: a multiple of 32, and two zeros.
[[noreturn]] void refuse_start(reader& in, std::uint8_t first) {
  const std::string start{static_cast<char>(first), in.take<char>(), in.take<char>(),
                          in.take<char>()};
  if (start.starts_with("PAR")) {
    in.refuse(
        "this is a whole Parquet file; give the offset of one of its filters, which is a column "
        "chunk's bloom_filter_offset");
  }
  if (first % block_bytes == 0 && start != std::string(4, '\0') && in.take<std::uint64_t>() == 0) {
    in.refuse("it is in the obsolete Murmur3 form, which has no Thrift header");
  }
  in.refuse("it does not begin with a Thrift header");
}

void take_union(thrift::parser& in, const header_field& known) {
  const std::uint8_t head = in.take_byte();
  if (head == 0) in.refuse("its header names no ", known.name);
  in.take_struct(head, [&](thrift::field member) {
    if (member.id != 1 || member.kind != type::structure) {
      in.refuse("its ", known.name, " is member ", member.id, " of the union, not ",
                known.only_member);
    }
    in.skip(member.kind);
  });
}

/// Returns the bytes of the blocks.
std::uint64_t take_header(thrift::parser& in) {
  const std::uint8_t first = in.take_byte();
  if (first % 16 == 0) refuse_start(in, first);
  std::int64_t size = 0;
  std::bitset<header_fields.size()> seen;
  in.take_struct(first, [&](thrift::field each) {
    const auto index = static_cast<std::size_t>(each.id - 1);
    if (index >= header_fields.size()) return in.skip(each.kind);
    const header_field& known = header_fields[index];
    if (each.kind != (known.only_member.empty() ? type::i32 : type::structure)) {
      in.refuse("its ", known.name, " has the wrong Thrift type, ", static_cast<int>(each.kind));
    }
    seen.set(index);
    if (each.kind == type::structure) return take_union(in, known);
    size = in.take_integer();
  });
  for (std::size_t index = 0; index < seen.size(); ++index) {
    if (!seen[index]) in.refuse("its header names no ", header_fields[index].name);
  }
  if (size <= 0 || size % block_bytes != 0 || !std::in_range<std::int32_t>(size)) {
    in.refuse("its size is ", size, " bytes, not a positive multiple of 32 under 2 GiB");
  }
  return static_cast<std::uint64_t>(size);
}

/// The header counts bytes in a signed 32-bit field.
constexpr std::uint64_t most_parquet_cells =
    (std::uint64_t{1} << 31) * 8 - parquet_layout::block_cells;
/// 128 MiB, where the Java, Rust and C++ implementations stop.
constexpr std::uint64_t most_portable_cells = (std::uint64_t{128} << 20) * 8;

}  // namespace

slice<parquet_layout, cell::bit> parquet_slice::read(const byte_source& source, extent part) {
  thrift::parser in(source, "Parquet");
  const std::uint64_t size = take_header(in);
  return {parquet_layout::fit({.cells = size * 8}), in.take_words(size / sizeof(word), part)};
}

// A field begins with its type and, in the high half, the step from the id before.
std::vector<std::byte> parquet_slice::header() const {
  std::vector<std::byte> bytes{std::byte{0x15}};
  std::uint64_t zigzag = size_bytes() * 2;
  for (; zigzag >= 0x80; zigzag >>= 7)
    bytes.push_back(static_cast<std::byte>(zigzag % 0x80 + 0x80));
  bytes.push_back(static_cast<std::byte>(zigzag));
  // Three unions whose first member is an empty struct, and the end.
  for (const int each : {0x1c, 0x1c, 0, 0, 0x1c, 0x1c, 0, 0, 0x1c, 0x1c, 0, 0, 0}) {
    bytes.push_back(static_cast<std::byte>(each));
  }
  return bytes;
}

geometry parquet_layout::fit(geometry shape, unsigned cell_bits) {
  if (shape.cells > most_parquet_cells) {
    fail<std::length_error>(shape.cells, " cells are past Parquet's limit of 2 GiB");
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
  check_target(capacity, rate);
  for (std::uint64_t cells = block_cells; cells <= most_portable_cells; cells *= 2) {
    const geometry shape = fit({.cells = cells}, cell_bits);
    if (error_rate(shape, static_cast<double>(capacity)) <= rate) return shape;
  }
  fail<std::length_error>("a capacity of ", capacity, " at an error rate of ", rate,
                          " is past the 128 MiB that Parquet's readers accept");
}

// A query fails if any of its eight cells is clear. One key leaves i given lanes' cells clear
// unless it picks their block and hits one, so inclusion and exclusion over i gives the mean of
// (1 - (31/32)^load)^8 over the binomial load of a block, exactly. The terms cancel, but what that
// loses is some 1e-5 of the floor: a key in the same block with the same low 32 bits of its digest.
double parquet_layout::error_rate(const geometry& shape, double keys) {
  const double block_count = parquet_layout(fit(shape)).blocks;
  double rate = std::ldexp(keys / block_count, -32);
  double signed_ways = 1;
  double all_missed = 1;
  for (unsigned clear = 1; clear <= lanes; ++clear) {
    signed_ways = -signed_ways * (lanes - clear + 1) / clear;
    all_missed *= 1 - 1.0 / lane_cells;
    rate += signed_ways * std::expm1(keys * std::log1p((all_missed - 1) / block_count));
  }
  return std::clamp(rate, 0.0, 1.0);
}

}  // namespace bloomery::detail::interop

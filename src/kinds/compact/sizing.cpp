// Only operations that IEEE 754 rounds exactly are used, so that every platform picks one shape.
#include "sizing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <stdexcept>

#include <boost/container/static_vector.hpp>

#include "../../policy/sizing.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail::compact {
namespace {

/// Nearly two terabytes.
constexpr std::uint64_t max_keys = std::uint64_t{1} << 40;

/// That of an entry of `max_length`.
constexpr word least_mass = 2;

/// When a table is at its room, its spare lines are this full on average. Fuller ones pass so much
/// to the tail, at a word a slot, that it costs more than they save.
constexpr double spare_fill = 0.6;

/// Groups of 16 lines are emptier than groups of 8, and so quicker. That is worth this much memory.
constexpr double price_of_speed = 1.02;

std::uint64_t times(std::uint64_t count, double factor) {
  return static_cast<std::uint64_t>(static_cast<double>(count) * factor);
}

/// The mean load at which lines of so many slots pass on what fills the spare lines. A load is near
/// normal, and for z from 0 to 1 a normal variable exceeds z by 0.4 - 0.5 z + 0.18 z^2 on average.
double line_load(unsigned width, unsigned group_bits, unsigned slots) {
  const unsigned spare_slots = slots_in_line(width + line_quotient_bits, 1U << group_bits);
  const double deviation = std::sqrt(slots);
  const double excess = spare_fill * spare_slots / (1U << group_bits) / deviation;
  return slots - deviation * (0.5 - std::sqrt(0.25 - 0.72 * (0.4 - excess))) / 0.36;
}

/// One way to share a packed line between its marks and its slots.
struct line_option {
  std::uint32_t most_quotients = 0;
  double load = 0;
  double lines_for_slot = 0;
};

/// From the most quotients to the most slots. They are worked out once, since their square roots
/// would be most of the time that making a small filter takes.
std::span<const line_option> line_options(unsigned width, unsigned group_bits) {
  using options = boost::container::static_vector<line_option, 8>;
  static const auto all = [] {
    std::array<std::array<options, 2>, max_slot_bits + 1> by_width;
    for (unsigned bits = least_fingerprint_bits; bits <= max_slot_bits; ++bits) {
      for (unsigned slots = slots_in_line(bits, max_line_quotients);
           slots <= slots_in_line(bits, 1); ++slots) {
        for (const unsigned group : {max_group_bits, max_group_bits - 1}) {
          const double load = line_load(bits, group, slots);
          by_width[bits][max_group_bits - group].push_back(
              {std::min(max_line_quotients, line_bits - 1 - slots * (bits + 1)), load, 1 / load});
        }
      }
    }
    return by_width;
  }();
  const options& found = all[width][max_group_bits - group_bits];
  return {found.data(), found.size()};
}

/// With lists for the tail that chance brings, which end where a cache line does.
table_shape with_lists(table_shape shape) {
  // A spare line passes on two thirds of a slot on average, with a deviation of under three.
  const auto spares = static_cast<double>(shape.spare_lines());
  shape.list_words = 8 + static_cast<std::uint32_t>(0.7 * spares + 11 * std::sqrt(spares - 1));
  shape.list_words = static_cast<std::uint32_t>(shape.first_line_word() - header_words);
  return shape;
}

/// More lines have fewer quotients each, whose marks may make way for a slot.
table_shape with_lines(table_shape shape, std::uint64_t slots) {
  const unsigned width = shape.slot_bits();
  std::uint64_t lines = std::min<word>(max_lines, shape.quotients() - 1);
  const std::span options = line_options(width, shape.group_bits);
  for (const line_option& each : options) {
    lines = std::min(lines, std::max(times(slots, each.lines_for_slot) + 1,
                                     divide_up(shape.quotients(), each.most_quotients)));
  }
  shape.lines = static_cast<std::uint32_t>(lines);
  const unsigned quotients = std::min(shape.line_quotients(), max_line_quotients);
  const line_option& chosen =
      options[slots_in_line(width, quotients) - slots_in_line(width, max_line_quotients)];
  shape.room = static_cast<std::uint32_t>(std::max(slots, times(lines, chosen.load)));
  return with_lists(shape);
}

struct lane_sizing {
  /// The mean load of a line when its table is at its room. One line in five is then full.
  double load;
  /// A table whose lines would have fewer quotients doubles its quotients instead.
  unsigned least_quotients;
};

/// An early doubling lowers the rate of 16-bit lanes enough for a thousandfold growth at 1%.
lane_sizing sizing_of(line_format format) {
  return format == line_format::lanes16 ? lane_sizing{27.25, 17} : lane_sizing{13, 16};
}

/// The most keys that a table of lanes with so many quotient bits is meant for.
std::uint64_t most_lane_keys(line_format format, unsigned quotient_bits) {
  return times(word{1} << quotient_bits, sizing_of(format).load) /
         sizing_of(format).least_quotients;
}

unsigned lane_table_quotient_bits(line_format format, std::uint64_t keys) {
  // With fewer, the entries in 16-bit lanes would be too short.
  unsigned bits = least_length + 1 - lane_slot_bits(line_format::lanes16);
  while (most_lane_keys(format, bits) < keys) ++bits;
  return bits;
}

table_shape with_lanes(table_shape shape, std::uint64_t slots) {
  const std::uint64_t slots_at_one = times(shape.quotients(), sizing_of(shape.format).load);
  const auto quotients =
      std::clamp<word>(slots_at_one / std::max<word>(slots, 1), 2, max_lane_quotients);
  shape.lines = static_cast<std::uint32_t>(divide_up(shape.quotients(), quotients));
  shape.room = static_cast<std::uint32_t>(std::max(slots, slots_at_one / shape.line_quotients()));
  return with_lists(shape);
}

/// One that has no lines yet.
table_shape shape_of(line_format format, unsigned quotient_bits, unsigned fingerprint_bits,
                     unsigned count_bits) {
  table_shape shape;
  shape.format = format;
  shape.quotient_bits = static_cast<std::uint8_t>(quotient_bits);
  shape.fingerprint_bits = static_cast<std::uint8_t>(fingerprint_bits);
  shape.count_bits = static_cast<std::uint8_t>(count_bits);
  return shape;
}

/// About so many of an entry's bits, its last one included, are its quotient.
table_shape with_quotient_bits(unsigned bits, unsigned entry_bits) {
  bits = std::clamp(bits, line_quotient_bits, max_quotient_bits);
  bits = std::max(bits, entry_bits - std::min(entry_bits, max_slot_bits));
  return shape_of(line_format::packed, bits,
                  std::max(entry_bits, bits + least_fingerprint_bits) - bits, 0);
}

/// Of tables for so many keys in all: with lanes of that format if the entries fit them, and else
/// packed.
std::uint64_t bytes_for(std::uint64_t keys, unsigned length, unsigned least_depth,
                        line_format format) {
  const unsigned depth = std::max(least_depth, depth_for(keys));
  const std::uint64_t planned = share_of(keys, depth).planned;
  std::optional<table_shape> shape;
  if (format != line_format::packed) shape = lane_shape_for(format, depth, planned, length);
  if (!shape) shape = shape_for(depth, planned, length);
  return shape->word_count() * sizeof(word) << depth;
}

/// Whatever formats its tables come to have, a filter for so many keys takes no more.
std::uint64_t most_bytes_for(std::uint64_t keys, unsigned length, unsigned least_depth,
                             optimize_for goal) {
  const std::uint64_t packed = bytes_for(keys, length, least_depth, line_format::packed);
  if (goal == optimize_for::memory) return packed;
  return std::max(packed, bytes_for(keys, least_length, least_depth, line_format::lanes32));
}

}  // namespace

word budget_for(double error_rate) noexcept {
  return static_cast<word>(std::ldexp(std::min(error_rate, 1.0 / 32), word_bits));
}

// A doubling spends about half of the allowance. The first eight spend alike, so that entries get
// no wider on the way to a thousandfold growth, and each later one spends a seventh of the rest.
word later_allowance(word slack, std::uint64_t keys, std::uint64_t first_keys) noexcept {
  const auto doublings = static_cast<word>(std::bit_width(keys / first_keys / 2));
  return slack / (15 - std::min<word>(doublings, 8)) * 2;
}

unsigned length_for(std::uint64_t keys, word allowance) noexcept {
  const auto unused =
      static_cast<unsigned>(std::bit_width(allowance / std::max<word>(keys, 1) | 2)) - 1;
  return std::max(least_length, word_bits - unused);
}

key_share share_of(std::uint64_t keys, unsigned depth) noexcept {
  if (depth == 0) return {keys, keys};
  const std::uint64_t mean = divide_up(keys, word{1} << depth);
  const std::uint64_t most = mean + static_cast<word>(5 * std::sqrt(static_cast<double>(mean)));
  return {std::max(mean, most - most / 64), most};  // The tail takes the last sixty-fourth.
}

unsigned depth_for(std::uint64_t slots) noexcept {
  unsigned depth = 0;
  while (depth < max_depth && share_of(slots, depth).planned > max_table_slots) ++depth;
  return depth;
}

table_shape resized(table_shape shape, std::uint64_t slots) noexcept {
  shape.group_bits = max_group_bits;
  if (shape.format != line_format::packed) return with_lanes(shape, slots);
  const table_shape quicker = with_lines(shape, slots);
  shape.group_bits = max_group_bits - 1;
  const table_shape fuller = with_lines(shape, slots);
  return quicker.word_count() <= times(fuller.word_count(), price_of_speed) ? quicker : fuller;
}

// With half as many keys, lines of the usual widths have nearly all the quotients that they can.
std::uint64_t end_of_doubling(std::uint64_t keys, line_format format) noexcept {
  if (format != line_format::packed) {
    return most_lane_keys(format, lane_table_quotient_bits(format, keys));
  }
  const std::uint64_t quotients =
      std::bit_ceil(std::max<word>(keys - keys / 6, max_line_quotients));
  return quotients + quotients / 5;
}

table_shape growing_shape_for(unsigned depth, std::uint64_t keys, unsigned length) noexcept {
  const auto bits =
      static_cast<unsigned>(std::bit_width(end_of_doubling(keys, line_format::packed))) - 1;
  return resized(with_quotient_bits(bits, length + 1 - depth), keys);
}

// Marks and fingerprints together are smallest with one or two quotients for each entry.
table_shape shape_for(unsigned depth, std::uint64_t keys, unsigned length) noexcept {
  const auto bits = static_cast<unsigned>(std::bit_width(keys | 1));
  const table_shape shorter_runs = resized(with_quotient_bits(bits, length + 1 - depth), keys);
  const table_shape fewer_marks = resized(with_quotient_bits(bits - 1, length + 1 - depth), keys);
  return shorter_runs.word_count() <= fewer_marks.word_count() ? shorter_runs : fewer_marks;
}

std::optional<table_shape> lane_shape_for(line_format format, unsigned depth, std::uint64_t keys,
                                          unsigned length) noexcept {
  unsigned bits = lane_table_quotient_bits(format, keys);
  const unsigned slot_bits = lane_slot_bits(format);
  const bool is_narrow = format == line_format::lanes16;
  // Twice the quotients leave 16-bit lanes half empty at worst, which is no larger than 32-bit
  // ones.
  if (is_narrow && depth + bits + slot_bits == length) ++bits;
  const unsigned least = is_narrow ? slot_bits : least_fingerprint_bits;
  const unsigned fingerprint_bits = std::max(length + 1, depth + bits + least) - depth - bits;
  if (bits > max_lane_table_quotient_bits || fingerprint_bits > slot_bits) return std::nullopt;
  return resized(shape_of(format, bits, fingerprint_bits, slot_bits - fingerprint_bits), keys);
}

void check_first_size(std::uint64_t capacity, double error_rate) {
  check_target(capacity, error_rate);
  if (capacity > max_keys) {
    fail<std::length_error>("a capacity of ", capacity, " is past the limit of ", max_keys,
                            " keys for a compact filter");
  }
  layout::check_within_reach(capacity, error_rate);
}

std::uint64_t first_size_bytes(const compact_settings& settings) {
  const std::uint64_t keys = settings.reserved;
  if (prefers_lanes16(settings)) return bytes_for(keys, least_length, 0, line_format::lanes16);
  const unsigned depth = depth_for(keys);
  const unsigned length = length_for(share_of(keys, depth).planned,
                                     first_allowance(budget_for(settings.error_rate) >> depth));
  return bytes_for(
      keys, length, 0,
      settings.goal == optimize_for::speed ? line_format::lanes32 : line_format::packed);
}

// As if each table had all the mass that it is allowed, which leaves the least for later ones.
std::uint64_t reach_from(growth_point start, std::uint64_t first_keys,
                         const compact_settings& settings, unsigned least_depth) {
  // Elders and their markers take a share of the memory that is up to four times the rate.
  const std::uint64_t cap = settings.growth.max_bytes;
  const std::uint64_t max_bytes = cap - 4 * scale(budget_for(settings.error_rate), cap);
  auto [keys, slack] = start;
  while (keys < max_keys) {
    const std::uint64_t next = times(keys, small_step) + 1;
    const word allowance = later_allowance(slack, keys, first_keys);
    // A table that grows is built for the end of its doubling, and has a few slots for repeats.
    const unsigned length = length_for(
        std::max(2 * next, end_of_doubling(0, line_format::packed) << least_depth), allowance);
    const std::uint64_t slots = times(next, large_step) + (slots_for_repeats << least_depth);
    if (most_bytes_for(slots, length, least_depth, settings.goal) > max_bytes) return keys;
    const word spent = std::max(stretched(allowance) / next, least_mass) * (next - keys);
    if (spent > slack) {  // The first table to run out is the one that chance gave the most keys.
      const unsigned depth = std::max(least_depth, depth_for(keys));
      return keys - std::min(keys, (share_of(keys, depth).most << depth) - keys);
    }
    slack -= spent;
    keys = next;
  }
  return max_keys;
}

std::uint64_t reach_of_growth(const compact_settings& settings, unsigned least_depth) {
  const std::uint64_t capacity = settings.first_capacity;
  const word budget = budget_for(settings.error_rate);
  const word spent = std::min(budget, std::max(first_allowance(budget), least_mass * capacity));
  const word left = prefers_lanes16(settings) ? reserve_after_lanes16(budget) : budget - spent;
  return reach_from({capacity, left}, capacity, settings, least_depth);
}

growth_point when_full(const table& of) noexcept {
  const table_header& header = of.header();
  const word mass = of.new_mass;
  const word more = std::min<word>(of.shape.room - std::min(header.used, of.shape.room),
                                   header.rate.slack_for(of.format) / mass);
  const word slack = std::min(header.rate.slack() - more * mass, ~word{0} >> of.range.depth);
  return {(header.used + more) << of.range.depth, slack << of.range.depth};
}

}  // namespace bloomery::detail::compact

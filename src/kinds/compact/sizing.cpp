// The sizing rules of the compact filter. They use only operations that IEEE 754 rounds exactly, so
// that every platform chooses the same geometry and stores the same bytes.
#include "sizing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <stdexcept>

#include <boost/container/static_vector.hpp>

#include "../../policy/sizing.hpp"
#include "bloomery/error.hpp"
#include "bloomery/policy/allocator.hpp"

namespace bloomery::detail::compact {
namespace {

/// A filter of this many keys takes nearly two terabytes.
constexpr std::uint64_t max_keys = std::uint64_t{1} << 40;

/// The mean load factor of the overflow lines in a full table. Fuller ones would send so many slots
/// to the stash, at a word each, that the table would be larger.
constexpr double overflow_load_factor = 0.6;

/// Lines are less full, and so faster, if 16 of them share an overflow line than if 8 do. Groups of
/// 16 are chosen unless they make the table larger by more than this factor.
constexpr double memory_for_speed = 1.02;

std::uint64_t times(std::uint64_t count, double factor) {
  return static_cast<std::uint64_t>(static_cast<double>(count) * factor);
}

/// Returns the mean number of slots per line at which the overflow lines reach
/// `overflow_load_factor`. The number of slots that map to a line has a nearly normal distribution,
/// and for z from 0 to 1 a standard normal variable exceeds z by 0.4 - 0.5 z + 0.18 z^2 on average.
/// This function solves that for z.
double line_load(unsigned width, unsigned group_bits, unsigned slots) {
  const unsigned overflow_slots = slots_in_line(width + packed_tag_bits, 1U << group_bits);
  const double deviation = std::sqrt(slots);
  const double excess = overflow_load_factor * overflow_slots / (1U << group_bits) / deviation;
  return slots - deviation * (0.5 - std::sqrt(0.25 - 0.72 * (0.4 - excess))) / 0.36;
}

/// One way to divide a packed line between marks and slots.
struct line_option {
  std::uint32_t max_quotients = 0;
  double load = 0;  ///< The mean slots per line in a full table.
  double lines_per_slot = 0;
};

/// Returns the options for one slot width, from the most quotients to the most slots. They are
/// computed once, since their square roots would be most of the time that it takes to construct a
/// small filter.
std::span<const line_option> line_options(unsigned width, unsigned group_bits) {
  using options = boost::container::static_vector<line_option, 8>;
  static const auto all = [] {
    std::array<std::array<options, 2>, max_slot_bits + 1> by_width;
    for (unsigned bits = min_fingerprint_bits; bits <= max_slot_bits; ++bits) {
      for (unsigned slots = slots_in_line(bits, max_quotients_per_packed_line);
           slots <= slots_in_line(bits, 1); ++slots) {
        for (const unsigned group : {max_group_bits, max_group_bits - 1}) {
          const double load = line_load(bits, group, slots);
          by_width[bits][max_group_bits - group].push_back(
              {std::min(max_quotients_per_packed_line, line_bits - 1 - slots * (bits + 1)), load,
               1 / load});
        }
      }
    }
    return by_width;
  }();
  const options& matching = all[width][max_group_bits - group_bits];
  return {matching.data(), matching.size()};
}

/// Sets `list_words` for the stash that random keys produce, rounded up so that the lists end at a
/// cache line boundary.
table_geometry with_lists(table_geometry shape) {
  // An overflow line sends two thirds of a slot to the stash on average, with a standard deviation
  // under three.
  const auto overflow_lines = static_cast<double>(shape.overflow_lines());
  shape.list_words =
      8 + static_cast<std::uint32_t>(0.7 * overflow_lines + 11 * std::sqrt(overflow_lines - 1));
  shape.list_words = static_cast<std::uint32_t>(shape.first_line_word() - header_words);
  return shape;
}

/// Gives a packed geometry the fewest lines that hold `slots` slots. With more lines, each has
/// fewer quotients, and the marks that this saves may make space for another slot.
table_geometry with_packed_lines(table_geometry shape, std::uint64_t slots) {
  const unsigned width = shape.slot_bits();
  std::uint64_t lines = std::min<word>(max_lines, shape.quotients() - 1);
  const std::span options = line_options(width, shape.group_bits);
  for (const line_option& option : options) {
    lines = std::min(lines, std::max(times(slots, option.lines_per_slot) + 1,
                                     divide_up(shape.quotients(), option.max_quotients)));
  }
  shape.lines = static_cast<std::uint32_t>(lines);
  const unsigned quotients = std::min(shape.quotients_per_line(), max_quotients_per_packed_line);
  const line_option& chosen = options[slots_in_line(width, quotients) -
                                      slots_in_line(width, max_quotients_per_packed_line)];
  shape.slot_capacity = static_cast<std::uint32_t>(std::max(slots, times(lines, chosen.load)));
  return with_lists(shape);
}

struct lane_sizing {
  /// The mean slots per line in a full table. One line in five is then full.
  double load;
  /// A table that would have fewer quotients per line doubles its quotients instead.
  unsigned min_quotients;
};

/// 16-bit lanes double slightly early, which lowers their false-positive rate enough for a
/// thousandfold growth at 1%.
lane_sizing sizing_of(line_format format) {
  return format == line_format::lanes16 ? lane_sizing{27.25, 17} : lane_sizing{13, 16};
}

/// Returns the number of keys at which a table of lanes doubles its quotients.
std::uint64_t max_keys_in_lanes(line_format format, unsigned quotient_bits) {
  return times(word{1} << quotient_bits, sizing_of(format).load) / sizing_of(format).min_quotients;
}

/// Returns the fewest quotient bits with which a table of lanes holds `keys` keys.
unsigned choose_quotient_bits(line_format format, std::uint64_t keys) {
  // With fewer, an entry in a 16-bit lane would be shorter than `min_entry_length`.
  unsigned bits = min_entry_length + 1 - slot_bits_of(line_format::lanes16);
  while (max_keys_in_lanes(format, bits) < keys) ++bits;
  return bits;
}

/// Gives a geometry of lanes the most quotients per line at which it holds `slots` slots.
table_geometry with_lanes(table_geometry shape, std::uint64_t slots) {
  const std::uint64_t slots_at_one_quotient =
      times(shape.quotients(), sizing_of(shape.format).load);
  const auto quotients = std::clamp<word>(slots_at_one_quotient / std::max<word>(slots, 1), 2,
                                          max_quotients_per_lane_line);
  shape.lines = static_cast<std::uint32_t>(divide_up(shape.quotients(), quotients));
  shape.slot_capacity = static_cast<std::uint32_t>(
      std::max(slots, slots_at_one_quotient / shape.quotients_per_line()));
  return with_lists(shape);
}

/// Returns a geometry that has no lines yet.
table_geometry shape_of(line_format format, unsigned quotient_bits, unsigned fingerprint_bits,
                        unsigned count_bits) {
  table_geometry shape;
  shape.format = format;
  shape.quotient_bits = static_cast<std::uint8_t>(quotient_bits);
  shape.fingerprint_bits = static_cast<std::uint8_t>(fingerprint_bits);
  shape.count_bits = static_cast<std::uint8_t>(count_bits);
  return shape;
}

/// Divides what a packed table at `depth` stores of an entry, its terminator included, between
/// quotient and fingerprint. The quotient gets `bits` bits, as far as the limits allow.
table_geometry with_quotient_bits(line_format format, unsigned bits, unsigned depth,
                                  unsigned length) {
  const bool is_set = format == line_format::digest_set;
  const unsigned entry_bits = (is_set ? max_entry_length : length) + 1 - depth;
  const unsigned count_bits = is_set ? 1 : 0;
  bits = std::clamp(bits, packed_tag_bits, max_quotient_bits);
  bits = std::max(bits, entry_bits - std::min(entry_bits, max_slot_bits - count_bits));
  return shape_of(format, bits, std::max(entry_bits, bits + min_fingerprint_bits) - bits,
                  count_bits);
}

/// Returns the size of a filter for `keys` entries of `length` bits. Its tables have `format` if
/// the entries fit that, and are packed otherwise.
std::uint64_t bytes_for(std::uint64_t keys, unsigned length, unsigned min_depth,
                        line_format format) {
  const unsigned depth = std::max(min_depth, depth_for(keys));
  const std::uint64_t planned = keys_per_table(keys, depth).planned;
  std::optional<table_geometry> shape =
      has_lanes(format) ? lane_shape_for(format, depth, planned, length)
                        : smallest_packed_shape_for(format, depth, planned, length);
  if (!shape) shape = smallest_packed_shape_for(line_format::packed, depth, planned, length);
  return shape->word_count() * sizeof(word) << depth;
}

/// Returns an upper bound on `bytes_for`, whatever formats the tables come to have.
std::uint64_t max_bytes_for(std::uint64_t keys, unsigned length, unsigned min_depth,
                            const compact_settings& settings) {
  const std::uint64_t packed = bytes_for(keys, length, min_depth, packed_format_for(settings));
  if (!prefers_lanes(settings)) return packed;
  return std::max(packed, bytes_for(keys, min_entry_length, min_depth, line_format::lanes32));
}

}  // namespace

std::uint64_t max_slots_at(unsigned depth, const compact_settings& settings) noexcept {
  if (!settings.is_digest_set()) return max_table_slots;
  // The number of tables and their size grow alike, since each split moves every table's handle.
  constexpr std::uint64_t max_slots_at_first = 6000;
  return std::min(max_table_slots, max_slots_at_first << depth / 2);
}

// A doubling spends about half of its allowance, since half of its keys are there already. The
// first eight doublings spend equal amounts, so that slots get no wider on the way to a
// thousandfold growth. Each later one spends a seventh of the budget that remains.
word later_allowance(word remaining, std::uint64_t keys, std::uint64_t first_keys) noexcept {
  const auto doublings = static_cast<word>(std::bit_width(keys / first_keys / 2));
  return remaining / (15 - std::min<word>(doublings, 8)) * 2;
}

unsigned length_for(std::uint64_t keys, word allowance) noexcept {
  const auto dropped_bits =
      static_cast<unsigned>(std::bit_width(allowance / std::max<word>(keys, 1) | 2)) - 1;
  return std::max(min_entry_length, word_bits - dropped_bits);
}

key_estimate keys_per_table(std::uint64_t keys, unsigned depth) noexcept {
  if (depth == 0) return {keys, keys};
  const std::uint64_t mean = divide_up(keys, word{1} << depth);
  const std::uint64_t upper_bound =
      mean + static_cast<word>(5 * std::sqrt(static_cast<double>(mean)));
  // The lines need no space for the last sixty-fourth of the upper bound, which can overflow.
  return {std::max(mean, upper_bound - upper_bound / 64), upper_bound};
}

unsigned depth_for(std::uint64_t slots) noexcept {
  unsigned depth = 0;
  while (depth < max_depth && keys_per_table(slots, depth).planned > max_table_slots) ++depth;
  return depth;
}

table_geometry with_lines_for(table_geometry shape, std::uint64_t slots) noexcept {
  shape.group_bits = max_group_bits;
  if (has_lanes(shape.format)) return with_lanes(shape, slots);
  const table_geometry large_groups = with_packed_lines(shape, slots);
  shape.group_bits = max_group_bits - 1;
  const table_geometry small_groups = with_packed_lines(shape, slots);
  return large_groups.word_count() <= times(small_groups.word_count(), memory_for_speed)
             ? large_groups
             : small_groups;
}

// A packed table doubles at 1.2 keys per quotient. With half as many keys, as it has just after
// that, lines of the usual slot widths have nearly `max_quotients_per_packed_line` quotients.
std::uint64_t end_of_doubling(std::uint64_t keys, line_format format) noexcept {
  if (has_lanes(format)) {
    return max_keys_in_lanes(format, choose_quotient_bits(format, keys));
  }
  const std::uint64_t quotients =
      std::bit_ceil(std::max<word>(keys - keys / 6, max_quotients_per_packed_line));
  return quotients + quotients / 5;
}

table_geometry growing_packed_shape_for(line_format format, unsigned depth, std::uint64_t keys,
                                        unsigned length) noexcept {
  const auto bits =
      static_cast<unsigned>(std::bit_width(end_of_doubling(keys, line_format::packed))) - 1;
  return with_lines_for(with_quotient_bits(format, bits, depth, length), keys);
}

// Marks and fingerprints together are smallest with one or two quotients per entry.
table_geometry smallest_packed_shape_for(line_format format, unsigned depth, std::uint64_t keys,
                                         unsigned length) noexcept {
  const auto bits = static_cast<unsigned>(std::bit_width(keys | 1));
  const table_geometry shorter_runs =
      with_lines_for(with_quotient_bits(format, bits, depth, length), keys);
  const table_geometry fewer_marks =
      with_lines_for(with_quotient_bits(format, bits - 1, depth, length), keys);
  return shorter_runs.word_count() <= fewer_marks.word_count() ? shorter_runs : fewer_marks;
}

std::optional<table_geometry> lane_shape_for(line_format format, unsigned depth, std::uint64_t keys,
                                             unsigned length) noexcept {
  unsigned bits = choose_quotient_bits(format, keys);
  const unsigned slot_bits = slot_bits_of(format);
  const bool is_lanes16 = format == line_format::lanes16;
  // If the entries are one bit too long for 16-bit lanes, the quotients are doubled. That leaves
  // the lanes half empty at worst, which is still no larger than 32-bit lanes.
  if (is_lanes16 && depth + bits + slot_bits == length) ++bits;
  const unsigned min_bits = is_lanes16 ? slot_bits : min_fingerprint_bits;
  const unsigned fingerprint_bits = std::max(length + 1, depth + bits + min_bits) - depth - bits;
  if (bits > max_quotient_bits_with_lanes || fingerprint_bits > slot_bits) return std::nullopt;
  return with_lines_for(shape_of(format, bits, fingerprint_bits, slot_bits - fingerprint_bits),
                        keys);
}

void check_capacity_and_rate(std::uint64_t capacity, double error_rate) {
  check_target(capacity, error_rate);
  if (capacity > max_keys) {
    fail<std::length_error>("a capacity of ", capacity, " is past the limit of ", max_keys,
                            " keys for a compact filter");
  }
  layout::check_rate_achievable(capacity, error_rate);
}

std::uint64_t first_size_bytes(const compact_settings& settings, unsigned min_depth) {
  const std::uint64_t keys = settings.reserved;
  min_depth = min_table_depth(settings, min_depth);
  if (prefers_lanes16(settings)) {
    return bytes_for(keys, min_entry_length, min_depth, line_format::lanes16);
  }
  const unsigned depth = std::max(min_depth, depth_for(keys));
  const unsigned length =
      length_for(keys_per_table(keys, depth).planned,
                 first_allowance(budget_limit_for(settings.error_rate) >> depth));
  return bytes_for(keys, length, min_depth,
                   prefers_lanes(settings) ? line_format::lanes32 : packed_format_for(settings));
}

void check_memory_cap(const compact_settings& settings, const compact_policy& policy,
                      std::uint64_t bytes) {
  if (bytes <= settings.max_bytes || !policy.enforces_cap) return;
  fail<std::length_error>("the filter would take ", bytes, " bytes, past its memory cap of ",
                          settings.max_bytes);
}

void check_reserved_memory(const compact_settings& settings, const compact_policy& policy) {
  const std::uint64_t bytes = first_size_bytes(settings);
  check_memory_cap(settings, policy, bytes);
  if (policy.uses_heap) check_heap_can_allocate(bytes);
}

// Simulates growth in the worst case, in which each table spends its whole allowance.
std::uint64_t max_capacity_from(growth_point start, std::uint64_t first_keys,
                                const compact_settings& settings, unsigned min_depth) {
  // Void entries and their markers take a share of the memory of up to four times the
  // false-positive rate.
  const std::uint64_t cap = settings.max_bytes;
  const std::uint64_t max_bytes = cap - 4 * scale(budget_limit_for(settings.error_rate), cap);
  min_depth = min_table_depth(settings, min_depth);
  auto [keys, remaining] = start;
  while (keys < max_keys) {
    const std::uint64_t next = times(keys, small_step) + 1;
    // The entries of a digest set cost the least that any can, which takes no allowance.
    const word allowance =
        settings.is_digest_set() ? 0 : later_allowance(remaining, keys, first_keys);
    // A growing table is built for the end of its doubling, and has a few slots for repeats.
    const unsigned length = length_for(
        std::max(2 * next, end_of_doubling(0, line_format::packed) << min_depth), allowance);
    const std::uint64_t slots = times(next, large_step) + (slots_for_repeats << min_depth);
    if (max_bytes_for(slots, length, min_depth, settings) > max_bytes) return keys;
    const word spent = std::max(with_tolerance(allowance) / next, min_coverage) * (next - keys);
    if (spent > remaining) {  // The first table to run out is the one that chance gave most keys.
      const unsigned depth = std::max(min_depth, depth_for(keys));
      return keys - std::min(keys, (keys_per_table(keys, depth).upper_bound << depth) - keys);
    }
    remaining -= spent;
    keys = next;
  }
  return max_keys;
}

std::uint64_t max_capacity_when_new(const compact_settings& settings, unsigned min_depth) {
  const std::uint64_t capacity = settings.first_capacity;
  const word limit = budget_limit_for(settings.error_rate);
  const word allowance = settings.is_digest_set() ? 0 : first_allowance(limit);
  const word spent = std::min(limit, std::max(allowance, min_coverage * capacity));
  const word remaining = prefers_lanes16(settings)
                             ? limit - error_budget{.limit = limit}.lanes16_limit()
                             : limit - spent;
  return max_capacity_from({capacity, remaining}, capacity, settings, min_depth);
}

growth_point point_when_full(const hash_table& table) noexcept {
  const table_header& header = table.header();
  const word coverage = table.new_entry_coverage;
  const word more_keys =
      std::min<word>(table.shape.slot_capacity - std::min(header.used, table.shape.slot_capacity),
                     header.budget.remaining_for(table.format) / coverage);
  const word remaining =
      std::min(header.budget.remaining() - more_keys * coverage, ~word{0} >> table.range.depth);
  return {(header.used + more_keys) << table.range.depth, remaining << table.range.depth};
}

}  // namespace bloomery::detail::compact

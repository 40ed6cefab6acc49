#include "builder.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "bloomery/error.hpp"
#include "calls.hpp"
#include "census.hpp"

namespace bloomery::detail::compact {
namespace {

/// Digests that crowd in part of a table end up in its tail, where each change moves the rest. So
/// a table is split if it has more there than chance would bring, and this many beside.
constexpr std::uint64_t tail_before_split = 1024;
/// The same for a table that cannot be split any further.
constexpr std::uint64_t tail_before_refusal = 1U << 16;

struct attempt {
  table made;
  std::uint64_t tail_size;
  bool fits;  ///< If the lists are too short for the tail, the table is of no use.
};

attempt try_shape(std::span<const entry> entries, const census& counted, digest_range range,
                  table_shape shape, const compact_policy& policy) {
  table made(range, shape, policy);
  table_header& header = made.header();
  header.inserts = counted.inserts;
  const slot_counts held = counted.with_count_bits(shape.count_bits);
  header.used = static_cast<std::uint32_t>(held.slots);
  header.second_slots = static_cast<std::uint32_t>(held.second_slots);
  const auto [ledger, tail] =
      calls(shape.format).pack(entries, counted.markers, header.used, &made);
  const bool fits = made.take_lists(ledger, tail);
  return {std::move(made), tail.size(), fits};
}

/// How many times as dense the entries are where they lie as over the whole range. Keys that come
/// in the order of their digests need entries that are long enough for that.
std::uint64_t crowding(digest_range range, std::span<const entry> entries) {
  constexpr std::size_t enough_to_tell = 32;
  if (entries.size() < enough_to_tell) return 1;
  const word spread = entries.back().bits - entries.front().bits;
  return std::min<word>((range.last() - range.first) / spread, word{1} << 32);
}

}  // namespace

key_share builder::room_for(std::uint64_t used, digest_range range) const noexcept {
  const key_share reserved = share_of(settings.reserved, range.depth);
  if (used < reserved.most) return reserved;
  double step = why == purpose::fit || why == purpose::keep ? 1 : small_step;
  if (why == purpose::grow && settings.goal == optimize_for::speed) {
    step = lanes_step;
  } else if (why == purpose::grow && range.depth >= 3) {
    step = large_step;
    // The first step of a doubling is of any size, and puts the tables out of step.
    if (static_cast<double>(used) * step >
            static_cast<double>(end_of_doubling(used, line_format::packed)) ||
        used <= reserved.most + reserved.most / 32) {
      step -= (step - 1) * static_cast<double>(mix(range.first + used, {}).value % 240) / 256;
    }
  }
  const auto slots =
      static_cast<std::uint64_t>(static_cast<double>(used) * step) + slots_for_repeats;
  return {slots, slots};
}

bool builder::is_past_reserved(std::uint64_t keys, digest_range range) const noexcept {
  return keys > share_of(settings.reserved, range.depth).most;
}

word builder::allowance(digest_range range, std::uint64_t keys, rate_account rate) const noexcept {
  const bool is_reserved = !is_past_reserved(keys, range);
  if (why == purpose::keep || why == purpose::repair || (why == purpose::grow && is_reserved)) {
    return rate.slack();
  }
  if (is_reserved && rate.mass <= rate.limit / 8) return first_allowance(rate.slack());
  return later_allowance(rate.slack(), keys << range.depth,
                         std::max(settings.reserved, settings.first_capacity));
}

std::optional<table_shape> builder::plan(line_format format, digest_range range, std::uint64_t keys,
                                         rate_account rate, unsigned least) const noexcept {
  const bool grows = why == purpose::grow && is_past_reserved(keys, range);
  unsigned bits = std::max(length, least);
  if (format != line_format::lanes16) {
    const std::uint64_t most_keys = grows ? end_of_doubling(keys, format) : keys;
    bits = std::max(bits, length_for(most_keys, allowance(range, keys, rate)));
  }
  if (format != line_format::packed) return lane_shape_for(format, range.depth, keys, bits);
  return grows ? growing_shape_for(range.depth, keys, bits) : shape_for(range.depth, keys, bits);
}

word builder::affordable_slots(digest_range range, table_shape shape, std::uint64_t used,
                               std::uint64_t planned, rate_account rate) const noexcept {
  const unsigned mass_bits = word_bits - shape.length(range.depth);
  if (shape.format == line_format::lanes16) {
    return used + (rate.slack_for(shape.format) >> mass_bits);
  }
  const word allowed = allowance(range, planned, rate);
  return std::min(is_past_reserved(planned, range) ? stretched(allowed) : allowed,
                  most_to_spend(rate.slack())) >>
         mass_bits;
}

// Whole lines give a small table several times the room that its entries' length was chosen for.
table_shape builder::with_room(digest_range range, table_shape shape, std::uint64_t used,
                               rate_account rate) const noexcept {
  const key_share wanted = room_for(used, range);
  shape = resized(shape, wanted.planned);
  const word affordable = affordable_slots(range, shape, used, wanted.planned, rate);
  shape.room =
      static_cast<std::uint32_t>(std::max(wanted.most, std::min<word>(shape.room, affordable)));
  return shape;
}

bool builder::suits_lanes16(digest_range range, table_shape shape, slot_counts held,
                            rate_account rate) const noexcept {
  const key_share wanted = room_for(held.slots, range);
  // Entries that are cut to fit may take some of the reserve, even if no new one comes.
  return has_few_repeats(held) && rate.mass <= rate.limit - reserve_after_lanes16(rate.limit) &&
         affordable_slots(range, shape, held.slots, wanted.planned, rate) >= wanted.most;
}

builder::choice builder::choose(digest_range range, std::span<const entry> entries,
                                rate_account rate) const {
  const std::uint64_t keys = room_for(entries.size(), range).planned;
  const std::uint64_t density = crowding(range, entries);
  const unsigned for_crowds =
      density > 1 ? length_for(keys * density, later_allowance(rate.slack(), 1, 1)) : 0;
  if (const std::optional narrow = prefers_lanes16(settings)
                                       ? plan(line_format::lanes16, range, keys, rate, for_crowds)
                                       : std::nullopt) {
    census counted(entries, range.depth + narrow->quotient_bits);
    rate_account when_cut = rate;
    if (cuts_entries())
      when_cut.mass = static_cast<word>(mass_of(entries, narrow->length(range.depth)));
    if (suits_lanes16(range, *narrow, counted.with_count_bits(0), when_cut)) {
      return {*narrow, std::move(counted)};
    }
  }

  const std::uint64_t keys_to_come = keys - std::min<std::uint64_t>(keys, entries.size());
  const unsigned least =
      std::max(for_crowds, length_for(keys_to_come, most_to_spend(rate.slack())));
  if (const std::optional wide = settings.goal == optimize_for::speed
                                     ? plan(line_format::lanes32, range, keys, rate, least)
                                     : std::nullopt) {
    census counted(entries, range.depth + wide->quotient_bits);
    if (counted.best_count_bits(room_for(0, range).planned, *wide) <= wide->count_bits) {
      return {*wide, std::move(counted)};
    }
  }
  return {*plan(line_format::packed, range, keys, rate, least), std::nullopt};
}

void builder::build(digest_range range, std::span<entry> entries, rate_account rate,
                    table_list& out) const {
  const bool can_split = range.depth < max_depth;
  if (range.depth < stripe_depth(policy) ||
      (room_for(entries.size(), range).planned > max_table_slots && can_split)) {
    split(range, entries, rate, out);
    return;
  }
  auto [shape, counted] = choose(range, entries, rate);
  if (cuts_entries()) {
    entries = tidy(entries, shape.length(range.depth));
    rate.mass = static_cast<word>(mass_of(entries));
  }
  if (cuts_entries() || !counted) counted.emplace(entries, range.depth + shape.quotient_bits);
  if (shape.format == line_format::packed) {
    shape.count_bits = counted->best_count_bits(room_for(0, range).planned, shape);
  }
  const slot_counts held = counted->with_count_bits(shape.count_bits);
  shape = with_room(range, shape, held.slots, rate);
  // Large counts and a long tail tend to go on growing, but elders do not.
  shape.list_words += static_cast<std::uint32_t>(4 * held.ledger_size - 2 * counted->elders.size());
  attempt first = try_shape(entries, *counted, range, shape, policy);
  if (first.tail_size > (can_split ? tail_before_split : tail_before_refusal) + shape.room / 32) {
    if (!can_split) {
      fail<std::length_error>("too many digests begin with the same bits: ", cure_for_crowds);
    }
    split(range, entries, rate, out);
    return;
  }
  if (!first.fits || first.made.free_list_words() < first.tail_size / 2 + list_words_for_change) {
    shape.list_words += static_cast<std::uint32_t>(2 * first.tail_size);
    first = try_shape(entries, *counted, range, shape, policy);
  }
  finish(first.made, rate);
  out.push_back(std::move(first.made));
}

void builder::split(digest_range range, std::span<entry> entries, rate_account rate,
                    table_list& out) const {
  const auto middle = std::ranges::lower_bound(entries, range.half(1).first, {}, &entry::bits);
  const auto [lower, upper] =
      halves_of(rate, static_cast<word>(mass_of({entries.begin(), middle})));
  build(range.half(0), {entries.begin(), middle}, lower, out);
  build(range.half(1), {middle, entries.end()}, upper, out);
}

void builder::finish(const table& made, rate_account rate) const noexcept {
  table_header& header = made.header();
  header.rate = repaid(rate, made.range.depth, settings.error_rate);
  // A table that cannot shrink still needs the mark while it has a loan to pay off.
  const bool is_reserved = header.used < share_of(settings.reserved, made.range.depth).most;
  header.shrink_at = is_reserved && header.rate.loan == 0 ? 0 : shrink_mark(header.used);
}

}  // namespace bloomery::detail::compact

#include "builder.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "bloomery/error.hpp"
#include "calls.hpp"

namespace bloomery::detail::compact {
namespace {

/// Digests that crowd in part of a table end up in its tail, where each change moves the rest. So
/// a table is split if it has more there than chance would bring, and this many beside.
constexpr std::uint64_t tail_before_split = 1024;
/// The same for a table that cannot be split any further.
constexpr std::uint64_t tail_before_refusal = 1U << 16;

/// What has to be known of all entries before the first is packed.
struct census {
  census(std::span<const entry> entries, unsigned address_bits) {
    const word past_address = ~word{0} >> 1 >> address_bits;
    word all_mass = 0;
    std::uint64_t repeats = 0;
    for (const entry each : entries) {
      all_mass += each.mass();
      if ((each.bits & past_address) == 0) [[unlikely]]
        elders.push_back(each);
      if (each.count == 1) [[likely]]
        continue;
      repeats += each.count - 1;
      ++by_count_bits[static_cast<unsigned>(std::bit_width(each.count - 1))];
    }
    mass = all_mass;
    inserts = entries.size() + repeats;
  }

  word mass;
  std::uint64_t inserts;
  entry_list elders;
  std::array<std::uint64_t, word_bits + 1> by_count_bits{};  ///< That one slot would need for it.
};

/// Those with which a table of at least so many slots is smallest.
std::uint8_t count_bits_for(const census& counted, std::uint64_t entries, std::uint64_t least_slots,
                            table_shape shape) {
  constexpr std::uint64_t marks_and_waste = 4;                  // In bits a slot.
  constexpr std::uint64_t ledger_bits = 2 * 8 * sizeof(entry);  // With as much again free.
  const unsigned most =
      std::min(max_slot_bits, word_bits - shape.quotient_bits) - shape.fingerprint_bits;
  std::pair<std::uint64_t, unsigned> best{~word{0}, 0};
  std::uint64_t in_ledger = 0;
  for (unsigned bits = word_bits; bits-- != 0;) {
    const std::uint64_t second_slots = in_ledger + counted.by_count_bits[bits + 1];
    const std::uint64_t slots = std::max(least_slots, entries + second_slots);
    const std::uint64_t cost =
        slots * (shape.fingerprint_bits + bits + marks_and_waste) + in_ledger * ledger_bits;
    if (bits <= most) best = std::min(best, {cost, bits});
    in_ledger = second_slots;
  }
  return static_cast<std::uint8_t>(best.second);
}

/// A marker for each quotient that an elder covers, in ascending order.
std::vector<word> markers_for(entry_list elders, unsigned address_bits) {
  std::ranges::sort(elders, {}, [](entry each) { return std::pair(each.first(), each.length()); });
  const word step = word{1} << (word_bits - address_bits);
  std::vector<word> markers;
  for (const entry& each : elders) {
    if (!markers.empty() && markers.back() > each.first()) continue;  // It lies within another.
    for (word offset = step / 2; offset < each.mass(); offset += step) {
      markers.push_back(each.first() + offset);
    }
  }
  return markers;
}

packed pack_for(std::span<const entry> entries, const census& counted, unsigned depth,
                table_shape shape) {
  packed slots =
      calls().pack(entries, markers_for(counted.elders, depth + shape.quotient_bits), depth, shape);
  slots.inserts = counted.inserts;
  return slots;
}

struct attempt {
  table made;
  std::uint64_t tail_size;
  bool fits;  ///< If the lists are too short for the tail, the table is of no use.
};

attempt try_shape(const packed& slots, digest_range range, table_shape shape,
                  const compact_policy& policy) {
  table made(range, shape, policy);
  const std::vector<word> tail = calls().cut(&slots.all, &made);
  const bool fits = 2 * slots.ledger.size() + tail.size() <= shape.list_words;
  if (fits) {
    table_header& header = made.header();
    header.inserts = slots.inserts;
    header.used = static_cast<std::uint32_t>(slots.all.count);
    header.second_slots = slots.second_slots;
    header.ledger_size = static_cast<std::uint32_t>(slots.ledger.size());
    header.tail_size = static_cast<std::uint32_t>(tail.size());
    std::ranges::copy(slots.ledger, made.ledger().begin());
    std::ranges::copy(tail, made.tail().begin());
  }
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

entry_list entries_of(const table& in, digest_range range) {
  const bool is_part = range.depth > in.range.depth;
  if (!is_part) range = in.range;
  const runs all = calls().flatten(&in, in.number_of(in.home_of(range.first).line),
                                   in.number_of(in.home_of(range.last()).line) + 1);
  entry_list entries =
      calls().unpack(&in, &all, is_part ? within(range, in.ledger()) : in.ledger());
  if (!is_part) return entries;
  const std::span<const entry> wanted = within(range, entries);
  return {wanted.begin(), wanted.end()};
}

entry_list entries_of(std::span<const table> tables, digest_range range) {
  const auto last_digest = [](const table& each) { return each.range.last(); };
  auto each = std::ranges::lower_bound(tables, range.first, {}, last_digest);
  entry_list all = entries_of(*each, range);
  while (each->range.last() < range.last()) {
    const entry_list more = entries_of(*++each);
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

// A list of entries has one table of a given shape. So building it again checks every invariant,
// and the code that changes a table can rely on them all.
table checked_copy(const table& stored, const compact_policy& policy) {
  const entry_list entries = entries_of(stored);
  check_entries(entries, stored.range, stored.length(), stored.header().rate.mass,
                stored.header().inserts);
  const census counted(entries, stored.address_bits());
  const packed slots = pack_for(entries, counted, stored.range.depth, stored.shape);
  auto [made, tail_size, fits] = try_shape(slots, stored.range, stored.shape, policy);
  made.header().rate = stored.header().rate;
  made.header().shrink_at = stored.header().shrink_at;
  if (!fits || !std::ranges::equal(made.words(), stored.words())) {
    refuse_damaged("a table is not sound");
  }
  return std::move(made);
}

key_share builder::room_for(std::uint64_t used, digest_range range) const noexcept {
  const key_share reserved = share_of(settings.reserved, range.depth);
  if (used < reserved.most) return reserved;
  double step = why == purpose::fit || why == purpose::keep ? 1 : small_step;
  if (why == purpose::grow && range.depth >= 3) {
    step = large_step;
    // The first step of a doubling is of any size, and puts the tables out of step.
    if (static_cast<double>(used) * step > static_cast<double>(end_of_doubling(used)) ||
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

table_shape builder::plan(digest_range range, std::uint64_t keys, rate_account rate,
                          unsigned least) const noexcept {
  const bool grows = why == purpose::grow && is_past_reserved(keys, range);
  const unsigned bits =
      std::max({length, least,
                length_for(grows ? end_of_doubling(keys) : keys, allowance(range, keys, rate))});
  return grows ? growing_shape_for(range.depth, keys, bits) : shape_for(range.depth, keys, bits);
}

// Whole lines give a small table several times the room that its entries' length was chosen for.
std::uint32_t builder::affordable_room(digest_range range, table_shape shape, key_share wanted,
                                       rate_account rate) const noexcept {
  const unsigned entry_bits = range.depth + shape.quotient_bits + shape.fingerprint_bits - 1;
  const word allowed = allowance(range, wanted.planned, rate);
  const word spendable =
      std::min(is_past_reserved(wanted.planned, range) ? stretched(allowed) : allowed,
               most_to_spend(rate.slack()));
  const word affordable = spendable >> (word_bits - entry_bits);
  return static_cast<std::uint32_t>(std::max(wanted.most, std::min<word>(shape.room, affordable)));
}

void builder::build(digest_range range, std::span<entry> entries, rate_account rate,
                    table_list& out) const {
  const bool can_split = range.depth < max_depth;
  const std::uint64_t keys = room_for(entries.size(), range).planned;
  if (range.depth < stripe_depth(policy) || (keys > max_table_slots && can_split)) {
    split(range, entries, rate, out);
    return;
  }
  const std::uint64_t density = crowding(range, entries);
  const unsigned for_crowds =
      density > 1 ? length_for(keys * density, later_allowance(rate.slack(), 1, 1)) : 0;
  const std::uint64_t keys_to_come = keys - std::min<std::uint64_t>(keys, entries.size());
  const unsigned for_later_tables = length_for(keys_to_come, most_to_spend(rate.slack()));
  table_shape shape = plan(range, keys, rate, std::max(for_crowds, for_later_tables));
  const unsigned address_bits = range.depth + shape.quotient_bits;
  if (length == least_length) entries = tidy(entries, address_bits + shape.fingerprint_bits - 1);

  const census counted(entries, address_bits);
  rate.mass = counted.mass;  // Entries that were cut have more.
  shape.count_bits = count_bits_for(counted, entries.size(), room_for(0, range).planned, shape);
  const packed slots = pack_for(entries, counted, range.depth, shape);
  const key_share room = room_for(slots.all.count, range);
  shape = resized(shape, room.planned);
  shape.room = affordable_room(range, shape, room, rate);
  // Large counts and a long tail tend to go on growing, but elders do not.
  shape.list_words +=
      static_cast<std::uint32_t>(4 * slots.ledger.size() - 2 * counted.elders.size());
  attempt first = try_shape(slots, range, shape, policy);
  if (first.tail_size > (can_split ? tail_before_split : tail_before_refusal) + shape.room / 32) {
    if (!can_split) {
      fail<std::length_error>("too many digests begin with the same bits: ", cure_for_crowds);
    }
    split(range, entries, rate, out);
    return;
  }
  if (!first.fits || first.made.free_list_words() < first.tail_size / 2 + list_words_for_change) {
    shape.list_words += static_cast<std::uint32_t>(2 * first.tail_size);
    first = try_shape(slots, range, shape, policy);
  }
  finish(first.made, rate);
  out.push_back(std::move(first.made));
}

void builder::split(digest_range range, std::span<entry> entries, rate_account rate,
                    table_list& out) const {
  const auto middle = std::ranges::lower_bound(entries, range.half(1).first, {}, &entry::bits);
  rate_account lower{static_cast<word>(mass_of({entries.begin(), middle}))};
  lower.limit = lower.mass + rate.slack() / 2;
  lower.loan = part_of_loan(rate, lower.limit);
  build(range.half(0), {entries.begin(), middle}, lower, out);
  build(range.half(1), {middle, entries.end()},
        {rate.mass - lower.mass, rate.limit - lower.limit, rate.loan - lower.loan}, out);
}

std::optional<table> builder::recut(const table& old) const {
  const table_header& header = old.header();
  const key_share room = room_for(header.used, old.range);
  const bool counts_fit = header.second_slots <= header.used / (old.own.width + 4);
  if (!counts_fit || room.planned > 2 * max_table_slots) return std::nullopt;

  if (length_for(room.planned, stretched(allowance(old.range, room.planned, header.rate))) >
      old.length()) {
    return std::nullopt;
  }
  table_shape shape = resized(old.shape, room.planned);
  table_shape best = plan(old.range, room.planned, header.rate);
  if (why == purpose::grow) {
    if (best.quotient_bits > shape.quotient_bits) return std::nullopt;
  } else {  // This is so much quicker that it is worth some memory.
    best.count_bits = static_cast<std::uint8_t>(
        std::min<unsigned>(shape.count_bits, max_slot_bits - best.fingerprint_bits));
    if (7 * shape.word_count() > 8 * resized(best, room.planned).word_count()) return std::nullopt;
  }
  shape.room = affordable_room(old.range, shape, room, header.rate);
  shape.list_words += 2 * header.ledger_size + header.ledger_size / 2;
  const packed slots{calls().flatten(&old, 0, old.shape.lines),
                     {old.ledger().begin(), old.ledger().end()},
                     header.second_slots,
                     header.inserts};
  auto [made, tail_size, fits] = try_shape(slots, old.range, shape, policy);
  if (!fits || made.free_list_words() < tail_size + list_words_for_change) return std::nullopt;
  finish(made, header.rate);
  return std::move(made);
}

void builder::finish(const table& made, rate_account rate) const noexcept {
  table_header& header = made.header();
  header.rate = repaid(rate, made.range.depth, settings.error_rate);
  // A table that cannot shrink still needs the mark while it has a loan to pay off.
  const bool is_reserved = header.used < share_of(settings.reserved, made.range.depth).most;
  header.shrink_at = is_reserved && header.rate.loan == 0 ? 0 : shrink_mark(header.used);
}

}  // namespace bloomery::detail::compact

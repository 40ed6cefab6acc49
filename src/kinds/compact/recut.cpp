// The quick way to a table's successor: its slots move into other lines, and no list of entries is
// made. Packed tables grow and shrink so within a doubling. Tables of lanes also double and split.
#include <algorithm>
#include <utility>

#include "builder.hpp"
#include "calls.hpp"

namespace bloomery::detail::compact {
namespace {

/// A table that keeps its slots is far quicker to replace, so it may be larger.
constexpr std::uint64_t max_recut_slots = 2 * max_table_slots;

/// A table has fewer lines than quotients, so it cannot make room for any number of slots.
constexpr std::uint64_t max_slots_for_quotient = 32;

/// What a doubling makes of the slots that are too short for it. Entries become elders, and markers
/// are made anew.
struct new_elders {
  new_elders(const table& old, std::span<const item> too_short) {
    const unsigned count_bits = old.shape.count_bits;
    for (const item each : too_short) {
      const word fingerprint = each.slot >> count_bits;
      if (fingerprint == old.marker()) continue;
      entries.push_back(
          {bits_of(old, old.range.first | each.quotient << old.quotient_shift, fingerprint),
           low_bits(each.slot, count_bits) + 1});
    }
    second_slots = entries.size() - tidy(entries).size();
    entries.resize(entries.size() - second_slots);
  }

  entry_list entries;
  std::uint64_t second_slots = 0;
};

/// The same lines behind lists of another length.
table with_list_words(const table& made, std::uint32_t list_words, const compact_policy& policy) {
  table_shape shape = made.shape;
  shape.list_words = list_words;
  table moved(made.range, shape, policy);
  std::ranges::copy(made.words().subspan(made.shape.first_line_word()), moved.lines);
  return moved;
}

std::uint32_t list_words_for_ledger(std::uint64_t size) {
  return static_cast<std::uint32_t>(2 * size + size / 2);
}

/// False if the table runs out of room.
bool add_markers(const table& made) {
  for (const word marker : markers_for(made.ledger(), made.address_bits())) {
    if (made.free_list_words() <= list_words_for_change ||
        made.header().used + 1 >= made.shape.room) {
      return false;
    }
    calls(made.format).insert_slot(&made, marker, made.marker() << made.shape.count_bits);
  }
  return true;
}

}  // namespace

std::optional<table_shape> builder::kept_shape(const table& old, table_part part) const noexcept {
  if (old.format != line_format::packed && settings.goal == optimize_for::memory)
    return std::nullopt;
  const std::uint64_t planned = room_for(part.held.slots, part.range).planned;
  std::optional<table_shape> best = plan(old.format, part.range, planned, part.rate);
  if (planned > max_recut_slots || !best) return std::nullopt;

  table_shape shape = old.shape;
  shape.quotient_bits = static_cast<std::uint8_t>(old.address_bits() - part.range.depth);
  if (planned > max_slots_for_quotient * shape.quotients()) return std::nullopt;
  if (why == purpose::grow && best->quotient_bits > shape.quotient_bits) {
    ++shape.quotient_bits;
    if (old.format == line_format::packed || best->quotient_bits != shape.quotient_bits ||
        best->fingerprint_bits > shape.fingerprint_bits) {
      return std::nullopt;
    }
    // Repeats may have widened the lanes of a table that has few of them by now. In narrow lanes,
    // each would at worst be in the ledger.
    if (old.format == line_format::lanes32 && prefers_lanes16(settings)) {
      const std::uint64_t repeats = part.inserts - std::min(part.inserts, part.held.slots);
      const slot_counts at_worst{
          .slots = part.held.slots, .second_slots = 0, .ledger_size = repeats};
      const std::optional narrow = plan(line_format::lanes16, part.range, planned, part.rate);
      if (narrow && suits_lanes16(part.range, *narrow, at_worst, part.rate)) return std::nullopt;
    }
  }

  if (old.format == line_format::lanes16) {
    if (!suits_lanes16(part.range, shape, part.held, part.rate)) return std::nullopt;
  } else if (part.held.second_slots > part.held.slots / (old.own.width + 4) ||
             length_for(planned, stretched(allowance(part.range, planned, part.rate))) >
                 shape.length(part.range.depth)) {
    return std::nullopt;
  }
  if (why == purpose::grow) return shape;

  if (old.format == line_format::packed) {
    best->count_bits = static_cast<std::uint8_t>(
        std::min<unsigned>(shape.count_bits, max_slot_bits - best->fingerprint_bits));
  }
  // This is so much quicker that it is worth some memory.
  if (7 * resized(shape, planned).word_count() > 8 * resized(*best, planned).word_count()) {
    return std::nullopt;
  }
  return shape;
}

std::optional<table> builder::recut_part(const table& old, table_part part) const {
  const std::optional<table_shape> kept = kept_shape(old, part);
  if (!kept) return std::nullopt;
  table_shape shape = with_room(part.range, *kept, part.held.slots, part.rate);
  const std::uint32_t for_tail = shape.list_words;
  shape.list_words += list_words_for_ledger(part.held.ledger_size);
  table made(part.range, shape, policy);
  const auto [tail, too_short] = calls(shape.format).recut(&old, &made, nullptr);

  const new_elders elders(old, too_short);
  const entry_list ledger = merged(within(part.range, old.ledger()), elders.entries);
  if (!elders.entries.empty()) {
    made = with_list_words(made, for_tail + list_words_for_ledger(ledger.size()), policy);
  }
  if (!made.take_lists(ledger, tail) ||
      made.free_list_words() < tail.size() + list_words_for_change) {
    return std::nullopt;
  }
  table_header& header = made.header();
  header.inserts = part.inserts;
  header.used = static_cast<std::uint32_t>(part.held.slots - too_short.size());
  header.second_slots = static_cast<std::uint32_t>(part.held.second_slots - elders.second_slots);
  if (!too_short.empty() && !add_markers(made)) return std::nullopt;
  finish(made, part.rate);
  return made;
}

table_list builder::recut(const table& old) const {
  const table_header& header = old.header();
  const slot_counts held{header.used, header.second_slots, header.ledger_size};
  std::vector<table_part> parts{{old.range, held, header.inserts, header.rate}};
  if (old.format != line_format::packed && why == purpose::grow && old.range.depth < max_depth &&
      room_for(held.slots, old.range).planned > max_recut_slots) {
    const table_sums sums = sums_of_lower_half(old);
    const slot_counts lower{sums.used, sums.second_slots,
                            within(old.range.half(0), old.ledger()).size()};
    const slot_counts upper{held.slots - lower.slots, held.second_slots - lower.second_slots,
                            held.ledger_size - lower.ledger_size};
    const auto lower_inserts = static_cast<std::uint64_t>(sums.inserts);
    const auto rates = halves_of(header.rate, static_cast<word>(sums.mass));
    parts = {{old.range.half(0), lower, lower_inserts, rates[0]},
             {old.range.half(1), upper, header.inserts - lower_inserts, rates[1]}};
  }

  table_list made;
  for (const table_part& part : parts) {
    std::optional<table> successor = recut_part(old, part);
    if (!successor) return {};
    made.push_back(std::move(*successor));
  }
  return made;
}

}  // namespace bloomery::detail::compact

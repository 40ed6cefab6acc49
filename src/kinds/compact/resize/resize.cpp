// The fast way to replace a table: its slots are copied into new lines as they are, and no list of
// entries is made. Packed tables grow and shrink this way between doublings. Tables of lanes also
// double and split this way. `table_builder::build` handles every other case.
//
// table/hash_table.hpp has a glossary of the terms.
#include <algorithm>
#include <utility>

#include "../calls.hpp"
#include "../inspect/contents.hpp"
#include "table_builder.hpp"

namespace bloomery::detail::compact {
namespace {

/// Copying slots is far faster than rebuilding, so a table that is resized this way may pass
/// `max_table_slots`.
constexpr std::uint64_t max_resized_slots = 2 * max_table_slots;

/// A table has fewer lines than quotients, so its quotients limit the slots that it can hold.
constexpr std::uint64_t max_slots_per_quotient = 32;

/// The entries that a doubling leaves without fingerprint bits. Old void markers are among the
/// `too_short` slots too, and are skipped, since `add_markers` writes all markers again.
struct new_void_entries {
  new_void_entries(const hash_table& old, std::span<const tagged_slot> too_short) {
    const unsigned count_bits = old.shape.count_bits;
    for (const tagged_slot dropped : too_short) {
      const word fingerprint = dropped.slot >> count_bits;
      if (fingerprint == old.void_marker()) continue;
      entries.push_back(
          {entry_bits_of(old, old.range.first | dropped.quotient << old.quotient_shift,
                         fingerprint),
           low_bits(dropped.slot, count_bits) + 1});
    }
    second_slots = entries.size() - truncate_entries(entries).size();
    entries.resize(entries.size() - second_slots);
  }

  entry_list entries;
  std::uint64_t second_slots = 0;  ///< How many of the dropped slots were second slots.
};

/// Copies a new table's lines into a table that has space for `list_words` words of lists.
hash_table with_list_words(const hash_table& table, std::uint32_t list_words,
                           const compact_policy& policy) {
  table_geometry shape = table.shape;
  shape.list_words = list_words;
  hash_table moved(table.range, shape, policy);
  std::ranges::copy(table.words().subspan(table.shape.first_line_word()), moved.lines);
  return moved;
}

/// Returns the words for a side list of `size` entries, with a quarter more for growth.
std::uint32_t side_list_words(std::uint64_t size) {
  return static_cast<std::uint32_t>(2 * size + size / 2);
}

/// Inserts the void markers for the table's side list. Returns false if the table runs out of
/// space.
bool add_markers(const hash_table& table) {
  for (const word marker : void_markers_for(table.side_list(), table.address_bits())) {
    if (table.free_list_words() <= max_list_words_per_change ||
        table.header().used + 1 >= table.shape.slot_capacity) {
      return false;
    }
    kernel_for(table.format)
        .insert_slot(&table, marker, table.void_marker() << table.shape.count_bits);
  }
  return true;
}

}  // namespace

std::optional<table_geometry> table_builder::resized_shape(const hash_table& old,
                                                           table_part part) const noexcept {
  if (has_lanes(old.format) && settings.goal == optimize_for::memory) {
    return std::nullopt;
  }
  const std::uint64_t planned = target_slots(part.usage.slots, part.range).planned;
  std::optional<table_geometry> rebuilt_shape =
      shape_in_format(old.format, part.range, planned, part.budget);
  if (planned > max_resized_slots || !rebuilt_shape) return std::nullopt;

  table_geometry shape = old.shape;
  shape.quotient_bits = static_cast<std::uint8_t>(old.address_bits() - part.range.depth);
  if (planned > max_slots_per_quotient * shape.quotients()) return std::nullopt;
  // If the quotients must double, slots can be copied only in a table of lanes, and only if the
  // fingerprints need no more bits.
  if (purpose == build_purpose::grow && rebuilt_shape->quotient_bits > shape.quotient_bits) {
    ++shape.quotient_bits;
    if (!has_lanes(old.format) || rebuilt_shape->quotient_bits != shape.quotient_bits ||
        rebuilt_shape->fingerprint_bits > shape.fingerprint_bits) {
      return std::nullopt;
    }
    // The table may have got 32-bit lanes because of repeats that are rare by now. It is rebuilt if
    // 16-bit lanes would do even with every repeat in the side list.
    if (old.format == line_format::lanes32 && prefers_lanes16(settings)) {
      const std::uint64_t repeats = part.inserts - std::min(part.inserts, part.usage.slots);
      const slot_usage worst_case{
          .slots = part.usage.slots, .second_slots = 0, .side_list_entries = repeats};
      const std::optional lanes16_shape =
          shape_in_format(line_format::lanes16, part.range, planned, part.budget);
      if (lanes16_shape && suits_lanes16(part.range, *lanes16_shape, worst_case, part.budget)) {
        return std::nullopt;
      }
    }
  }

  // The slots must still suit the counts, and be long enough for the error budget.
  if (old.format == line_format::lanes16) {
    if (!suits_lanes16(part.range, shape, part.usage, part.budget)) return std::nullopt;
  } else if (part.usage.second_slots > part.usage.slots / (old.line_shape.width + 4) ||
             length_for(planned, with_tolerance(allowance(part.range, planned, part.budget))) >
                 shape.length(part.range.depth)) {
    return std::nullopt;
  }
  if (purpose == build_purpose::grow) return shape;

  if (old.format == line_format::packed) {
    rebuilt_shape->count_bits = static_cast<std::uint8_t>(
        std::min<unsigned>(shape.count_bits, max_slot_bits - rebuilt_shape->fingerprint_bits));
  }
  // Copying is so much faster than rebuilding that it is worth a table up to a seventh larger.
  if (7 * with_lines_for(shape, planned).word_count() >
      8 * with_lines_for(*rebuilt_shape, planned).word_count()) {
    return std::nullopt;
  }
  return shape;
}

std::optional<hash_table> table_builder::resize_part(const hash_table& old, table_part part) const {
  const std::optional<table_geometry> kept = resized_shape(old, part);
  if (!kept) return std::nullopt;
  table_geometry shape = with_capacity(part.range, *kept, part.usage.slots, part.budget);
  const std::uint32_t stash_words = shape.list_words;
  shape.list_words += side_list_words(part.usage.side_list_entries);
  hash_table table(part.range, shape, policy);
  const auto [stash, too_short] = kernel_for(shape.format).copy_slots(&old, &table, nullptr);

  const new_void_entries voided(old, too_short);
  std::span<const entry> side_list = entries_within(part.range, old.side_list());
  entry_list extended_side_list;
  if (!voided.entries.empty()) {
    extended_side_list = merge_entries(side_list, voided.entries);
    side_list = extended_side_list;
    table = with_list_words(table, stash_words + side_list_words(side_list.size()), policy);
  }
  if (!table.set_lists(side_list, stash) ||
      table.free_list_words() < stash.size() + max_list_words_per_change) {
    return std::nullopt;
  }
  table_header& header = table.header();
  header.inserts = part.inserts;
  header.used = static_cast<std::uint32_t>(part.usage.slots - too_short.size());
  header.second_slots = static_cast<std::uint32_t>(part.usage.second_slots - voided.second_slots);
  if (!too_short.empty() && !add_markers(table)) return std::nullopt;
  set_budget(table, part.budget);
  return table;
}

table_list table_builder::resize(const hash_table& old) const {
  const table_header& header = old.header();
  const slot_usage usage{header.used, header.second_slots, header.side_list_size};
  std::vector<table_part> parts{{old.range, usage, header.inserts, header.budget}};
  // A table of lanes that has grown too large is split into halves. So is a filter's only table
  // before it outgrows 16-bit lanes, since to widen them all in one step would more than double the
  // filter's memory.
  const bool widens_soon = old.format == line_format::lanes16 && old.range.depth == 0 &&
                           header.budget.remaining() < header.budget.limit / 4;
  if (has_lanes(old.format) && purpose == build_purpose::grow && old.range.depth < max_depth &&
      (widens_soon || target_slots(usage.slots, old.range).planned > max_resized_slots)) {
    const table_totals totals = totals_of_lower_half(old);
    const slot_usage lower{totals.used, totals.second_slots,
                           entries_within(old.range.half(0), old.side_list()).size()};
    const slot_usage upper{usage.slots - lower.slots, usage.second_slots - lower.second_slots,
                           usage.side_list_entries - lower.side_list_entries};
    const auto lower_inserts = static_cast<std::uint64_t>(totals.inserts);
    const auto budgets = split_budget(header.budget, static_cast<word>(totals.coverage));
    parts = {{old.range.half(0), lower, lower_inserts, budgets[0]},
             {old.range.half(1), upper, header.inserts - lower_inserts, budgets[1]}};
  }

  table_list replacements;
  for (const table_part& part : parts) {
    std::optional<hash_table> replacement = resize_part(old, part);
    if (!replacement) return {};
    replacements.push_back(std::move(*replacement));
  }
  return replacements;
}

}  // namespace bloomery::detail::compact

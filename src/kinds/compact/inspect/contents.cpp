// Reading the entries of tables, and validating a stored table by writing it again.
#include "contents.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "../calls.hpp"
#include "../table/digest_set.hpp"

namespace bloomery::detail::compact {
namespace {

/// Returns the totals of the slots that `validator` has seen, plus those of the matching part of
/// the side list. Throws `format_error` if the side list contradicts the slots.
table_totals totals_of(const hash_table& table, const slot_validator& validator,
                       std::span<const entry> side_list) {
  table_totals totals = validator.finish();
  std::optional<word> quotient;
  std::vector<word> run;  // The slots of `quotient`, cached since many entries may share it.
  for (const entry& side_entry : side_list) {
    totals.inserts += side_entry.count;
    if (side_entry.is_void(table.address_bits())) {
      totals.coverage += side_entry.coverage();
      continue;
    }
    // Any other entry is in the side list only if both of its slots hold their highest count.
    const word full_slot =
        ((table.locate(side_entry.bits).fingerprint + 1) << table.shape.count_bits) - 1;
    if (std::exchange(quotient, table.quotient_of(side_entry.bits)) !=
        table.quotient_of(side_entry.bits)) {
      run = kernel_for(table.format).slots_at(&table, side_entry.bits);
    }
    const auto [first, last] = std::equal_range(run.begin(), run.end(), full_slot);
    if (last - first != 2) fail_damaged("a count in the side list contradicts its slots");
  }
  return totals;
}

}  // namespace

entry_list entries_of(const hash_table& table, digest_range range) {
  const bool is_part = range.depth > table.range.depth;
  if (!is_part) range = table.range;
  entry_list entries =
      kernel_for(table.format)
          .unpack(&table, table.line_number_of(table.locate(range.first).line),
                  table.line_number_of(table.locate(range.last()).line) + 1,
                  is_part ? entries_within(range, table.side_list()) : table.side_list());
  if (!is_part) return entries;
  const std::span<const entry> in_range = entries_within(range, entries);
  return {in_range.begin(), in_range.end()};
}

entry_list entries_of(std::span<const hash_table> tables, digest_range range) {
  const auto last_digest = [](const hash_table& table) { return table.range.last(); };
  auto it = std::ranges::lower_bound(tables, range.first, {}, last_digest);
  entry_list all = entries_of(*it, range);
  while (it->range.last() < range.last()) {
    const entry_list more = entries_of(*++it);
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

table_totals totals_of_lower_half(const hash_table& table) {
  const digest_range half = table.range.half(0);
  const std::span<const entry> side_list = entries_within(half, table.side_list());
  slot_validator validator(table, half, side_list);
  kernel_for(table.format)
      .validate_lines(&table, table.line_number_of(table.locate(half.last()).line) + 1, &validator);
  return totals_of(table, validator, side_list);
}

// The layout is canonical. So once the slots are valid, writing them into a new table and comparing
// the two checks every other bit of the lines. The code that changes a table relies on these
// checks.
hash_table checked_copy(const hash_table& stored, const compact_policy& policy) {
  const std::span<const entry> stored_side_list = stored.side_list();
  const entry_list side_list(stored_side_list.begin(), stored_side_list.end());
  check_entries(side_list, stored.range, stored.length());
  hash_table copy(stored.range, stored.shape, policy);
  slot_validator validator(stored, stored.range, side_list);
  const std::vector<word> stash =
      kernel_for(copy.format).copy_slots(&stored, &copy, &validator).stash;
  table_header& header = copy.header();
  header = stored.header();
  if (!copy.set_lists(side_list, stash) || !std::ranges::equal(copy.words(), stored.words())) {
    fail_damaged("a table's lines are inconsistent");
  }
  const table_totals totals = totals_of(copy, validator, side_list);
  if (totals.coverage != header.budget.spent || totals.inserts != header.inserts ||
      totals.used != header.used || totals.second_slots != header.second_slots) {
    fail_damaged("a table's header does not match its entries");
  }
  // The totals show at once that each slot is an entry of full length, as is nearly always so.
  if (copy.format == line_format::digest_set &&
      (totals.coverage != double_word{min_coverage} * totals.used || totals.second_slots != 0 ||
       !side_list.empty())) {
    check_set_entries(entries_of(copy));
  }
  return copy;
}

}  // namespace bloomery::detail::compact

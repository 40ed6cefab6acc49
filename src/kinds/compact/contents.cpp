#include "contents.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "calls.hpp"

namespace bloomery::detail::compact {
namespace {

/// Those of the slots that `slots` has seen, and of the part of the ledger that goes with them.
table_sums sums_of(const table& in, const slot_tally& slots, std::span<const entry> ledger) {
  table_sums sums = slots.finish();
  std::optional<word> quotient;
  std::vector<word> run;  // The slots of that quotient, which many entries may share.
  for (const entry& listed : ledger) {
    sums.inserts += listed.count;
    if (listed.length() <= in.address_bits()) {
      sums.mass += listed.mass();
      continue;
    }
    // The ledger has only what two full slots cannot hold.
    const word full = ((in.home_of(listed.bits).fingerprint + 1) << in.shape.count_bits) - 1;
    if (std::exchange(quotient, in.quotient_of(listed.bits)) != in.quotient_of(listed.bits)) {
      run = calls(in.format).slots_at(&in, listed.bits);
    }
    const auto [first, last] = std::equal_range(run.begin(), run.end(), full);
    if (last - first != 2) refuse_damaged("a count is out of place");
  }
  return sums;
}

}  // namespace

entry_list entries_of(const table& in, digest_range range) {
  const bool is_part = range.depth > in.range.depth;
  if (!is_part) range = in.range;
  entry_list entries = calls(in.format).unpack(&in, in.number_of(in.home_of(range.first).line),
                                               in.number_of(in.home_of(range.last()).line) + 1,
                                               is_part ? within(range, in.ledger()) : in.ledger());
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

table_sums sums_of_lower_half(const table& in) {
  const digest_range half = in.range.half(0);
  const std::span<const entry> ledger = within(half, in.ledger());
  slot_tally slots(in, half, ledger);
  calls(in.format).tally_lines(&in, in.number_of(in.home_of(half.last()).line) + 1, &slots);
  return sums_of(in, slots, ledger);
}

// A list of slots has one table of a given shape. So if the slots are sound, writing them again
// checks every other bit of the lines. The code that changes a table can rely on all that.
table checked_copy(const table& stored, const compact_policy& policy) {
  const std::span<const entry> stored_ledger = stored.ledger();
  const entry_list ledger(stored_ledger.begin(), stored_ledger.end());
  check_entries(ledger, stored.range, stored.length());
  table made(stored.range, stored.shape, policy);
  slot_tally slots(stored, stored.range, ledger);
  const std::vector<word> tail = calls(made.format).recut(&stored, &made, &slots).tail;
  table_header& header = made.header();
  header = stored.header();
  if (!made.take_lists(ledger, tail) || !std::ranges::equal(made.words(), stored.words())) {
    refuse_damaged("a table is not sound");
  }
  const table_sums sums = sums_of(made, slots, ledger);
  if (sums.mass != header.rate.mass || sums.inserts != header.inserts || sums.used != header.used ||
      sums.second_slots != header.second_slots) {
    refuse_damaged("a table's sums are wrong");
  }
  return made;
}

}  // namespace bloomery::detail::compact

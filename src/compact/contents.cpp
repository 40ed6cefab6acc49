#include "contents.hpp"

#include <algorithm>
#include <vector>

#include "calls.hpp"
#include "census.hpp"

namespace bloomery::detail::compact {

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

table_sums sums_of(const table& in, digest_range range) {
  return calls(in.format).tally(&in, range,
                                markers_for(within(range, in.ledger()), in.address_bits()));
}

// A list of slots has one table of a given shape. So writing the lines again shows that they are
// well formed, and the tally does the rest. The code that changes a table can rely on all that.
table checked_copy(const table& stored, const compact_policy& policy) {
  table made(stored.range, stored.shape, policy);
  const std::vector<word> tail = calls(made.format).recut(&stored, &made).tail;
  table_header& header = made.header();
  header = stored.header();
  if (!made.take_lists(stored.ledger(), tail) ||
      !std::ranges::equal(made.words(), stored.words())) {
    refuse_damaged("a table is not sound");
  }
  check_entries(made.ledger(), made.range, made.length());
  const table_sums sums = sums_of(made, made.range);
  if (sums.mass != header.rate.mass || sums.inserts != header.inserts || sums.used != header.used ||
      sums.second_slots != header.second_slots) {
    refuse_damaged("a table's sums are wrong");
  }
  return made;
}

}  // namespace bloomery::detail::compact

// Replacing a table that has no room, or too much.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "bloomery/error.hpp"
#include "calls.hpp"

namespace bloomery::detail::compact {
namespace {

void commit(stripe& part, std::uint64_t old_bytes, table_list made) {
  state& filter = *part.filter;
  const std::uint64_t new_bytes = size_bytes(made);
  filter.exchange_bytes(old_bytes, new_bytes);
  filter.usual_calls = &calls_by_cpu(made.front().format);
  if (filter.policy.concurrent) filter.readers->wait_for_readers();
  try {
    part.tables.replace(std::move(made));
  } catch (...) {
    filter.size_bytes += old_bytes - new_bytes;
    throw;
  }
}

/// Successors for neighbours that make up `range`. One that is alone may only need other lines.
table_list rebuilt(std::span<const table> old, digest_range range, const builder& wanted,
                   bool may_recut) {
  table_list made = may_recut ? wanted.recut(old.front()) : table_list();
  if (!made.empty()) return made;
  rate_account rate;
  for (const table& each : old) {
    const rate_account theirs = each.header().rate;
    rate = {rate.mass + theirs.mass, rate.limit + theirs.limit, rate.loan + theirs.loan};
  }
  entry_list entries = entries_of(old, range);
  wanted.build(range, entries, rate, made);
  return made;
}

void shrink(stripe& part, const table& old) {
  const builder smaller{part.filter->policy, part.filter->settings, builder::purpose::shrink};
  digest_range range = old.range;
  std::uint64_t used = old.header().used;
  // Halves join well below the size at which they split.
  for (; range.depth > stripe_depth(smaller.policy); range = range.whole()) {
    const bool is_upper = range.first != range.whole().first;
    const table& other = part.tables.find(range.whole().half(is_upper ? 0 : 1).first);
    used += other.header().used;
    if (other.range.depth != range.depth ||
        smaller.room_for(used, range.whole()).planned > max_table_slots / 2) {
      break;
    }
  }
  const std::span joined(&part.tables.find(range.first), &part.tables.find(range.last()) + 1);
  table_list made = rebuilt(joined, range, smaller, joined.size() == 1);
  if (size_bytes(made) <= size_bytes(joined)) commit(part, size_bytes(joined), std::move(made));
}

}  // namespace

bool stripe::grow_for(word hashed, std::uint64_t copies) {
  const table& old = tables.find(hashed);
  const rate_account rate = old.header().rate;
  const bool is_full = old.header().used >= old.shape.room;
  const bool lacks_rate = rate.slack_for(old.format) < old.new_mass;
  // Repeats need room, but no longer entries: those would leave the keys' own too short to count
  // in.
  const bool grows = lacks_rate || (is_full && !calls(old.format).contains(this, hashed));
  const builder larger{filter->policy, filter->settings,
                       grows ? builder::purpose::grow : builder::purpose::repair, old.length()};
  table_list made = rebuilt({&old, 1}, old.range, larger, is_full);
  const table& home =
      *std::ranges::find_if(made, [&](const table& each) { return hashed <= each.range.last(); });
  const outcome result = calls(home.format).insert_copies(&home, hashed, copies);
  if (result == outcome::no_room) {
    fail<std::length_error>(
        "the filter cannot grow further at an error rate of ", filter->settings.error_rate,
        ": more keys are out of reach for 64-bit digests. If their digests are not evenly spread, ",
        cure_for_crowds);
  }
  commit(*this, old.words().size_bytes(), std::move(made));
  return result == outcome::was_new;
}

void stripe::shrink_table_of(word hashed) noexcept {
  const table& old = tables.find(hashed);
  old.header().shrink_at = (old.header().used + 1) / 2;  // If this fails, not again too soon.
  old.header().rate = repaid(old.header().rate, old.range.depth, filter->settings.error_rate);
  old.credit = 0;
  try {
    shrink(*this, old);
  } catch (...) {  // An allocator may throw anything. The table stays, which does no harm.
  }
}

}  // namespace bloomery::detail::compact

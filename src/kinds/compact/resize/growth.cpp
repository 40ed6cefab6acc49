// Growing and shrinking: replaces one table of a stripe when an insert finds it full, or when
// erases have left it too empty.
//
// table/hash_table.hpp has a glossary of the terms.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "../calls.hpp"
#include "../inspect/contents.hpp"
#include "../state/filter_root.hpp"
#include "bloomery/error.hpp"
#include "table_builder.hpp"

namespace bloomery::detail::compact {
namespace {

/// Swaps new tables into a stripe, which the caller has locked, once no reader can be using the old
/// ones. Changes nothing if it throws.
void install(lock_stripe& stripe, std::uint64_t old_bytes, table_list replacements) {
  filter_state& filter = *stripe.filter;
  const std::uint64_t new_bytes = size_bytes(replacements);
  filter.update_size_bytes(old_bytes, new_bytes);
  const word first_digest = replacements.front().range.first;
  if (filter.policy.concurrent) filter.readers->wait_for_readers();
  try {
    stripe.tables.replace(std::move(replacements));
  } catch (...) {
    filter.size_bytes += old_bytes - new_bytes;
    throw;
  }
  filter.expect_tables_like(stripe.tables.find(first_digest));
}

/// Builds the replacements for the adjacent tables `old`, which together cover `range`. If
/// `may_copy_slots` is set, `old` is a single table, and the faster `table_builder::resize` is
/// tried first.
table_list replacements_for(std::span<const hash_table> old, digest_range range,
                            const table_builder& builder, bool may_copy_slots) {
  table_list replacements = may_copy_slots ? builder.resize(old.front()) : table_list();
  if (!replacements.empty()) return replacements;
  error_budget budget;
  for (const hash_table& table : old) {
    const error_budget table_budget = table.header().budget;
    budget = {budget.spent + table_budget.spent, budget.limit + table_budget.limit,
              budget.merge_excess + table_budget.merge_excess};
  }
  entry_list entries = entries_of(old, range);
  builder.build(range, entries, budget, replacements);
  return replacements;
}

/// Rebuilds `old`, and joins it with its *sibling*, the table for the other half of its parent
/// range, if they are small enough together. Joining may go on up the tree. Keeps the old tables if
/// the result would be larger.
void shrink(lock_stripe& stripe, const hash_table& old) {
  const table_builder builder{.policy = stripe.filter->policy,
                              .settings = stripe.filter->root.settings,
                              .purpose = build_purpose::shrink,
                              .may_truncate = true};
  digest_range range = old.range;
  std::uint64_t used = old.header().used;
  // Siblings join at half the size at which a table splits, so that they do not split again soon.
  const unsigned min_depth = min_table_depth(builder.settings, stripe_depth(builder.policy));
  for (; range.depth > min_depth; range = range.parent()) {
    const bool is_upper = range.first != range.parent().first;
    const hash_table& sibling = stripe.tables.find(range.parent().half(is_upper ? 0 : 1).first);
    used += sibling.header().used;
    if (sibling.range.depth != range.depth ||
        builder.target_slots(used, range.parent()).planned >
            max_slots_at(range.depth - 1, builder.settings) / 2) {
      break;
    }
  }
  const std::span joined(&stripe.tables.find(range.first), &stripe.tables.find(range.last()) + 1);
  table_list replacements = replacements_for(joined, range, builder, joined.size() == 1);
  if (size_bytes(replacements) <= size_bytes(joined)) {
    install(stripe, size_bytes(joined), std::move(replacements));
  }
}

}  // namespace

bool insert_into_new_tables(std::span<const hash_table> tables, word hashed, std::uint64_t copies,
                            double error_rate) {
  const hash_table& table = *std::ranges::find_if(
      tables, [&](const hash_table& candidate) { return hashed <= candidate.range.last(); });
  const insert_result result = kernel_for(table.format).insert_copies(&table, hashed, copies);
  if (result == insert_result::table_full) {
    fail<std::length_error>(
        "the filter cannot grow further at an error rate of ", error_rate,
        ": more keys are out of reach for 64-bit digests. If their digests are not evenly spread, ",
        clustering_advice);
  }
  return result == insert_result::was_new;
}

bool lock_stripe::grow_and_insert(word hashed, std::uint64_t copies) {
  const hash_table& old = tables.find(hashed);
  const error_budget budget = old.header().budget;
  const bool is_full = old.header().used >= old.shape.slot_capacity;
  const bool lacks_budget = budget.remaining_for(old.format) < old.new_entry_coverage;
  // A repeated key needs space, but must not make new entries longer. The existing entries would
  // then fall so far short of a new one that repeats would no longer be counted in them.
  const bool grows = lacks_budget || (is_full && !kernel_for(old.format).contains(this, hashed));
  const table_builder builder{.policy = filter->policy,
                              .settings = filter->root.settings,
                              .purpose = grows ? build_purpose::grow : build_purpose::add_space,
                              .min_length = old.length()};
  table_list replacements = replacements_for({&old, 1}, old.range, builder, is_full);
  const bool was_new =
      insert_into_new_tables(replacements, hashed, copies, builder.settings.error_rate);
  install(*this, old.words().size_bytes(), std::move(replacements));
  return was_new;
}

void lock_stripe::shrink_table_of(word hashed) noexcept {
  const hash_table& old = tables.find(hashed);
  // If the table is not replaced, the next attempt waits until half of the slots that are now in
  // use are free.
  old.header().shrink_at = (old.header().used + 1) / 2;
  old.header().budget = without_unneeded_excess(old.header().budget, old.range.depth,
                                                filter->root.settings.error_rate);
  old.guaranteed_inserts = 0;
  try {
    shrink(*this, old);
  } catch (...) {  // An allocator may throw anything. The old table stays, which does no harm.
  }
}

}  // namespace bloomery::detail::compact

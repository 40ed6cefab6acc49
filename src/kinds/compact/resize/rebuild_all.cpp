// Rebuilding all tables of a compact filter from the entries of one or more filters.
#include "rebuild_all.hpp"

#include <algorithm>
#include <stdexcept>

#include "../inspect/contents.hpp"
#include "../state/filter_state.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail::compact {
namespace {

/// Returns the *headroom*: the error budget to leave for new entries in a rebuilt filter whose
/// entries have this `coverage`. `old_limits` is the sum of the limits of all source tables. The
/// headroom is normally what the entries leave of the requested rate. If that is less than an
/// eighth of the rate, the headroom is up to `headroom_after_merge`, as far as coverage plus
/// headroom stays within the larger of `old_limits` and the requested rate.
word headroom_for(double_word coverage, double error_rate, double_word old_limits) {
  const word requested = budget_limit_for(error_rate);
  if (coverage <= requested - requested / 8) return requested - static_cast<word>(coverage);
  return static_cast<word>(std::min<double_word>(
      headroom_after_merge(error_rate), std::max<double_word>(old_limits, requested) - coverage));
}

/// Throws `std::length_error` unless the coverage plus the requested rate, which bounds the
/// headroom, is below 100%.
void check_total_coverage(double_word coverage, double error_rate) {
  if (coverage + budget_limit_for(error_rate) > ~word{0}) {
    fail<std::length_error>(
        "the error rates of the filters add up to 100%: give each part the total capacity when you "
        "make it");
  }
}

/// Returns the entries that any of `filters` has in `range`. Equal entries are combined, and their
/// counts add up, except in digest sets.
entry_list merged_entries_in(std::span<const table_list> filters, digest_range range,
                             const compact_settings& settings) {
  if (filters.empty()) return {};
  if (filters.size() == 1) return entries_of(filters.front(), range);
  const entry_list left = merged_entries_in(filters.first(filters.size() / 2), range, settings);
  const entry_list right = merged_entries_in(filters.subspan(filters.size() / 2), range, settings);
  return settings.is_digest_set() ? unite_entries(left, right) : merge_entries(left, right);
}

}  // namespace

table_list rebuild_all(std::span<const table_list> filters, const table_builder& builder) {
  const double error_rate = builder.settings.error_rate;
  double_word coverage = 0;
  double_word old_limits = 0;
  double_word inserts = 0;
  std::uint64_t used = 0;
  for (const table_list& tables : filters) {
    for (const hash_table& table : tables) {
      coverage += table.header().budget.spent;
      old_limits += table.header().budget.limit;
      inserts += table.header().inserts;
      used += table.header().used;
    }
  }
  check_total_count(inserts);
  const word headroom = headroom_for(coverage, error_rate, old_limits);
  const unsigned depth =
      std::max(stripe_depth(builder.policy), depth_for(builder.target_slots(used, {}).planned));

  table_list rebuilt;
  coverage = 0;
  for (word index = 0; index >> depth == 0; ++index) {
    const digest_range range = digest_range::nth(index, depth);
    entry_list entries = merged_entries_in(filters, range, builder.settings);
    const double_word range_coverage = total_coverage(entries);
    check_total_coverage(coverage += range_coverage, error_rate);
    const auto spent = static_cast<word>(range_coverage);
    builder.build(range, entries, {spent, spent + (headroom >> depth)}, rebuilt);
  }

  // The first estimate of the headroom is now corrected: equal entries have been combined, which
  // gives budget back, and truncated entries have taken some.
  coverage = 0;
  for (const hash_table& table : rebuilt) coverage += table.header().budget.spent;
  const word final_headroom = headroom_for(coverage, error_rate, old_limits);
  for (const hash_table& table : rebuilt) {
    table.header().budget.limit =
        table.header().budget.spent + (final_headroom >> table.range.depth);
  }
  record_merge_excess(rebuilt, error_rate);
  return rebuilt;
}

void record_merge_excess(std::span<const hash_table> tables, double error_rate) noexcept {
  error_budget total;
  for (const hash_table& table : tables) total.limit += table.header().budget.limit;
  total.merge_excess = total.limit - std::min(total.limit, budget_limit_for(error_rate));
  for (const hash_table& table : tables) {
    table_header& header = table.header();
    header.budget.merge_excess = excess_share(total, header.budget.limit);
    if (header.budget.merge_excess != 0) header.shrink_at = shrink_threshold(header.used);
  }
}

}  // namespace bloomery::detail::compact

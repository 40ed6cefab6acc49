// Building hash tables from a list of entries, and the sizing decisions that resize.cpp uses too.
#include "table_builder.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "../calls.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail::compact {
namespace {

/// Digests that cluster in one part of a table end up in its stash, where each change shifts all
/// later elements. So a table is split if its stash exceeds 1/32 of its slot capacity by more than
/// this many positions.
constexpr std::uint64_t stash_before_split = 1024;
/// The same limit for a table at `max_depth`, which cannot be split and refuses the insert instead.
constexpr std::uint64_t stash_before_refusal = 1U << 16;

struct pack_attempt {
  hash_table table;
  std::uint64_t stash_length;
  bool lists_fit;  ///< If false, the table lacks its side list and stash, and must be discarded.
};

/// Allocates a table and writes `entries` into it. The size of the stash is known only afterwards.
pack_attempt try_to_pack(std::span<const entry> entries, const entry_stats& stats,
                         digest_range range, table_geometry shape, const compact_policy& policy) {
  hash_table table(range, shape, policy);
  table_header& header = table.header();
  header.inserts = stats.inserts;
  const slot_usage usage = stats.with_count_bits(shape.count_bits);
  header.used = static_cast<std::uint32_t>(usage.slots);
  header.second_slots = static_cast<std::uint32_t>(usage.second_slots);
  const auto [side_list, stash] =
      kernel_for(shape.format).pack(entries, stats.void_markers, header.used, &table);
  const bool lists_fit = table.set_lists(side_list, stash);
  return {std::move(table), stash.size(), lists_fit};
}

/// Returns the width of `range` over the width of the part that the entries occupy, which is 1 for
/// evenly spread digests. Keys that arrive in digest order need entries that are long enough for
/// the whole range to fill at that density.
std::uint64_t clustering_factor(digest_range range, std::span<const entry> entries) {
  constexpr std::size_t min_sample = 32;
  if (entries.size() < min_sample) return 1;
  const word spread = entries.back().bits - entries.front().bits;
  return std::min<word>((range.last() - range.first) / spread, word{1} << 32);
}

}  // namespace

key_estimate table_builder::target_slots(std::uint64_t used, digest_range range) const noexcept {
  const key_estimate reserved = keys_per_table(settings.reserved, range.depth);
  if (used < reserved.upper_bound) return reserved;
  const bool is_tight = purpose == build_purpose::fit || purpose == build_purpose::from_array ||
                        purpose == build_purpose::convert;
  double step = is_tight ? 1 : small_step;
  if (purpose == build_purpose::grow && prefers_lanes(settings)) {
    step = lanes_step;
  } else if (purpose == build_purpose::grow && range.depth >= 3) {
    step = large_step;
    // The first step of each doubling, and the first past the reserved keys, has a pseudo-random
    // size. That staggers the tables, so that they do not all grow at once.
    if (static_cast<double>(used) * step >
            static_cast<double>(end_of_doubling(used, line_format::packed)) ||
        used <= reserved.upper_bound + reserved.upper_bound / 32) {
      step -= (step - 1) * static_cast<double>(mix(range.first + used, {}).value % 240) / 256;
    }
  }
  const auto slots =
      static_cast<std::uint64_t>(static_cast<double>(used) * step) + slots_for_repeats;
  return {slots, slots};
}

bool table_builder::is_past_reserved(std::uint64_t keys, digest_range range) const noexcept {
  return keys > keys_per_table(settings.reserved, range.depth).upper_bound;
}

word table_builder::allowance(digest_range range, std::uint64_t keys,
                              error_budget budget) const noexcept {
  const bool is_reserved = !is_past_reserved(keys, range);
  if (purpose == build_purpose::convert || purpose == build_purpose::add_space ||
      (purpose == build_purpose::grow && is_reserved)) {
    return budget.remaining();
  }
  if (is_reserved && budget.spent <= budget.limit / 8) return first_allowance(budget.remaining());
  return later_allowance(budget.remaining(), keys << range.depth,
                         std::max(settings.reserved, settings.first_capacity));
}

std::optional<table_geometry> table_builder::shape_in_format(
    line_format format, digest_range range, std::uint64_t keys, error_budget budget,
    unsigned required_length) const noexcept {
  const bool grows = purpose == build_purpose::grow && is_past_reserved(keys, range);
  unsigned length = std::max(min_length, required_length);
  // 16-bit lanes fix the length of an entry, and `suits_lanes16` checks what that costs.
  if (format != line_format::lanes16) {
    const std::uint64_t final_keys = grows ? end_of_doubling(keys, format) : keys;
    length = std::max(length, length_for(final_keys, allowance(range, keys, budget)));
  }
  if (has_lanes(format)) return lane_shape_for(format, range.depth, keys, length);
  return grows ? growing_packed_shape_for(format, range.depth, keys, length)
               : smallest_packed_shape_for(format, range.depth, keys, length);
}

word table_builder::affordable_slots(digest_range range, table_geometry shape, std::uint64_t used,
                                     std::uint64_t planned, error_budget budget) const noexcept {
  const unsigned coverage_bits = word_bits - shape.length(range.depth);
  if (shape.format == line_format::lanes16) {
    return used + (budget.remaining_for(shape.format) >> coverage_bits);
  }
  const word allowed = allowance(range, planned, budget);
  return std::min(is_past_reserved(planned, range) ? with_tolerance(allowed) : allowed,
                  max_spend(budget.remaining())) >>
         coverage_bits;
}

// The budget has to limit the capacity, because rounding up to whole lines gives a small table
// several times the slots that its entry length was chosen for.
table_geometry table_builder::with_capacity(digest_range range, table_geometry shape,
                                            std::uint64_t used,
                                            error_budget budget) const noexcept {
  const key_estimate target = target_slots(used, range);
  shape = with_lines_for(shape, target.planned);
  const word affordable = affordable_slots(range, shape, used, target.planned, budget);
  shape.slot_capacity = static_cast<std::uint32_t>(
      std::max(target.upper_bound, std::min<word>(shape.slot_capacity, affordable)));
  return shape;
}

bool table_builder::suits_lanes16(digest_range range, table_geometry shape, slot_usage usage,
                                  error_budget budget) const noexcept {
  const key_estimate target = target_slots(usage.slots, range);
  // The existing entries may pass `lanes16_limit` by themselves, even if no new entry is planned.
  return has_few_repeats(usage) && budget.spent <= budget.lanes16_limit() &&
         affordable_slots(range, shape, usage.slots, target.planned, budget) >= target.upper_bound;
}

void table_builder::set_budget(const hash_table& table, error_budget budget) const noexcept {
  table_header& header = table.header();
  header.budget = without_unneeded_excess(budget, table.range.depth, settings.error_rate);
  // A table within its reserved size never shrinks. It still needs a `shrink_at` while it has merge
  // excess, since the excess is given back when erases reach that threshold.
  const bool is_reserved =
      header.used < keys_per_table(settings.reserved, table.range.depth).upper_bound;
  header.shrink_at =
      is_reserved && header.budget.merge_excess == 0 ? 0 : shrink_threshold(header.used);
}

table_builder::table_plan table_builder::plan_table(digest_range range, std::span<entry> entries,
                                                    error_budget budget) const {
  const auto stats_for = [&](table_geometry shape) {
    return entry_stats(entries, range.depth + shape.quotient_bits);
  };
  // Truncates the entries for the chosen geometry. Any `stats` from before the truncation stay
  // valid, unless some entries became equal and were combined.
  const auto plan_for = [&](table_geometry shape, std::optional<entry_stats> stats) -> table_plan {
    if (may_truncate) {
      entries = truncate_entries(entries, shape.length(range.depth));
      budget.spent = static_cast<word>(total_coverage(entries));
    }
    if (!stats || stats->size != entries.size()) stats = stats_for(shape);
    return {shape, entries, budget, std::move(*stats)};
  };

  const std::uint64_t keys = target_slots(entries.size(), range).planned;
  if (settings.is_digest_set()) {
    return {*shape_in_format(line_format::digest_set, range, keys, budget), entries, budget,
            entry_stats::of_set(entries)};
  }
  const std::uint64_t density = clustering_factor(range, entries);
  const unsigned cluster_length =
      density > 1 ? length_for(keys * density, later_allowance(budget.remaining(), 1, 1)) : 0;
  if (const std::optional shape =
          prefers_lanes16(settings)
              ? shape_in_format(line_format::lanes16, range, keys, budget, cluster_length)
              : std::nullopt) {
    // Truncation cannot be undone, so the format is judged by an upper bound on its cost.
    error_budget worst_case = budget;
    if (may_truncate) {
      worst_case.spent = static_cast<word>(total_coverage(entries, shape->length(range.depth)));
    }
    entry_stats stats = stats_for(*shape);
    if (suits_lanes16(range, *shape, stats.with_count_bits(0), worst_case)) {
      return plan_for(*shape, std::move(stats));
    }
  }

  const std::uint64_t keys_to_come = keys - std::min<std::uint64_t>(keys, entries.size());
  const unsigned required_length =
      std::max(cluster_length, length_for(keys_to_come, max_spend(budget.remaining())));
  const std::uint64_t min_slots = target_slots(0, range).planned;
  if (const std::optional shape =
          settings.goal == optimize_for::speed
              ? shape_in_format(line_format::lanes32, range, keys, budget, required_length)
              : std::nullopt) {
    entry_stats stats = stats_for(*shape);
    if (stats.best_count_bits(min_slots, *shape) <= shape->count_bits) {
      return plan_for(*shape, std::move(stats));
    }
  }

  table_plan packed = plan_for(
      *shape_in_format(line_format::packed, range, keys, budget, required_length), std::nullopt);
  packed.shape.count_bits = packed.stats.best_count_bits(min_slots, packed.shape);
  return packed;
}

void table_builder::build(digest_range range, std::span<entry> entries, error_budget budget,
                          table_list& out) const {
  const bool can_split = range.depth < max_depth;
  if (range.depth < min_table_depth(settings, stripe_depth(policy)) ||
      (target_slots(entries.size(), range).planned > max_slots_at(range.depth, settings) &&
       can_split)) {
    split(range, entries, budget, out);
    return;
  }
  const table_plan plan = plan_table(range, entries, budget);
  const slot_usage usage = plan.stats.with_count_bits(plan.shape.count_bits);
  // The budget of 16-bit lanes pays only for the slots that are still free, in any case.
  const bool as_if_empty =
      purpose == build_purpose::from_array && plan.shape.format != line_format::lanes16;
  table_geometry shape =
      with_capacity(range, plan.shape, usage.slots, as_if_empty ? budget : plan.budget);
  // Each entry of the side list needs two words. Large counts get twice that, since more of them
  // tend to follow. Void entries get no extra space.
  shape.list_words +=
      static_cast<std::uint32_t>(4 * usage.side_list_entries - 2 * plan.stats.void_entries.size());
  pack_attempt attempt = try_to_pack(plan.entries, plan.stats, range, shape, policy);
  if (attempt.stash_length >
      (can_split ? stash_before_split : stash_before_refusal) + shape.slot_capacity / 32) {
    if (!can_split) {
      fail<std::length_error>("too many digests begin with the same bits: ", clustering_advice);
    }
    split(range, plan.entries, plan.budget, out);
    return;
  }
  // A long stash tends to go on growing, so it must have space for half as much again.
  if (!attempt.lists_fit ||
      attempt.table.free_list_words() < attempt.stash_length / 2 + max_list_words_per_change) {
    shape.list_words += static_cast<std::uint32_t>(2 * attempt.stash_length);
    attempt = try_to_pack(plan.entries, plan.stats, range, shape, policy);
  }
  set_budget(attempt.table, plan.budget);
  out.push_back(std::move(attempt.table));
}

void table_builder::split(digest_range range, std::span<entry> entries, error_budget budget,
                          table_list& out) const {
  const auto middle = std::ranges::lower_bound(entries, range.half(1).first, {}, &entry::bits);
  const auto [lower, upper] =
      split_budget(budget, static_cast<word>(total_coverage({entries.begin(), middle})));
  build(range.half(0), {entries.begin(), middle}, lower, out);
  build(range.half(1), {middle, entries.end()}, upper, out);
}

}  // namespace bloomery::detail::compact

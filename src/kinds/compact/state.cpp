#include "state.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "bloomery/error.hpp"
#include "calls.hpp"

namespace bloomery::detail::compact {
namespace {

/// What new entries may add to a `mass`. Where filters were merged, `had` is the sum of their
/// limits.
word slack_for(double_word mass, double error_rate, double_word had) {
  const word asked = budget_for(error_rate);
  if (mass <= asked - asked / 8) return asked - static_cast<word>(mass);
  return static_cast<word>(
      std::min<double_word>(slack_on_loan(error_rate), std::max<double_word>(had, asked) - mass));
}

/// Masses are summed in a word.
void check_mass(double_word mass, double error_rate) {
  if (mass + budget_for(error_rate) > ~word{0}) {
    fail<std::length_error>(
        "the error rates of the filters add up to 100%: give each part the total capacity when you "
        "make it");
  }
}

}  // namespace

state::state(const compact_policy& own, const compact_settings& chosen, table_list tables)
    : stripes(std::size_t{1} << stripe_depth(own)),
      policy(own),
      readers(own.concurrent ? std::make_unique<reader_seats>() : nullptr),
      settings(chosen) {
  for (stripe& part : stripes) part.filter = this;
  table_list deep_enough;
  for (table& given : tables) {
    table each = std::move(given);  // So that it is freed as soon as it has been split.
    if (each.range.depth >= stripe_depth(policy)) {
      deep_enough.push_back(std::move(each));
    } else {
      const builder wanted{policy, settings, builder::purpose::keep, each.length()};
      entry_list entries = entries_of(each);
      wanted.build(each.range, entries, each.header().rate, deep_enough);
    }
  }
  size_bytes = compact::size_bytes(deep_enough);  // What was stored opens, whatever the cap.
  replace_all(std::move(deep_enough));
}

std::vector<std::unique_lock<std::mutex>> state::hold_all() const {
  std::vector<std::unique_lock<std::mutex>> held;
  for (const stripe& part : stripes) held.push_back(hold(part));
  return held;
}

table_list state::all_tables() const {
  table_list all;
  for (const stripe& part : stripes)
    all.insert(all.end(), part.tables.all().begin(), part.tables.all().end());
  return all;
}

void state::replace_all(table_list tables) {
  const std::uint64_t new_bytes = compact::size_bytes(tables);
  const line_format format = tables.back().format;
  std::uint64_t inserts = 0;
  std::vector<directory> directories;
  table_list of_stripe;
  for (table& each : tables) {
    inserts += each.header().inserts;
    const bool is_last = (each.range.last() + 1) << stripe_depth(policy) == 0;
    of_stripe.push_back(std::move(each));
    if (is_last) directories.emplace_back(std::exchange(of_stripe, {}));
  }
  exchange_bytes(size_bytes, new_bytes);
  counted_inserts = inserts;
  usual_calls = &calls_by_cpu(format);
  for (stripe& part : stripes) part.lock.begin_change();
  if (policy.concurrent) readers->wait_for_readers();
  for (std::size_t at = 0; at < stripes.size(); ++at) {
    stripes[at].tables = std::move(directories[at]);
    stripes[at].lock.end_change();
  }
}

void state::exchange_bytes(std::uint64_t removed, std::uint64_t added) {
  std::uint64_t before = size_bytes.load();
  do {
    if (added > removed) check_cap(settings, policy, before - removed + added);
  } while (!size_bytes.compare_exchange_weak(before, before - removed + added));
}

void check_cap(const compact_settings& settings, const compact_policy& policy,
               std::uint64_t bytes) {
  if (bytes <= settings.growth.max_bytes || !policy.enforces_cap) return;
  fail<std::length_error>("the filter would take ", bytes, " bytes, past its memory cap of ",
                          settings.growth.max_bytes);
}

entry_list gather(std::span<const table_list> filters, digest_range range) {
  if (filters.empty()) return {};
  if (filters.size() == 1) return entries_of(filters.front(), range);
  return merged(gather(filters.first(filters.size() / 2), range),
                gather(filters.subspan(filters.size() / 2), range));
}

table_list repack(std::span<const table_list> filters, const builder& wanted) {
  const double error_rate = wanted.settings.error_rate;
  double_word mass = 0;
  double_word limit = 0;
  double_word inserts = 0;
  std::uint64_t used = 0;
  for (const table_list& tables : filters) {
    for (const table& each : tables) {
      mass += each.header().rate.mass;
      limit += each.header().rate.limit;
      inserts += each.header().inserts;
      used += each.header().used;
    }
  }
  if (inserts > max_inserts) fail<std::length_error>("the filter would count past 2^62 inserts");
  const word slack = slack_for(mass, error_rate, limit);
  const unsigned depth =
      std::max(stripe_depth(wanted.policy), depth_for(wanted.room_for(used, {}).planned));

  table_list made;
  mass = 0;
  for (word index = 0; index >> depth == 0; ++index) {
    const digest_range range = digest_range::at(index, depth);
    entry_list entries = gather(filters, range);
    const double_word own_mass = mass_of(entries);
    check_mass(mass += own_mass, error_rate);
    const auto held = static_cast<word>(own_mass);
    wanted.build(range, entries, {held, held + (slack >> depth)}, made);
  }

  // Entries that were alike have become one, and so have given some of the rate back. Those that
  // were cut have taken some.
  mass = 0;
  for (const table& each : made) mass += each.header().rate.mass;
  const word slack_now = slack_for(mass, error_rate, limit);
  for (const table& each : made) {
    each.header().rate.limit = each.header().rate.mass + (slack_now >> each.range.depth);
  }
  share_loan(made, error_rate);
  return made;
}

void share_loan(std::span<const table> tables, double error_rate) noexcept {
  rate_account whole;
  for (const table& each : tables) whole.limit += each.header().rate.limit;
  whole.loan = whole.limit - std::min(whole.limit, budget_for(error_rate));
  for (const table& each : tables) {
    table_header& header = each.header();
    header.rate.loan = part_of_loan(whole, header.rate.limit);
    if (header.rate.loan != 0) header.shrink_at = shrink_mark(header.used);
  }
}

}  // namespace bloomery::detail::compact

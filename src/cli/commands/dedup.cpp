// The subcommand dedup, which prints each line the first time that it is seen. The *state* is the
// filter of lines seen so far that `--state` keeps between runs, in a file or in Redis.
#include <algorithm>
#include <stdexcept>

#include "../filters/key_hasher.hpp"
#include "../filters/open_filter.hpp"
#include "../input/option_values.hpp"
#include "../terminal/console.hpp"
#include "../terminal/quantities.hpp"
#include "bloomery/detail/chain/expiry.hpp"
#include "capacity_warnings.hpp"
#include "commands.hpp"
#include "first_sightings.hpp"
#include "key_files.hpp"
#include "selection.hpp"
#include "stateful_dedup.hpp"

namespace bloomery::cli {
namespace {

/// The share of new lines that may be dropped with `--ttl` or `--window`. It is also the bound that
/// a digest set records, which only a set of billions of lines comes near.
constexpr double default_dedup_rate = 1e-9;

/// The rate of the states that releases up to 1.2 made by default. Without `--error-rate`, an
/// existing state may have up to this rate.
constexpr double default_state_limit = 1e-6;

detail::filter_request request_for(const arguments& args) {
  detail::filter_request request{.kind = implied_kind(args),
                                 .error_rate = args.error_rate.value_or(default_dedup_rate),
                                 .hashing = identity_for(args.filter.keys, args.ignore_case),
                                 .lifetime = args.ttl,
                                 .goal = args.goal};
  if (!args.error_rate && !args.ttl && !args.window) {
    request.kind = "compact";
    request.mode = detail::compact_mode::digest_set;
    // Up to `default_capacity`, a set begins as a sorted array. That keeps a small state small, but
    // is slower than tables.
    request.capacity = args.state ? default_capacity : 10'000;
    return request;
  }
  // A new line is looked up in every slice, so the first slice is generous: about 5 MB at a rate of
  // 1e-6. An expiring filter starts smaller, because it begins a new slice in every period of its
  // lifetime, and sizes that slice by the previous period's keys.
  request.capacity = args.window.value_or(args.ttl ? 100'000 : 1'000'000);
  return request;
}

/// Returns the highest false-positive rate that a state may have. The limit has 0.5% of slack,
/// because messages round a rate to three digits, and a rate copied from a message must be
/// accepted.
double max_rate_for(const arguments& args) {
  return args.error_rate.value_or(default_state_limit) * 1.005;
}

/// Tells whether `grow` made the state from a fixed-size one that was within `max_rate`, so that it
/// may carry on although its `bound` is higher. Only the slice that `grow` adopts has the whole
/// requested rate. The later slices add as much again, and a small state that was filled to its
/// capacity may have passed its rate by chance, which a third share allows for.
bool was_grown_within(double max_rate, const descriptor& stored, double bound) {
  return stored.kind == filter_kind::scalable && !stored.slices.empty() &&
         stored.slices.front().error_rate >= stored.error_rate && stored.error_rate <= max_rate &&
         bound <= 3 * stored.error_rate;
}

/// Throws `std::invalid_argument` if an existing state has a higher false-positive rate than
/// `max_rate_for` allows.
void check_state_rate(const digest_filter& state, const arguments& args) {
  const descriptor stored = state.describe();
  if (detail::is_digest_set(stored)) return;  // No filter drops fewer lines.
  // A merge may have raised the bound above the rate that the state was made with.
  const double rate = std::max(
      stored.error_rate, detail::value_of<double>("error_rate_bound", detail::report_of(state)));
  if (rate <= max_rate_for(args)) return;
  if (!args.error_rate && was_grown_within(max_rate_for(args), stored, rate)) return;
  detail::fail<std::invalid_argument>(
      *args.state, " may drop ", format_rate(rate), " of new lines, which is more than ",
      format_rate(args.error_rate.value_or(default_state_limit)),
      "; accept that with --error-rate ", format_rate(rate), ", or let dedup make a new state");
}

/// Throws `std::invalid_argument` if an existing state conflicts with an option that was given.
void check_state_agrees(const digest_filter& state, const arguments& args) {
  const auto refuse = [&](const auto&... difference) {
    detail::fail<std::invalid_argument>(*args.state, difference...,
                                        "; leave the option out, or start a new state");
  };
  const auto refuse_option = [&](std::string_view option) {
    refuse(" is ", detail::with_article(state.kind()), " filter, which has no ", option);
  };
  const descriptor stored = state.describe();
  const std::optional<std::chrono::milliseconds> lifetime = detail::lifetime_of(stored);
  const std::optional<optimize_for> goal = detail::goal_of(stored);
  if (args.window && !state.can().forget) refuse_option("--window");
  if (args.ttl && !lifetime) refuse_option("--ttl");
  if (args.goal && !goal) refuse_option("--optimize-for");
  if (args.window && stored.capacity != *args.window) {
    refuse(" was made with --window ", stored.capacity, ", not ", *args.window);
  }
  if (args.ttl && lifetime != args.ttl) {
    refuse(" was made with --ttl ", format_duration(*lifetime), ", not ",
           format_duration(*args.ttl));
  }
  if (args.goal && goal != args.goal) {
    refuse(" was made with --optimize-for ", detail::name_of(*goal), ", not ",
           detail::name_of(*args.goal));
  }
  if (args.ignore_case && stored.hashing != identity_for(key_type::string, true)) {
    refuse(" was made without --ignore-case");
  }
}

void dedup_with_state(key_files& input, const arguments& args) {
  // Creating the state before opening it gives runs that start together one filter to share.
  const detail::filter_request request = request_for(args);
  if (create_if_missing(*args.state, request)) warn_if_growth_ends_early(request);
  const location where{.name = *args.state, .keys = args.filter.keys};
  changing_filter state(where, args.checkpoint);
  key_hasher hash(state.filter(), where);
  check_state_agrees(state.filter(), args);
  check_state_rate(state.filter(), args);
  stateful_dedup(state, *args.state, std::move(hash), max_rate_for(args), args.records.terminator())
      .run(input);
}

void dedup_in_memory(key_files& input, const arguments& args) {
  const detail::filter_request request = request_for(args);
  const std::unique_ptr<local_filter> seen = detail::make_filter(request);
  warn_if_growth_ends_early(request);
  key_hasher hash(*seen, args.filter);
  first_sightings sightings(
      *seen, [&](std::span<const digest> lines, bool* answers) { seen->insert(lines, answers); });
  const selection new_lines{
      .answer = true, .with_unkeyed = true, .terminator = args.records.terminator()};
  std::string text;
  input.for_each_batch(hash.keys(), [&](const record_batch& batch) {
    select_records(batch, sightings.insert(hash(batch)), new_lines, text);
    print(text);
  });
}

}  // namespace

exit_status dedup(const arguments& args) {
  key_files input(args, key_files::purpose::dedup);
  if (args.state) {
    dedup_with_state(input, args);
  } else {
    dedup_in_memory(input, args);
  }
  return exit_status::success;
}

}  // namespace bloomery::cli

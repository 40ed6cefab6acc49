// The course of a run of `dedup --state`, and its two orders of printing and inserting for a file.
#include "stateful_dedup.hpp"

#include <algorithm>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "../input/option_values.hpp"
#include "../terminal/quantities.hpp"
#include "../terminal/stop_signals.hpp"
#include "capacity_warnings.hpp"

namespace bloomery::cli {
namespace {

/// Unwinds from the reader when the state can take no more lines within the error rate.
struct state_full : std::exception {};

/// How long the end of a run waits for a reader that takes nothing. A program such as xargs may
/// work for minutes between two reads, but one that waits for this process to exit never reads.
constexpr std::chrono::minutes patience_at_end(5);

/// Bounds the memory for old lines, which queue behind an unread line for as long as it is unread.
constexpr std::uint64_t max_pending_lines_of_file = 1 << 18;

}  // namespace

stateful_dedup::stateful_dedup(changing_filter& state, std::string name, key_hasher hash,
                               double max_rate, char terminator)
    : state_(state),
      seen_(state.filter()),
      name_(std::move(name)),
      hash_(std::move(hash)),
      sightings_(seen_, [&state](std::span<const digest> lines,
                                 bool* answers) { state.insert(lines, answers); }),
      guard_(seen_, max_rate, !state.is_file()),
      terminator_(terminator),
      pending_(state, guard_) {
  state_.before_each_save([this] { output_.sync(); });
  if (!state.is_file()) shared_.emplace(name_, seen_, pending_, output_, records_with(false));
}

void stateful_dedup::run(key_files& input) {
  defer_stop_signals();
  bool is_full = false;
  try {
    is_full = !print_all(input);
    await_reader(patience_at_end);
  } catch (const stop_requested&) {
    await_reader_briefly();
  } catch (const output_closed&) {
    shared_.reset();  // Releases the lease, which would otherwise have to lapse.
    raise_broken_pipe();
  }
  shared_.reset();
  state_.finish();
  reraise_stop_signal();

  if (!pending_.empty()) {
    detail::fail<std::runtime_error>(
        "the reader of the output has taken nothing for ", format_duration(patience_at_end),
        ", so ", name_, " lacks the lines that are unread, and the next run prints them again. ",
        "Read the output before you wait for dedup to exit, or send it to a file");
  }
  if (is_full) {
    detail::fail<std::runtime_error>(
        name_, " is full: it would drop more than ", format_rate(guard_.measured_rate()),
        " of new lines. It has the lines that were printed. Go on with a higher --error-rate, or "
        "let dedup make a new state, which grows",
        advice_to_grow(state_.filter()));
  }
}

bool stateful_dedup::print_all(key_files& input) {
  try {
    input.for_each_batch(
        hash_.keys(), [&](const record_batch& batch) { process(batch); },
        [&] { return do_periodic_work(); });
    return true;
  } catch (const state_full&) {
    return false;
  } catch (const std::system_error&) {
    throw;  // The output or the server may be what has failed.
  } catch (const std::runtime_error&) {
    // After bad input a file stays as it was, but Redis has the lines before it.
    if (shared_) await_reader(patience_at_end);
    throw;
  }
}

void stateful_dedup::process(record_batch batch) {
  do {
    // The reader has had time to go on while this batch was parsed.
    if (!shared_) insert_taken_lines();
    if (pending_.size() >= max_uninserted_lines()) await_reader(std::chrono::microseconds::max());
    const std::uint64_t limit = max_uninserted_lines();
    if (limit == 0 && !batch.keys.empty()) throw state_full();
    const std::uint64_t room = limit - std::min<std::uint64_t>(limit, pending_.size());
    const record_batch sub_batch =
        take_first(std::min<std::uint64_t>(batch.keys.size(), room), batch);
    if (shared_) {
      shared_->print(sub_batch, hash_(sub_batch));
    } else if (output_.is_regular_file()) {
      insert_then_print(sub_batch);
    } else {
      print_then_insert(sub_batch);
    }
  } while (!batch.keys.empty());
}

std::uint64_t stateful_dedup::max_uninserted_lines() {
  const std::uint64_t limit = std::min<std::uint64_t>(
      guard_.allowance(), shared_ ? leased_printer::max_pending_lines : max_pending_lines_of_file);
  if (output_.is_regular_file() || !seen_.can().forget) return limit;
  // A window filter *rotates* when its newest slice is full, and forgets its oldest. A line that
  // follows a rotation must not be looked up before it.
  const std::vector<slice_descriptor> slices = seen_.describe().slices;
  if (slices.empty()) return 1;
  return std::min(limit, std::max<std::uint64_t>(1, slices.back().capacity - slices.back().load));
}

void stateful_dedup::insert_then_print(const record_batch& batch) {
  const std::span<const bool> was_new = sightings_.insert(hash_(batch));
  select_records(batch, was_new, records_with(true), text_);
  output_.print(text_, [] {});
  guard_.spend(count_of(true, was_new));
}

// This goes through the filter twice, to look up and to insert, but can stop after any line.
void stateful_dedup::print_then_insert(const record_batch& batch) {
  const std::span<const digest> lines = hash_(batch);
  const std::span<bool> is_old = is_old_.resize(lines.size());
  seen_.contains(lines, is_old.data());
  pending_.mark_repeats(lines, is_old);
  pending_.add(batch, lines, is_old, output_.written());
  select_records(batch, is_old, records_with(false), text_);
  output_.print(text_, [this] { do_periodic_work(); });
}

void stateful_dedup::insert_taken_lines() {
  if (shared_) return shared_->record();
  pending_.insert_within(output_.taken());
}

std::optional<stateful_dedup::clock::time_point> stateful_dedup::do_periodic_work() {
  if (pending_.empty()) return state_.checkpoint();
  if (output_.is_abandoned()) fail_on_closed_output();
  if (shared_) {
    shared_->record_if_due();
  } else {
    insert_taken_lines();
  }
  const clock::time_point next_look = clock::now() + std::chrono::milliseconds(10);
  return std::min(next_look, state_.checkpoint().value_or(next_look));
}

void stateful_dedup::await_reader(std::chrono::microseconds patience) {
  while (!pending_.empty() && output_.taken() < output_.written() &&
         output_.idle_time() < patience) {
    throw_if_stop_requested();
    do_periodic_work();
    output_.pause();
  }
  insert_taken_lines();
}

void stateful_dedup::await_reader_briefly() {
  while (output_.taken() < output_.written() && !output_.is_abandoned() &&
         !stop_grace_has_passed()) {
    output_.pause();
  }
  insert_taken_lines();
}

}  // namespace bloomery::cli

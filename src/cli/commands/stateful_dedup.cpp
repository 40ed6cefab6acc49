// The three orders in which `dedup --state` prints and inserts lines.
#include "stateful_dedup.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <limits>
#include <stdexcept>
#include <utility>

#include "../terminal/console.hpp"
#include "../terminal/quantities.hpp"
#include "../terminal/stop_signals.hpp"
#include "capacity_warnings.hpp"

namespace bloomery::cli {
namespace {

/// Unwinds from the reader when the state can take no more lines within the error rate.
struct state_full : std::exception {};

/// Returns how many of the batch's first records to print in one write: whole lines of at most
/// PIPE_BUF bytes in all, which a writable pipe takes without blocking, or else a single longer
/// line. Counts no more keyed records than `is_old` has answers for. Old records are not printed,
/// so they add no bytes.
record_counts records_in_one_write(const record_batch& batch, std::span<const bool> is_old) {
  record_counts count;
  for (std::size_t bytes = 0;;) {
    const bool next_is_unkeyed =
        count.unkeyed < batch.unkeyed.size() &&
        (count.keyed == batch.keys.size() ||
         batch.unkeyed[count.unkeyed].data() < batch.records[count.keyed].data());
    if (!next_is_unkeyed && count.keyed == is_old.size()) return count;
    const std::string_view next =
        next_is_unkeyed ? batch.unkeyed[count.unkeyed] : batch.records[count.keyed];
    const std::size_t next_bytes = next_is_unkeyed || !is_old[count.keyed] ? next.size() + 1 : 0;
    if (bytes != 0 && bytes + next_bytes > PIPE_BUF) return count;
    bytes += next_bytes;
    ++(next_is_unkeyed ? count.unkeyed : count.keyed);
  }
}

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
      output_can_stall_(!output_is_regular_file()),
      lease_(state.is_file() ? line_lease() : make_line_lease(name_)) {}

void stateful_dedup::run(key_files& input) {
  defer_stop_signals();
  try {
    input.for_each_batch(
        hash_.keys(), [&](const record_batch& batch) { process(batch); },
        [&] { return state_.checkpoint(); });
  } catch (const stop_requested&) {
    // The state has exactly the lines that were written, so it is saved as usual.
  } catch (const state_full&) {
    state_.finish();
    detail::fail<std::runtime_error>(
        name_, " is full: it would drop more than ", format_rate(guard_.measured_rate()),
        " of new lines. It has the lines that were printed. Go on with a higher --error-rate, or "
        "let dedup make a new state, which grows",
        advice_to_grow(state_.filter()));
  }
  state_.finish();
  reraise_stop_signal();
}

void stateful_dedup::process(record_batch batch) {
  do {
    const std::size_t keys =
        std::min<std::uint64_t>({batch.keys.size(), guard_.allowance(), keys_before_rotation()});
    if (keys == 0 && !batch.keys.empty()) throw state_full();
    const record_batch sub_batch = take_first(keys, batch);
    if (lease_) {
      print_under_leases(sub_batch);
    } else if (output_can_stall_) {
      print_then_insert(sub_batch);
    } else {
      insert_then_print(sub_batch);
    }
  } while (!batch.keys.empty());
}

// A line that follows a rotation must not be looked up before the rotation, which may forget it. So
// where lookups run ahead of inserts, as in `print_then_insert`, a sub-batch ends at the next
// rotation.
std::uint64_t stateful_dedup::keys_before_rotation() const {
  if (!output_can_stall_ || !seen_.can().forget) return std::numeric_limits<std::uint64_t>::max();
  const std::vector<slice_descriptor> slices = seen_.describe().slices;
  if (slices.empty()) return 1;
  return std::max<std::uint64_t>(1, slices.back().capacity - slices.back().load);
}

void stateful_dedup::insert_then_print(const record_batch& batch) {
  const std::span<const bool> was_new = sightings_.insert(hash_(batch));
  select_records(batch, was_new, records_with(true), text_);
  print(text_);
  guard_.spend(count_of(true, was_new));
}

// This goes through the filter twice, to look up and to insert, but can stop after any line.
void stateful_dedup::print_then_insert(const record_batch& batch) {
  const std::span<const digest> lines = hash_(batch);
  const std::span<const bool> is_old = find_old(lines);
  select_records(batch, is_old, records_with(false), text_);

  const bool with_old = inserts_old_lines();
  std::size_t next_line = 0;    // The first keyed line that has not been handled yet.
  std::size_t next_offset = 0;  // Where the records before that line end in `text_`.
  key_batch unkeyed = batch.unkeyed;
  const auto insert_written_lines = [&](std::size_t written_bytes) {
    std::size_t new_lines = 0;
    for (chosen_.clear(); next_line < lines.size(); ++next_line) {
      const std::string_view record = batch.records[next_line];
      while (!unkeyed.empty() && unkeyed.front().data() < record.data()) {
        next_offset += unkeyed.front().size() + 1;
        unkeyed = unkeyed.subspan(1);
      }
      const std::size_t end = next_offset + (is_old[next_line] ? 0 : record.size() + 1);
      if (end > written_bytes) break;
      next_offset = end;
      new_lines += is_old[next_line] ? 0U : 1U;
      if (with_old || !is_old[next_line]) chosen_.push_back(lines[next_line]);
    }
    state_.insert(chosen_, nullptr);
    guard_.spend(new_lines);
    state_.checkpoint();
  };
  insert_written_lines(0);  // Old lines at the start need no write.
  print_until_stopped(text_, insert_written_lines);
}

// Whenever the output stalls between writes, this inserts the lines that were written and releases
// the whole lease. So a slow reader of this output does not hold up the other processes.
void stateful_dedup::print_under_leases(record_batch batch) {
  using namespace std::chrono_literals;
  // If this process fails, at most this many of the lines that it printed are printed again.
  constexpr std::size_t max_leased_lines = 1024;
  std::span<const digest> lines = hash_(batch);
  do {
    while (!await_output(1h)) throw_if_stop_requested();
    const std::span<const bool> is_old =
        find_old_and_lease_new(lines.first(std::min(lines.size(), max_leased_lines)));
    std::size_t done = 0;
    do {
      const record_counts count = records_in_one_write(batch, is_old.subspan(done));
      select_records(take_first(count, batch), is_old.subspan(done, count.keyed),
                     records_with(false), text_);
      print_until_stopped(text_, [](std::size_t /*written_bytes*/) {});
      done += count.keyed;
    } while (done < is_old.size() && await_output(20ms));
    choose(lines.first(done), is_old, inserts_old_lines());
    state_.insert(chosen_, nullptr);
    guard_.spend(count_of(false, is_old.first(done)));
    lease_({});
    lines = lines.subspan(done);
  } while (!lines.empty() || !batch.unkeyed.empty());
}

std::span<bool> stateful_dedup::find_old(std::span<const digest> lines) {
  const std::span<bool> is_old = is_old_.resize(lines.size());
  seen_.contains(lines, is_old.data());
  mark_repeats(lines, is_old);
  return is_old;
}

std::span<const bool> stateful_dedup::find_old_and_lease_new(std::span<const digest> lines) {
  const std::span<bool> is_old = find_old(lines);
  choose(lines, is_old, false);
  lease_(chosen_);
  // Another process may have printed some of the new lines while we waited for the lease.
  bool* printed = printed_by_others_.resize(chosen_.size()).data();
  seen_.contains(chosen_, printed);
  for (bool& answer : is_old) answer = answer || *printed++;
  return is_old;
}

void stateful_dedup::mark_repeats(std::span<const digest> lines, std::span<bool> is_old) {
  std::vector<const digest*>& set = first_occurrences_;
  set.assign(std::bit_ceil(4 * lines.size() + 1), nullptr);
  const std::size_t mask = set.size() - 1;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (is_old[i]) continue;
    std::size_t slot = lines[i].value & mask;
    while (set[slot] != nullptr && *set[slot] != lines[i]) slot = (slot + 1) & mask;
    is_old[i] = std::exchange(set[slot], &lines[i]) != nullptr;
  }
}

void stateful_dedup::choose(std::span<const digest> lines, std::span<const bool> is_old,
                            bool with_old) {
  chosen_.clear();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (with_old || !is_old[i]) chosen_.push_back(lines[i]);
  }
}

}  // namespace bloomery::cli

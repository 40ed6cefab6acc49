// The subcommand dedup.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <limits>
#include <stdexcept>
#include <vector>

#include "../filters/changing_filter.hpp"
#include "../input/numbers.hpp"
#include "../terminal/console.hpp"
#include "../terminal/stop_signals.hpp"
#include "commands.hpp"
#include "key_files.hpp"
#include "overfill.hpp"
#include "selection.hpp"

namespace bloomery::cli {
namespace {

constexpr double default_rate = 1e-6;

detail::filter_request request_of(const arguments& given) {
  // Every line is looked up in every slice, so the first is generous: about 5 MB. One that expires
  // is made again and again, and learns its size from the one before.
  const std::uint64_t first_capacity = given.ttl ? 100'000 : 1'000'000;
  return {.kind = implied_kind(given),
          .capacity = given.window.value_or(first_capacity),
          .error_rate = given.error_rate.value_or(default_rate),
          .hashing = key_hasher::identity(given.ignore_case),
          .lifetime = given.ttl,
          .goal = given.goal};
}

/// The share of new lines that may be dropped. Messages give rates to three digits, and one that is
/// copied from there has to do.
double rate_limit(const arguments& given) {
  return given.error_rate.value_or(default_rate) * 1.005;
}

void check_state_agrees(const digest_filter& state, const arguments& given) {
  const auto refuse = [&](const auto&... difference) {
    detail::fail<std::invalid_argument>(*given.state, difference...,
                                        "; leave the option out, or start a new state");
  };
  const detail::filter_summary made = state.summary();
  const auto refuse_kind = [&](std::string_view option) {
    refuse(" is ", detail::with_article(made.kind), " filter, which has no ", option);
  };
  if (given.window && !state.can().forget) refuse_kind("--window");
  if (given.ttl && !made.lifetime) refuse_kind("--ttl");
  if (given.goal && !made.goal) refuse_kind("--optimize-for");
  if (given.window && made.capacity != *given.window) {
    refuse(" was made with --window ", made.capacity, ", not ", *given.window);
  }
  if (given.ttl && made.lifetime != given.ttl) {
    refuse(" was made with --ttl ", duration_text(*made.lifetime), ", not ",
           duration_text(*given.ttl));
  }
  if (given.goal && made.goal != given.goal) {
    refuse(" was made with --optimize-for ", detail::name_of(*made.goal), ", not ",
           detail::name_of(*given.goal));
  }
  if (given.ignore_case && made.hashing != key_hasher::identity(true)) {
    refuse(" was made without --ignore-case");
  }
  // Merges can have raised it.
  const double rate =
      std::max(made.error_rate, detail::value_of<double>("error_rate_bound", state.facts()));
  if (rate > rate_limit(given)) {
    detail::fail<std::invalid_argument>(
        *given.state, " may drop ", rate_text(rate), " of new lines, which is more than ",
        rate_text(given.error_rate.value_or(default_rate)), "; accept that with --error-rate ",
        rate_text(rate), ", or let dedup make a new state");
  }
}

/// Inserts a batch's digests, and tells which were new.
class inserter {
 public:
  /// The inserts go through `state`, if there is one.
  explicit inserter(digest_filter& seen, changing_filter* state = nullptr)
      : seen_(seen), state_(state) {}

  /// A repeat must not renew its key, or a line that keeps coming would never be printed again.
  std::span<const bool> operator()(std::span<const digest> digests) {
    const std::span<bool> answers = room_(digests.size());
    if (!seen_.can().expire) {
      insert(digests, answers.data());
      return answers;
    }
    seen_.contains(digests, answers.data());
    absent_.clear();
    for (std::size_t at = 0; at < digests.size(); ++at) {
      if (!answers[at]) absent_.push_back(digests[at]);
    }
    bool* was_new = more_room_(absent_.size()).data();
    insert(absent_, was_new);
    for (bool& answer : answers) answer = !answer && *was_new++;
    return answers;
  }

 private:
  void insert(std::span<const digest> digests, bool* answers) {
    state_ != nullptr ? state_->insert(digests, answers) : seen_.insert(digests, answers);
  }

  digest_filter& seen_;
  changing_filter* state_;
  answer_room room_;
  answer_room more_room_;
  std::vector<digest> absent_;
};

/// The state could take no more lines within the error rate.
struct state_full : std::exception {};

/// A run that carries on from a state, which never keeps a line that was not written.
class run_with_state {
 public:
  explicit run_with_state(const arguments& given)
      : state_({*given.state}, given.checkpoint),
        seen_(state_.held()),
        name_(*given.state),
        insert_(seen_, &state_),
        hash_(seen_, {name_}),
        guard_(seen_, rate_limit(given), !state_.is_file()),
        terminator_(given.records.terminator()) {
    check_state_agrees(seen_, given);
    struct stat output {};
    prints_first_ = ::fstat(STDOUT_FILENO, &output) != 0 || !S_ISREG(output.st_mode);
    if (!state_.is_file()) lease_ = lease_shared(name_);
  }

  /// A failed write throws past the save: there is no telling which lines were delivered.
  void read(key_files& input) {
    defer_stop_signals();
    try {
      input.for_each_batch([&](const record_batch& batch) { take(batch); },
                           [&] { return state_.checkpoint(); });
    } catch (const stop_requested&) {
      // The filter has the lines that were written, and no others.
    } catch (const state_full&) {
      state_.finish();
      detail::fail<std::runtime_error>(
          name_, " is full: it would drop more than ", rate_text(guard_.present_rate()),
          " of new lines. It has the lines that were printed. Go on with a higher --error-rate, or "
          "let dedup make a new state, which grows");
    }
    state_.finish();
    obey_stop_signal();
  }

 private:
  /// In parts that the filter has room for.
  void take(record_batch batch) {
    do {
      const std::size_t count =
          std::min<std::uint64_t>({batch.keys.size(), guard_.room(), keys_before_a_turn()});
      if (count == 0 && !batch.keys.empty()) throw state_full();
      const record_batch part = take_first(count, batch);
      if (lease_) {
        print_under_leases(part);
      } else if (prints_first_) {
        print_then_insert(part);
      } else {
        insert_then_print(part);
      }
    } while (!batch.keys.empty());
  }

  void insert_then_print(const record_batch& batch) {
    const std::span<const bool> was_new = insert_(hash_(batch.keys));
    select_records(batch, was_new, true, terminator_, text_);
    print(text_);
    guard_.note(count_of(true, was_new));
  }

  /// A turn forgets keys, so the answers for later ones that were asked before it would be wrong.
  [[nodiscard]] std::uint64_t keys_before_a_turn() const {
    if (!prints_first_ || !seen_.can().forget) return std::numeric_limits<std::uint64_t>::max();
    const std::vector<slice_descriptor> slices = seen_.summary().slices;
    if (slices.empty()) return 1;
    return std::max<std::uint64_t>(1, slices.back().capacity - slices.back().load);
  }

  /// This takes two passes over the filter, but can stop after any line.
  void print_then_insert(const record_batch& part) {
    const std::span<const digest> digests = hash_(part.keys);
    const std::span<bool> is_old = room_(digests.size());
    seen_.contains(digests, is_old.data());
    mark_repeats(digests, is_old);
    select_records(part, is_old, false, terminator_, text_);

    const bool takes_repeats = state_.counts_repeats() && !seen_.can().expire;
    std::size_t next = 0;
    std::size_t next_byte = 0;
    key_batch unkeyed = part.unkeyed;
    const auto insert_until = [&](std::size_t written_bytes) {
      std::size_t fresh = 0;
      for (due_.clear(); next < digests.size(); ++next) {
        while (!unkeyed.empty() && unkeyed.front().data() < part.records[next].data()) {
          next_byte += unkeyed.front().size() + 1;
          unkeyed = unkeyed.subspan(1);
        }
        const std::size_t end = next_byte + (is_old[next] ? 0 : part.records[next].size() + 1);
        if (end > written_bytes) break;
        next_byte = end;
        fresh += is_old[next] ? 0U : 1U;
        if (takes_repeats || !is_old[next]) due_.push_back(digests[next]);
      }
      state_.insert(due_, nullptr);
      guard_.note(fresh);
      state_.checkpoint();
    };
    insert_until(0);
    print_until_stopped(text_, insert_until);
  }

  /// For a state that other workers share. Whenever the output stalls, it inserts what was written
  /// and gives the rest of its lease back, so that a slow reader holds up no other worker.
  void print_under_leases(record_batch rest) {
    using namespace std::chrono_literals;
    constexpr std::size_t most_leased = 1024;  // What a failure can repeat.
    const bool takes_repeats = state_.counts_repeats() && !seen_.can().expire;
    std::span<const digest> digests = hash_(rest.keys);
    do {
      while (!await_output(1h)) check_not_stopped();
      const std::span<const bool> is_old =
          lease_new(digests.first(std::min(digests.size(), most_leased)));
      std::size_t done = 0;
      do {
        const record_counts count = lines_of_a_write(rest, is_old.subspan(done));
        select_records(take_first(count, rest), is_old.subspan(done, count.keys), false,
                       terminator_, text_);
        print_until_stopped(text_, [](std::size_t) {});
        done += count.keys;
      } while (done < is_old.size() && await_output(20ms));
      keep_due(digests.first(done), is_old, takes_repeats);
      state_.insert(due_, nullptr);
      guard_.note(count_of(false, is_old.first(done)));
      lease_({});
      digests = digests.subspan(done);
    } while (!digests.empty() || !rest.unkeyed.empty());
  }

  /// Tells which lines are old. No other worker prints the others before the lease ends.
  std::span<const bool> lease_new(std::span<const digest> digests) {
    const std::span<bool> is_old = room_(digests.size());
    seen_.contains(digests, is_old.data());
    mark_repeats(digests, is_old);
    keep_due(digests, is_old, false);
    lease_(due_);
    bool* printed_meanwhile = more_room_(due_.size()).data();
    seen_.contains(due_, printed_meanwhile);
    for (bool& answer : is_old) answer = answer || *printed_meanwhile++;
    return is_old;
  }

  /// Whole lines, and no more than a pipe that is ready takes at once, unless one line is more.
  static record_counts lines_of_a_write(const record_batch& batch, std::span<const bool> is_old) {
    record_counts count;
    for (std::size_t bytes = 0;;) {
      const bool is_unkeyed =
          count.unkeyed < batch.unkeyed.size() &&
          (count.keys == batch.keys.size() ||
           batch.unkeyed[count.unkeyed].data() < batch.records[count.keys].data());
      if (!is_unkeyed && count.keys == is_old.size()) return count;
      const std::string_view next =
          is_unkeyed ? batch.unkeyed[count.unkeyed] : batch.records[count.keys];
      const std::size_t more = is_unkeyed || !is_old[count.keys] ? next.size() + 1 : 0;
      if (bytes != 0 && bytes + more > PIPE_BUF) return count;
      bytes += more;
      ++(is_unkeyed ? count.unkeyed : count.keys);
    }
  }

  void keep_due(std::span<const digest> digests, std::span<const bool> is_old, bool old_too) {
    due_.clear();
    for (std::size_t at = 0; at < digests.size(); ++at) {
      if (old_too || !is_old[at]) due_.push_back(digests[at]);
    }
  }

  /// Of the digests that are not old, makes all but the first of each value so.
  void mark_repeats(std::span<const digest> digests, std::span<bool> is_old) {
    firsts_.assign(std::bit_ceil(4 * digests.size() + 1), nullptr);
    const std::size_t mask = firsts_.size() - 1;
    for (std::size_t at = 0; at < digests.size(); ++at) {
      if (is_old[at]) continue;
      std::size_t slot = digests[at].value & mask;
      while (firsts_[slot] != nullptr && *firsts_[slot] != digests[at]) slot = (slot + 1) & mask;
      is_old[at] = std::exchange(firsts_[slot], &digests[at]) != nullptr;
    }
  }

  changing_filter state_;
  digest_filter& seen_;
  std::string name_;
  inserter insert_;
  key_hasher hash_;
  rate_guard guard_;
  char terminator_;
  bool prints_first_ = false;  ///< If the output can stall.
  line_lease lease_;
  answer_room room_;
  answer_room more_room_;
  std::string text_;
  std::vector<digest> due_;
  std::vector<const digest*> firsts_;
};

}  // namespace

exit_status dedup(const arguments& given) {
  key_files input(given, key_files::purpose::dedup);
  const detail::filter_request filter_request = request_of(given);
  if (given.state) {
    // Doing this first gives racing runs one filter to share.
    if (create_if_missing(*given.state, filter_request)) warn_if_growth_ends_early(filter_request);
    run_with_state(given).read(input);
    return exit_status::success;
  }
  const filter_ptr seen = detail::make_filter(filter_request);
  warn_if_growth_ends_early(filter_request);
  key_hasher hash(*seen, {});
  inserter insert(*seen);
  std::string text;
  input.for_each_batch([&](const record_batch& batch) {
    select_records(batch, insert(hash(batch.keys)), true, given.records.terminator(), text);
    print(text);
  });
  return exit_status::success;
}

}  // namespace bloomery::cli

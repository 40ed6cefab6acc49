// The subcommands that read keys, other than dedup: build, add, remove and query.
//
// In each, `key_files` reads a batch of records, and `key_hasher` turns their keys into digests.
// The digests go to a `digest_filter`, or in `build` to the builder of a static filter.
#include <algorithm>
#include <optional>
#include <stdexcept>
#include <vector>

#include "../filters/changing_filter.hpp"
#include "../filters/key_hasher.hpp"
#include "../filters/open_filter.hpp"
#include "../terminal/console.hpp"
#include "../terminal/stop_signals.hpp"
#include "bloomery/detail/prehashed.hpp"
#include "bloomery/static_filter.hpp"
#include "capacity_warnings.hpp"
#include "commands.hpp"
#include "empty_guard.hpp"
#include "key_files.hpp"
#include "key_remover.hpp"
#include "selection.hpp"

namespace bloomery::cli {
namespace {

/// Returns whether to check that a filter in Redis is within its capacity. The check makes the
/// servers read every cell, which adding a few keys to a large filter does not justify.
bool is_worth_measuring(const digest_filter& remote, std::uint64_t added_keys) {
  constexpr std::uint64_t small_bytes = std::uint64_t{16} << 20;
  constexpr std::uint64_t bytes_per_key = 1024;
  return remote.size_bytes() <= small_bytes + added_keys * bytes_per_key;
}

/// Returns the number of erases that a scalable counting filter has put off, because several of its
/// slices match the key. Returns zero for other kinds.
std::uint64_t pending_erases(const digest_filter& filter) {
  return detail::value_of<std::uint64_t>("pending_erases", detail::report_of(filter));
}

/// Throws unless the filter can erase, and names the kinds that could in its place.
void check_can_erase(const digest_filter& filter, const std::string& name) {
  using detail::capabilities;
  if (filter.can().erase) return;
  std::string options;
  for (const std::string_view kind : detail::kinds_that(
           &capabilities::erase, is_url(name) ? &capabilities::live_in_redis : nullptr)) {
    options += detail::text(options.empty() ? "" : " or ", "--kind ", kind);
  }
  detail::fail<std::invalid_argument>(name, " is ", detail::with_article(filter.kind()),
                                      " filter, which cannot delete keys; one created with ",
                                      options, " can");
}

/// Opens the filter, calls `change` on it, and saves it. After a stop signal, a file is saved only
/// with `--checkpoint`. The command then reports what became of the filter, appends `advice` if the
/// changes were discarded, and ends the process by that signal.
template <std::invocable<changing_filter&> Change>
exit_status change_filter(const arguments& args, std::string_view advice, Change change) {
  const std::string& name = args.filter.name;
  defer_stop_signals();
  std::optional<changing_filter> target;
  try {
    change(target.emplace(args.filter, args.checkpoint));
    target->finish();
  } catch (const stop_requested&) {
    if (target && (args.checkpoint || !target->is_file())) {
      target->finish();
      print_error("stopped by a signal; " + name + " has the keys that were read until then");
    } else {
      print_error(
          detail::text("stopped by a signal, so ", name, " is unchanged", target ? advice : ""));
    }
    reraise_stop_signal();
  }
  return exit_status::success;
}

void add_keys(key_files& input, changing_filter& target, const arguments& args) {
  const digest_filter& filter = target.filter();
  key_hasher hash(filter, args.filter);
  answer_buffer answers;
  std::uint64_t added_keys = 0;
  // A run with checkpoints may never end, so it checks the capacity as it goes, and not only at the
  // end. This counts down the new keys, and is empty once no further check is needed.
  std::optional<std::uint64_t> keys_until_check = 0;
  const auto insert = [&](const record_batch& batch) {
    added_keys += batch.keys.size();
    if (!args.checkpoint) return target.insert(hash(batch), nullptr);
    const std::span<bool> was_new = answers.resize(batch.keys.size());
    target.insert(hash(batch), was_new.data());
    if (!keys_until_check) return;
    *keys_until_check -= std::min<std::uint64_t>(*keys_until_check, count_of(true, was_new));
    if (*keys_until_check == 0) keys_until_check = warn_if_overfull(filter, args.filter.name);
  };
  input.for_each_batch(hash.keys(), insert, [&] { return target.checkpoint(); });
  if (keys_until_check && (target.is_file() || is_worth_measuring(filter, added_keys))) {
    warn_if_overfull(filter, args.filter.name);
  }
}

void remove_keys(key_files& input, digest_filter& filter, const arguments& args) {
  const location& where = args.filter;
  key_hasher hash(filter, where);
  check_can_erase(filter, where.name);
  const std::uint64_t pending_before = pending_erases(filter);
  key_remover remover(filter, where.name, args.allow_absent);
  input.for_each_batch(
      hash.keys(), [&](const record_batch& batch) { remover.erase(hash(batch), batch.records); });
  if (remover.absent_keys() != 0) {
    warn(where.name, " did not hold ", remover.absent_keys(), " of the keys");
  }
  if (const std::uint64_t pending = pending_erases(filter); pending > pending_before) {
    warn(pending, " removals wait because several slices of ", where.name,
         " match their keys, which still test present; after a merge that can be for good, "
         "but never with --kind compact");
  }
}

/// A filter that `query` looks keys up in, with its own hasher.
class queried_filter {
 public:
  explicit queried_filter(const location& where)
      : opened_(open_filter(where, intent::query)), hash_(*opened_.filter, where) {}

  [[nodiscard]] key_type keys() const noexcept { return hash_.keys(); }

  /// Returns an answer for each key. They are valid until the next call.
  std::span<bool> may_contain(const record_batch& batch) {
    const std::span<bool> answers = answers_.resize(batch.keys.size());
    opened_.filter->contains(hash_(batch), answers.data());
    if (opened_.watch) opened_.watch->check();
    return answers;
  }

 private:
  opened_filter opened_;
  key_hasher hash_;
  answer_buffer answers_;
};

}  // namespace

exit_status build(const arguments& args) {
  key_files input(args, key_files::purpose::keys);
  const hash_identity hashing = identity_for(args.filter.keys, args.ignore_case);
  detail::ribbon_builder builder(args.error_rate.value_or(default_error_rate));
  output_file file(args.filter.name, args.force ? if_exists::replace : if_exists::refuse);
  const seed salt = args.salt.value_or(seed{});
  key_hasher hash(hashing, salt, args.filter);
  input.for_each_batch(hash.keys(), [&](const record_batch& batch) { builder.add(hash(batch)); });
  const static_filter<digest, detail::prehashed> built(builder.solve(), salt);
  if (built.size() == 0 && !args.allow_empty) check_no_keys_are_lost(args.filter.name, "the input");
  // The filter was built from digests, so its own descriptor does not name the hasher of the keys.
  // What is saved is a view of its words, with a descriptor that does.
  descriptor description = built.describe();
  description.hashing = hashing;
  file.save(*detail::restore_filter(description, [&](std::size_t index) {
    return storage::view(built.slice_words()[index], nullptr);
  }));
  return exit_status::success;
}

exit_status add(const arguments& args) {
  key_files input(args, key_files::purpose::keys);
  return change_filter(args, "; with --checkpoint it would be saved",
                       [&](changing_filter& target) { add_keys(input, target, args); });
}

exit_status remove(const arguments& args) {
  key_files input(args, key_files::purpose::keys);
  return change_filter(args, "",
                       [&](changing_filter& target) { remove_keys(input, target.filter(), args); });
}

// Each batch is printed before the next is read, so that no answer waits for more input.
exit_status query(const arguments& args) {
  key_files input(args, args.count ? key_files::purpose::keys : key_files::purpose::selection);
  queried_filter first(args.filter);
  std::vector<queried_filter> others;
  for (const std::string& name : args.also) {
    others.emplace_back(location{name, args.filter.format, args.filter.keys});
    if (others.back().keys() != first.keys()) {
      detail::fail<std::invalid_argument>(
          "one of ", args.filter.name, " and ", name,
          " has string keys and the other integer keys, so query them separately");
    }
  }
  // A record without a key is in no filter, so --absent selects it.
  const selection selected{
      .answer = !args.absent, .with_unkeyed = args.absent, .terminator = args.records.terminator()};
  std::string text;
  std::uint64_t selected_records = 0;
  input.for_each_batch(first.keys(), [&](const record_batch& batch) {
    const std::span<bool> present = first.may_contain(batch);
    for (queried_filter& other : others) {
      const std::span<bool> also_present = other.may_contain(batch);
      for (std::size_t i = 0; i < present.size(); ++i) present[i] |= also_present[i];
    }
    selected_records +=
        count_of(selected.answer, present) + (selected.with_unkeyed ? batch.unkeyed.size() : 0);
    if (args.count) return;
    select_records(batch, present, selected, text);
    print(text);
  });
  if (args.count) print(detail::text(selected_records, '\n'));
  return selected_records != 0 ? exit_status::success : exit_status::no_lines;
}

}  // namespace bloomery::cli

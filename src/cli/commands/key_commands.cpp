// The subcommands build, add, remove and query.
#include <algorithm>
#include <limits>
#include <stdexcept>
#include <vector>

#include "../filters/changing_filter.hpp"
#include "../terminal/console.hpp"
#include "../terminal/stop_signals.hpp"
#include "bloomery/static_filter.hpp"
#include "commands.hpp"
#include "key_files.hpp"
#include "overfill.hpp"
#include "selection.hpp"

namespace bloomery::cli {
namespace {

using detail::fail;

/// A survey makes a server read every cell, which a few keys do not justify on a large filter.
bool worth_a_survey(const digest_filter& shared, std::uint64_t added_keys) {
  constexpr std::uint64_t small_bytes = std::uint64_t{16} << 20;
  constexpr std::uint64_t bytes_per_key = 1024;
  return shared.size_bytes() <= small_bytes + added_keys * bytes_per_key;
}

std::uint64_t waiting_removals(const digest_filter& filter) {
  return detail::value_of<std::uint64_t>("pending_erases", filter.facts());
}

void check_erases(const digest_filter& filter, const std::string& name) {
  using detail::capabilities;
  if (filter.can().erase) return;
  std::string options;
  for (const std::string_view kind :
       detail::kinds_that(&capabilities::erase, is_url(name) ? &capabilities::share : nullptr)) {
    options += detail::text(options.empty() ? "" : " or ", "--kind ", kind);
  }
  fail<std::invalid_argument>(name, " is ", detail::with_article(filter.kind()),
                              " filter, which cannot delete keys; one created with ", options,
                              " can");
}

/// Runs `change`, and says what became of the filter if a signal stops that.
template <std::invocable<changing_filter&> Change>
exit_status change_filter(const arguments& given, std::string_view advice, Change change) {
  const std::string& name = given.filter.name;
  defer_stop_signals();
  std::optional<changing_filter> filter;
  try {
    change(filter.emplace(given.filter, given.checkpoint));
    filter->finish();
  } catch (const stop_requested&) {
    if (filter && (given.checkpoint || !filter->is_file())) {
      filter->finish();
      complain("stopped by a signal; " + name + " has the keys that were read until then");
    } else {
      complain(
          detail::text("stopped by a signal, so ", name, " is unchanged", filter ? advice : ""));
    }
    obey_stop_signal();
  }
  return exit_status::success;
}

/// A filter that is only asked.
class asked_filter {
 public:
  explicit asked_filter(const location& where)
      : opened_(open_filter(where, /*may_map=*/true)), hash_(*opened_.held, where) {}

  /// Valid until the next call.
  std::span<bool> may_contain(key_batch keys) {
    const std::span<bool> answers = room_(keys.size());
    opened_.held->contains(hash_(keys), answers.data());
    if (opened_.mapped) opened_.mapped->check();
    return answers;
  }

 private:
  opened_filter opened_;
  key_hasher hash_;
  answer_room room_;
};

}  // namespace

exit_status build(const arguments& given) {
  key_files input(given, key_files::purpose::keys);
  detail::ribbon_builder builder(given.error_rate.value_or(default_error_rate));
  destination file(given.filter.name, given.force ? if_exists::replace : if_exists::refuse);
  const seed salt = given.salt.value_or(seed{});
  key_hasher hash(given.ignore_case, salt);
  input.for_each_batch([&](const record_batch& batch) { builder.add(hash(batch.keys)); });
  const static_filter<digest, detail::prehashed> built(std::move(builder).finish(), salt);
  descriptor made = built.describe();
  made.hashing = key_hasher::identity(given.ignore_case);
  file.save(*detail::restore_filter(
      made, [&](std::size_t at) { return storage::view(built.slice_words()[at], nullptr); }));
  return exit_status::success;
}

exit_status add(const arguments& given) {
  key_files input(given, key_files::purpose::keys);
  return change_filter(
      given, "; with --checkpoint it would be saved", [&](changing_filter& filter) {
        digest_filter& held = filter.held();
        key_hasher hash(held, given.filter);
        answer_room room;
        std::uint64_t added = 0;
        std::uint64_t until_a_look = 0;  // A run with checkpoints may never end, so it warns early.
        bool has_warned = false;
        const auto insert = [&](const record_batch& batch) {
          added += batch.keys.size();
          if (!given.checkpoint) return filter.insert(hash(batch.keys), nullptr);
          const std::span<bool> was_new = room(batch.keys.size());
          filter.insert(hash(batch.keys), was_new.data());
          const std::uint64_t fresh = count_of(true, was_new);
          until_a_look -= std::min(until_a_look, fresh);
          if (until_a_look != 0) return;
          until_a_look = warn_if_overfull(held, given.filter.name);
          has_warned = until_a_look == std::numeric_limits<std::uint64_t>::max();
        };
        input.for_each_batch(insert, [&] { return filter.checkpoint(); });
        if (!has_warned && (filter.is_file() || worth_a_survey(held, added))) {
          warn_if_overfull(held, given.filter.name);
        }
      });
}

exit_status remove(const arguments& given) {
  key_files input(given, key_files::purpose::keys);
  return change_filter(given, "", [&](changing_filter& changing) {
    digest_filter& filter = changing.held();
    key_hasher hash(filter, given.filter);
    check_erases(filter, given.filter.name);
    const std::uint64_t waited = waiting_removals(filter);
    answer_room room;
    std::uint64_t absent = 0;
    input.for_each_batch([&](const record_batch& batch) {
      const std::span<bool> was_there = room(batch.keys.size());
      filter.erase(hash(batch.keys), was_there.data());
      absent += count_of(false, was_there);
    });
    if (absent != 0) warn(given.filter.name, " did not hold ", absent, " of the keys");
    if (const std::uint64_t waiting = waiting_removals(filter); waiting > waited) {
      warn(waiting, " removals wait because several slices of ", given.filter.name,
           " match their keys, which still test present; after a merge that can be for good, "
           "but never with --kind compact");
    }
  });
}

// Each batch is printed before the next is read, so that no answer waits for more input.
exit_status query(const arguments& given) {
  key_files input(given, given.count ? key_files::purpose::keys : key_files::purpose::selection);
  asked_filter first(given.filter);
  std::vector<asked_filter> others;
  for (const std::string& name : given.also) {
    others.emplace_back(location{name, given.filter.format, given.filter.keys});
  }
  std::string text;
  std::uint64_t selected = 0;
  input.for_each_batch([&](const record_batch& batch) {
    const std::span<bool> found = first.may_contain(batch.keys);
    for (asked_filter& other : others) {
      const std::span<bool> also_found = other.may_contain(batch.keys);
      for (std::size_t at = 0; at < found.size(); ++at) found[at] |= also_found[at];
    }
    selected += count_of(!given.absent, found) + (given.absent ? batch.unkeyed.size() : 0);
    if (given.count) return;
    select_records(batch, found, !given.absent, given.records.terminator(), text, given.absent);
    print(text);
  });
  if (given.count) print(detail::text(selected, '\n'));
  return selected != 0 ? exit_status::success : exit_status::no_lines;
}

}  // namespace bloomery::cli

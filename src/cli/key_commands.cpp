// The subcommands that read keys: add, remove, query and dedup.
#include <algorithm>
#include <stdexcept>
#include <system_error>

#include <boost/container/vector.hpp>

#include "commands.hpp"
#include "console.hpp"
#include "filter_files.hpp"
#include "key_files.hpp"
#include "overfill.hpp"
#include "stop_signals.hpp"
#include "store.hpp"

namespace bloomery::cli {
namespace {

using detail::fail;

using question = void (filter_handle::*)(key_batch, std::span<bool>);
enum class lines { counted, printed };

/// Asks about every key, and returns how many got the `wanted` answer. Each batch is printed before
/// the next is read, so that no answer waits for more input.
std::uint64_t select(const key_files& input, filter_handle& filter, question ask, bool wanted,
                     lines fate) {
  boost::container::vector<bool> answers;  // The standard one has no array of bool.
  std::string text;
  std::uint64_t selected = 0;
  input.for_each_batch([&](key_batch keys) {
    answers.resize(keys.size());
    (filter.*ask)(keys, {answers.data(), answers.size()});
    selected += static_cast<std::uint64_t>(std::count(answers.begin(), answers.end(), wanted));
    if (fate == lines::counted) return;
    text.clear();
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (answers[at] == wanted) text.append(keys[at]).push_back('\n');
    }
    print(text);
  });
  return selected;
}

/// A survey makes a server read every cell, which a few keys do not justify on a large filter.
bool worth_a_survey(const descriptor& shared, std::uint64_t added_keys) {
  constexpr std::uint64_t small_bytes = std::uint64_t{16} << 20;
  constexpr std::uint64_t bytes_per_key = 1024;
  return size_bytes(shared) <= small_bytes + added_keys * bytes_per_key;
}

std::uint64_t waiting_removals(const filter_handle& filter) {
  return survey{.whole = {}, .slices = {}, .facts = detail::report_of(filter.describe())}
      .fact<std::uint64_t>("pending_erases");
}

descriptor dedup_recipe(const arguments& given) {
  // Every line is looked up in every slice, so the first is generous: about 5 MB.
  constexpr std::uint64_t first_capacity = 1'000'000;
  constexpr double default_rate = 1e-6;
  return detail::recipe_for(given.window ? "window" : "scalable",
                            given.window.value_or(first_capacity),
                            given.error_rate.value_or(default_rate));
}

/// Doing this first gives racing runs one file to lock, and shows before any line is printed
/// whether the state can be written.
void create_missing_state(const std::string& path, const descriptor& recipe) {
  check_is_path(path);
  if (file_exists(path)) return;
  try {
    save_filter(make_native(recipe), path, if_exists::refuse);
    warn_if_growth_ends_early(recipe);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::file_exists) throw;
  }
}

void check_state_agrees(const descriptor& state, const arguments& given) {
  const auto refuse = [&](const auto&... difference) {
    fail<std::invalid_argument>(*given.state, difference...,
                                "; leave the option out, or start a new state file");
  };
  if (given.window && detail::stored_kind(state) != detail::window_kind::name) {
    refuse(" is a ", detail::preset_name(state), " filter, which has no --window");
  }
  if (given.window && state.capacity != *given.window) {
    refuse(" was made with --window ", state.capacity, ", not ", *given.window);
  }
  if (given.error_rate && state.error_rate != *given.error_rate) {
    refuse(" was made with --error-rate ", state.error_rate, ", not ", *given.error_rate);
  }
}

}  // namespace

exit_status add(const arguments& given) {
  const key_files input(given.inputs);
  change_filter(given.filter, [&](filter_handle& filter) {
    std::uint64_t added = 0;
    input.for_each_batch([&](key_batch keys) {
      filter.insert(keys, {});
      added += keys.size();
    });
    if (!is_url(given.filter.name) || worth_a_survey(filter.describe(), added)) {
      warn_if_overfull(filter, given.filter.name);
    }
  });
  return exit_status::success;
}

exit_status remove(const arguments& given) {
  const key_files input(given.inputs);
  change_filter(given.filter, [&](filter_handle& filter) {
    if (const descriptor made = filter.describe(); !detail::abilities_of(made).erase) {
      std::string options;
      for (const std::string_view kind : detail::kinds_that(&detail::abilities::erase)) {
        options += detail::text(options.empty() ? "" : " or ", "--kind ", kind);
      }
      fail<std::invalid_argument>(given.filter.name, " is a ", detail::preset_name(made),
                                  " filter, which cannot delete keys; one created with ", options,
                                  " can");
    }
    const std::uint64_t waited = waiting_removals(filter);
    const std::uint64_t absent =
        select(input, filter, &filter_handle::erase, false, lines::counted);
    if (absent != 0) {
      complain(
          detail::text("warning: ", given.filter.name, " did not hold ", absent, " of the keys"));
    }
    if (const std::uint64_t waiting = waiting_removals(filter); waiting > waited) {
      complain(detail::text(
          "warning: ", waiting, " removals wait because several slices of ", given.filter.name,
          " match their keys, which still test present; after a merge that can be for good, "
          "but never with --kind compact"));
    }
  });
  return exit_status::success;
}

exit_status query(const arguments& given) {
  const key_files input(given.inputs);
  const std::uint64_t selected =
      select(input, *open_filter(given.filter, purpose::keys), &filter_handle::may_contain,
             !given.absent, given.count ? lines::counted : lines::printed);
  if (given.count) print(detail::text(selected, '\n'));
  return selected != 0 ? exit_status::success : exit_status::no_lines;
}

exit_status dedup(const arguments& given) {
  const key_files input(given.inputs);
  const auto print_new = [&](filter_handle& seen) {
    select(input, seen, &filter_handle::insert, true, lines::printed);
  };
  if (!given.state) {
    native_filter<line_filter> seen = make_native(dedup_recipe(given));
    warn_if_growth_ends_early(seen.describe());
    print_new(seen);
    return exit_status::success;
  }
  create_missing_state(*given.state, dedup_recipe(given));
  // A failed write throws past the save: there is no telling which lines were delivered.
  change_filter({*given.state}, [&](filter_handle& seen) {
    check_state_agrees(seen.describe(), given);
    defer_stop_signals();
    try {
      print_new(seen);
    } catch (const stop_requested&) {
      // It comes between batches, so every line that the filter has seen has been printed.
    }
    warn_if_overfull(seen, *given.state);
  });
  obey_stop_signal();
  return exit_status::success;
}

}  // namespace bloomery::cli

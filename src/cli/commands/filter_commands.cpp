// The subcommands that work on whole filters: create, merge, intersect, fold, grow, push, pull and
// drop.
#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include <boost/algorithm/string/replace.hpp>

#include "../filters/key_hasher.hpp"
#include "../filters/open_filter.hpp"
#include "../filters/optional_parts.hpp"
#include "../filters/output_file.hpp"
#include "../terminal/console.hpp"
#include "../terminal/quantities.hpp"
#include "../terminal/sanitize.hpp"
#include "capacity_warnings.hpp"
#include "commands.hpp"
#include "empty_guard.hpp"

namespace bloomery::cli {
namespace {

using detail::fail;
using filter_group = std::span<const local_filter* const>;

if_exists replace_if(bool allowed) { return allowed ? if_exists::replace : if_exists::refuse; }

double error_rate_bound_of(const local_filter& growing) {
  return detail::value_of<double>("error_rate_bound", detail::report_of(growing));
}

/// Prints "PATH: OUTCOME". If that fails, the error says whether the file was `saved`, so that
/// nobody repeats a change that has been made.
void report_change(const std::string& path, bool saved, const std::string& outcome) {
  try {
    print(detail::text(printable(path), ": ", outcome, '\n'));
  } catch (const std::system_error& error) {
    fail<std::runtime_error>(path, saved ? " was saved, but " : " is unchanged, and ",
                             error.what());
  }
}

/// Warns of the guarantees that merging has weakened.
void warn_about_merge(const local_filter& merged, const arguments& args) {
  const descriptor description = merged.describe();
  if (const double bound = error_rate_bound_of(merged);
      bound > args.error_rate.value_or(description.error_rate)) {
    warn("the error rates of merged filters that grow add up: that of ", args.filter.name,
         " stays under ", format_rate(bound), ", not ", format_rate(description.error_rate));
  }
  if (merged.can().erase && description.slices.size() > 1) {
    warn("a key that several of the filters held may never be removable from ", args.filter.name,
         "; it would be from filters of --kind compact");
  }
}

bool have_same_type_and_seed(const local_filter& a, const local_filter& b) {
  const descriptor first = a.describe();
  const descriptor second = b.describe();
  return a.kind() == b.kind() && first.layout == second.layout && first.hashing == second.hashing &&
         first.hash_seed == second.hash_seed;
}

/// Loads the first input, calls `join(first, group)` for each successive group of the other inputs,
/// and saves the changed first filter as the output, which it also returns.
///
/// A filter that grows is rebuilt by each merge. So each group is about as large as the result so
/// far, which keeps both the time and the memory linear in the size of the final result. For any
/// other filter, a group is one input.
template <std::invocable<local_filter&, filter_group> Join>
std::shared_ptr<local_filter> combine(const arguments& args, std::string_view verb, Join join) {
  const std::string& output = args.filter.name;
  const bool output_is_input = std::ranges::any_of(args.inputs, [&](const std::string& input) {
    std::error_code missing;
    return std::filesystem::equivalent(input, output, missing);
  });
  output_file file(output, replace_if(args.force || output_is_input));
  std::shared_ptr<local_filter> result = read_native(args.inputs.front()).filter;
  for (auto next = args.inputs.begin() + 1; next != args.inputs.end();) {
    std::vector<std::shared_ptr<local_filter>> owners;
    std::vector<const local_filter*> group;
    std::uint64_t group_bytes = 0;
    // A filter that does not match ends its group, so that the error below names that file.
    do {
      group.push_back(owners.emplace_back(read_native(*next++).filter).get());
      group_bytes += group.back()->size_bytes();
    } while (next != args.inputs.end() && result->can().grow &&
             group_bytes < result->size_bytes() && have_same_type_and_seed(*result, *group.back()));
    try {
      join(*result, group);
    } catch (const std::exception& error) {
      fail<std::runtime_error>(
          "cannot ", verb, ' ', next[-1], " with ", args.inputs.front(), ": ",
          boost::replace_all_copy(std::string(error.what()), "max_error_rate", "--error-rate"));
    }
  }
  if (args.goal) {
    detail::check_takes_goal(detail::kind_of(result->describe()));
    result->modify(detail::call::optimize{*args.goal});
  }
  if (!args.allow_empty && is_empty(*result)) {
    // Filters that have keys may rightly have none in common.
    for (const std::string& input : args.inputs) {
      if (is_empty(*read_native(input).filter)) check_no_keys_are_lost(output, input);
    }
  }
  file.save(*result);
  return result;
}

}  // namespace

exit_status create(const arguments& args) {
  // About 200 kB at 1%, which wastes little on a few keys, and grows to ten million in seven
  // slices.
  constexpr std::uint64_t default_first_capacity = 100'000;
  const bool foreign = args.filter.format != file_format::native;
  if (foreign && (args.kind || args.salt || args.ttl || args.goal || args.ignore_case)) {
    throw std::invalid_argument(
        "Guava's and Parquet's filters have no --kind, --seed, --ttl, --optimize-for or "
        "--ignore-case");
  }
  const std::string kind = args.kind.value_or(std::string(implied_kind(args)));
  detail::filter_request request{.kind = kind,
                                 .capacity = args.capacity.value_or(default_first_capacity),
                                 .error_rate = args.error_rate.value_or(default_error_rate),
                                 .salt = args.salt.value_or(seed{}),
                                 .hashing = identity_for(args.filter.keys, args.ignore_case),
                                 .goal = args.goal};
  // The request gets its lifetime only after this check. Otherwise `kind_of` would throw first,
  // with a message that does not name the command's options.
  const detail::capabilities can = detail::kind_of(request).can;
  if (args.ttl.has_value() != can.expire) {
    throw std::invalid_argument(args.ttl ? "--ttl needs --kind expiring"
                                         : "an expiring filter needs --ttl");
  }
  request.lifetime = args.ttl;
  if (!args.capacity && (foreign || !can.grow)) {
    fail<std::invalid_argument>("a ", foreign ? "Guava or Parquet" : kind,
                                " filter does not grow, so it needs --capacity");
  }
  create_filter(args.filter, request, replace_if(args.force));
  if (!foreign) warn_if_growth_ends_early(request);
  return exit_status::success;
}

exit_status merge(const arguments& args) {
  std::optional<max_error_rate> rate_limit;
  if (args.error_rate) rate_limit = max_error_rate{*args.error_rate};
  const std::shared_ptr<local_filter> merged = combine(
      args, "merge", [&](local_filter& sum, filter_group group) { sum.merge(group, rate_limit); });
  warn_if_overfull(*merged, args.filter.name);
  if (args.inputs.size() > 1) warn_about_merge(*merged, args);
  return exit_status::success;
}

exit_status intersect(const arguments& args) {
  combine(args, "intersect", [](local_filter& common, filter_group group) {
    for (const local_filter* const other : group) common.intersect(*other);
  });
  return exit_status::success;
}

exit_status fold(const arguments& args) {
  const std::string& path = args.filter.name;
  output_file file(path);
  const std::shared_ptr<file_filter> filter = read_filter_file(args.filter);
  check_key_type_agrees(*filter, args.filter);
  const std::uint64_t bytes_before = filter->size_bytes();
  const double rate = args.error_rate.value_or(filter->describe().error_rate);
  if (rate == 0) fail<std::invalid_argument>(path, " records no error rate: give --error-rate");
  const bool folded = filter->fold(rate) != 1;
  if (folded) file.save(*filter);
  report_change(
      path, folded,
      detail::text(
          folded ? "folded from " + format_bytes(bytes_before) + " to " : "cannot be smaller than ",
          format_bytes(filter->size_bytes()), " at an error rate of ", format_rate(rate)));
  return exit_status::success;
}

exit_status grow(const arguments& args) {
  const std::string& path = args.filter.name;
  output_file file(path);
  const std::shared_ptr<local_filter> stored = read_native(path).filter;
  const std::string old_kind = detail::with_article(stored->kind());
  if (stored->can().grow) {
    report_change(path, false, old_kind + " filter grows already");
    return exit_status::success;
  }
  if (!stored->can().fills_up()) {
    fail<std::invalid_argument>(path, " is ", old_kind, " filter, which cannot grow; ",
                                stored->can().forget ? "create a larger one" : "build it again");
  }
  const std::unique_ptr<local_filter> chain = detail::view_as_scalable(*stored);
  const std::string outcome = detail::text("now ", detail::with_article(chain->kind()),
                                           " filter, whose error rate stays under ",
                                           format_rate(error_rate_bound_of(*chain)));
  file.save(*chain);
  report_change(path, true, outcome);
  return exit_status::success;
}

exit_status push(const arguments& args) {
  const std::shared_ptr<local_filter> filter = read_native(args.filter.name).filter;
  if (!args.allow_empty && is_empty(*filter)) check_no_keys_are_lost(args.url, args.filter.name);
  push_to_redis(*filter, {.name = args.url, .expires_in = args.filter.expires_in});
  return exit_status::success;
}

exit_status pull(const arguments& args) {
  output_file file(args.filter.name, if_exists::replace);
  const std::unique_ptr<local_filter> filter = pull_from_redis(args.url);
  if (!args.allow_empty && is_empty(*filter)) check_no_keys_are_lost(args.filter.name, args.url);
  file.save(*filter);
  return exit_status::success;
}

exit_status drop(const arguments& args) {
  drop_from_redis(args.url);
  return exit_status::success;
}

}  // namespace bloomery::cli

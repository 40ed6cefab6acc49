// The subcommands that make, reshape or move whole filters.
#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "commands.hpp"
#include "console.hpp"
#include "features.hpp"
#include "filter_files.hpp"
#include "overfill.hpp"
#include "redis_filter.hpp"
#include "store.hpp"

namespace bloomery::cli {
namespace {

using detail::fail;

if_exists replace_if(bool allowed) { return allowed ? if_exists::replace : if_exists::refuse; }

void warn_of_merged(const file_handle& merged, const std::string& name) {
  const descriptor made = merged.describe();
  if (const auto bound = merged.take_survey().fact<double>("error_rate_bound");
      bound > made.error_rate) {
    complain(detail::text("warning: the error rates of merged filters that grow add up: that of ",
                          name, " stays under ", rate_text(bound), ", not ",
                          rate_text(made.error_rate)));
  }
  if (detail::abilities_of(made).erase && made.slices.size() > 1) {
    complain(
        detail::text("warning: a key that several of the filters held may never be removable from ",
                     name, "; it would be from filters of --kind compact"));
  }
}

}  // namespace

exit_status create(const arguments& given) {
  // About 200 kB at 1%: little for a few keys, and eight slices for ten million.
  constexpr std::uint64_t first_capacity = 100'000;
  const bool foreign = given.filter.format != file_format::native;
  if (foreign && (given.kind || given.salt)) {
    throw std::invalid_argument("Guava's and Parquet's filters have no --kind and no --seed");
  }
  const std::string kind = given.kind.value_or("scalable");
  const descriptor recipe = detail::recipe_for(kind, given.capacity.value_or(first_capacity),
                                               given.error_rate.value_or(default_error_rate),
                                               given.salt.value_or(seed{}));
  if (!given.capacity && (foreign || !detail::abilities_of(recipe).grow)) {
    fail<std::invalid_argument>("a ", foreign ? "Guava or Parquet" : kind,
                                " filter does not grow, so it needs --capacity");
  }
  create_filter(given.filter, recipe, replace_if(given.force));
  if (!foreign) warn_if_growth_ends_early(recipe);
  return exit_status::success;
}

exit_status merge(const arguments& given) {
  const std::string& out = given.filter.name;
  const bool out_is_input = std::ranges::any_of(given.inputs, [&](const std::string& in) {
    std::error_code missing;
    return std::filesystem::equivalent(in, out, missing);
  });
  const destination file(out, replace_if(given.force || out_is_input));
  whole_filter sum = load_whole(given.inputs.front());
  for (const std::string& in : std::span(given.inputs).subspan(1)) {
    const whole_filter next = load_whole(in);
    try {
      sum.merge(next);
    } catch (const std::exception& error) {
      fail<std::runtime_error>("cannot merge ", in, " with ", given.inputs.front(), ": ",
                               error.what());
    }
  }
  const native_filter<whole_filter> merged(std::move(sum));
  file.save(merged);
  warn_if_overfull(merged, out);
  if (given.inputs.size() > 1) warn_of_merged(merged, out);
  return exit_status::success;
}

exit_status fold(const arguments& given) {
  const std::string& path = given.filter.name;
  const destination file(path, if_exists::replace);
  whole_filter filter = load_whole(path);
  const descriptor before = filter.describe();
  const double rate = given.error_rate.value_or(before.error_rate);
  if (rate == 0) fail<std::invalid_argument>(path, " records no error rate: give --error-rate");
  const bool folded = filter.fold(rate) != 1;
  const std::string report = detail::text(
      printable(path), ": ",
      folded ? "folded from " + bytes_text(size_bytes(before)) + " to " : "cannot be smaller than ",
      bytes_text(size_bytes(filter.describe())), " at an error rate of ", rate_text(rate), '\n');
  if (folded) file.save(native_filter<whole_filter>(std::move(filter)));
  try {
    print(report);
  } catch (const std::system_error& error) {
    fail<std::runtime_error>(path, folded ? " was saved, but " : " is unchanged, and ",
                             error.what());
  }
  return exit_status::success;
}

exit_status push([[maybe_unused]] const arguments& given) {
  if constexpr (has_redis) {
    push_shared(load_whole(given.filter.name), given.url);
    return exit_status::success;
  }
  lack_redis();
}

exit_status pull([[maybe_unused]] const arguments& given) {
  if constexpr (has_redis) {
    const destination file(given.filter.name, if_exists::replace);
    file.save(native_filter<whole_filter>(pull_shared(given.url)));
    return exit_status::success;
  }
  lack_redis();
}

}  // namespace bloomery::cli

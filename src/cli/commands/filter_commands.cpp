// The subcommands that make, reshape or move whole filters.
#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include <boost/algorithm/string/replace.hpp>

#include "../filters/store.hpp"
#include "../terminal/console.hpp"
#include "commands.hpp"
#include "overfill.hpp"

namespace bloomery::cli {
namespace {

using detail::fail;

if_exists replace_if(bool allowed) { return allowed ? if_exists::replace : if_exists::refuse; }

void warn_of_merged(const digest_filter& merged, const arguments& given) {
  const detail::filter_summary made = merged.summary();
  if (const auto bound = detail::value_of<double>("error_rate_bound", merged.facts());
      bound > given.error_rate.value_or(made.error_rate)) {
    warn("the error rates of merged filters that grow add up: that of ", given.filter.name,
         " stays under ", rate_text(bound), ", not ", rate_text(made.error_rate));
  }
  if (merged.can().erase && made.slices.size() > 1) {
    warn("a key that several of the filters held may never be removable from ", given.filter.name,
         "; it would be from filters of --kind compact");
  }
}

bool alike(const detail::filter_summary& a, const detail::filter_summary& b) {
  return a.kind == b.kind && a.layout == b.layout && a.hashing == b.hashing && a.salt == b.salt;
}

/// Writes to OUT the first input, after `join` has been given it with the others. Those come in
/// groups of about its size, so that neither the time nor the memory grows faster than the result.
template <std::invocable<digest_filter&, std::span<const digest_filter* const>> Join>
filter_ptr combine(const arguments& given, std::string_view verb, Join join) {
  const std::string& out = given.filter.name;
  const bool out_is_input = std::ranges::any_of(given.inputs, [&](const std::string& in) {
    std::error_code missing;
    return std::filesystem::equivalent(in, out, missing);
  });
  destination file(out, replace_if(given.force || out_is_input));
  filter_ptr sum = read_native(given.inputs.front()).held;
  for (auto next = given.inputs.begin() + 1; next != given.inputs.end();) {
    const detail::filter_summary own = sum->summary();
    std::vector<filter_ptr> held;
    std::vector<const digest_filter*> group;
    std::uint64_t bytes = 0;
    do {  // A group ends with any filter that does not fit, so that the message names that one.
      group.push_back(held.emplace_back(read_native(*next++).held).get());
      bytes += group.back()->size_bytes();
    } while (next != given.inputs.end() && sum->can().grow && bytes < sum->size_bytes() &&
             alike(own, group.back()->summary()));
    try {
      join(*sum, group);
    } catch (const std::exception& error) {
      fail<std::runtime_error>(
          "cannot ", verb, ' ', next[-1], " with ", given.inputs.front(), ": ",
          boost::replace_all_copy(std::string(error.what()), "max_error_rate", "--error-rate"));
    }
  }
  if (given.goal) sum->optimize(*given.goal);
  file.save(*sum);
  return sum;
}

}  // namespace

exit_status create(const arguments& given) {
  // About 200 kB at 1%: little for a few keys, and eight slices for ten million.
  constexpr std::uint64_t first_capacity = 100'000;
  const bool foreign = given.filter.format != file_format::native;
  if (foreign && (given.kind || given.salt || given.ttl || given.goal || given.ignore_case)) {
    throw std::invalid_argument(
        "Guava's and Parquet's filters have no --kind, --seed, --ttl, --optimize-for or "
        "--ignore-case");
  }
  const std::string kind = given.kind.value_or(std::string(implied_kind(given)));
  detail::filter_request wanted{
      kind, given.capacity.value_or(first_capacity), given.error_rate.value_or(default_error_rate),
      given.salt.value_or(seed{}), key_hasher::identity(given.ignore_case)};
  wanted.goal = given.goal;
  const detail::capabilities can = detail::kind_of(wanted).can;
  if (given.ttl.has_value() != can.expire) {
    throw std::invalid_argument(given.ttl ? "--ttl needs --kind expiring"
                                          : "an expiring filter needs --ttl");
  }
  wanted.lifetime = given.ttl;
  if (!given.capacity && (foreign || !can.grow)) {
    fail<std::invalid_argument>("a ", foreign ? "Guava or Parquet" : kind,
                                " filter does not grow, so it needs --capacity");
  }
  create_filter(given.filter, wanted, replace_if(given.force));
  if (!foreign) warn_if_growth_ends_early(wanted);
  return exit_status::success;
}

exit_status merge(const arguments& given) {
  std::optional<max_error_rate> accepted;
  if (given.error_rate) accepted = max_error_rate{*given.error_rate};
  const filter_ptr merged =
      combine(given, "merge", [&](digest_filter& sum, auto group) { sum.merge(group, accepted); });
  warn_if_overfull(*merged, given.filter.name);
  if (given.inputs.size() > 1) warn_of_merged(*merged, given);
  return exit_status::success;
}

exit_status intersect(const arguments& given) {
  combine(given, "intersect", [](digest_filter& common, auto group) {
    for (const digest_filter* const each : group) common.intersect(*each);
  });
  return exit_status::success;
}

exit_status fold(const arguments& given) {
  const std::string& path = given.filter.name;
  destination file(path);
  const filter_ptr filter = open_filter(given.filter).held;
  const std::uint64_t before = filter->size_bytes();
  const double rate = given.error_rate.value_or(filter->summary().error_rate);
  if (rate == 0) fail<std::invalid_argument>(path, " records no error rate: give --error-rate");
  const bool folded = filter->fold(rate) != 1;
  if (folded) file.save(*filter);
  try {
    print(detail::text(
        printable(path), ": ",
        folded ? "folded from " + bytes_text(before) + " to " : "cannot be smaller than ",
        bytes_text(filter->size_bytes()), " at an error rate of ", rate_text(rate), '\n'));
  } catch (const std::system_error& error) {
    fail<std::runtime_error>(path, folded ? " was saved, but " : " is unchanged, and ",
                             error.what());
  }
  return exit_status::success;
}

}  // namespace bloomery::cli

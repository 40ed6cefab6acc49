// The subcommand plan, which compares what each kind would cost for a capacity and an error rate.
#include <iomanip>
#include <stdexcept>

#include "../terminal/console.hpp"
#include "../terminal/quantities.hpp"
#include "bloomery/detail/any/registry.hpp"
#include "columns.hpp"
#include "commands.hpp"

namespace bloomery::cli {
namespace {

const char* behaviour_when_full(const detail::capabilities& can) {
  if (can.grow) return "grows";
  if (can.forget) return "forgets the oldest keys";
  return can.insert ? "the false-positive rate rises" : "is built once";
}

std::vector<std::string> plan_row(const detail::registered_kind& kind,
                                  const detail::filter_plan& planned) {
  const double bits_per_key = 8 * static_cast<double>(planned.size_bytes) /
                              static_cast<double>(planned.description.capacity);
  return {std::string(kind.name),
          format_bytes(planned.size_bytes),
          detail::text(std::fixed, std::setprecision(1), bits_per_key),
          std::to_string(planned.probes),
          std::to_string(planned.cache_lines),
          kind.can.erase ? "yes" : "no",
          behaviour_when_full(kind.can)};
}

/// Returns a sentence on how far the filter can grow, or "" if the kind reports no such limit.
std::string growth_limit(const detail::registered_kind& kind, const detail::filter_plan& planned) {
  const auto max_capacity =
      detail::value_of<std::uint64_t>("max_capacity", kind.report(planned.description));
  if (max_capacity == 0) return "";
  return detail::text('A', detail::with_article(kind.name).substr(1), " filter can grow to ",
                      max_capacity,
                      kind.can.expire ? " keys in each quarter of its lifetime.\n" : " keys.\n");
}

}  // namespace

exit_status plan(const arguments& args) {
  text_rows rows{
      {"kind", "memory", "bits per key", "probes", "cache lines", "deletes", "when full"}};
  std::vector<std::string> refusals;
  std::string growth_limits;
  for (const std::string_view name : detail::kinds_that(nullptr)) {
    try {
      detail::filter_request request{name, *args.capacity, *args.error_rate};
      const detail::registered_kind& kind = detail::kind_of(request);
      if (kind.goal_of != nullptr) request.goal = args.goal;
      const detail::filter_plan planned = kind.plan(request);
      rows.push_back(plan_row(kind, planned));
      growth_limits += growth_limit(kind, planned);
    } catch (const std::logic_error& refusal) {
      // If the first kind, the standard filter, refuses the request, then the capacity or the rate
      // is taken to be out of range, and no other kind is tried.
      if (rows.size() == 1) throw;
      refusals.push_back(detail::text(name, ": ", refusal.what()));
    }
  }
  print(align_columns(rows) + (growth_limits.empty() ? "" : '\n' + growth_limits));
  for (const std::string& refusal : refusals) print_error(refusal);
  return exit_status::success;
}

}  // namespace bloomery::cli

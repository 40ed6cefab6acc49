// Looks kinds up in the registry, and builds the errors that name the kinds which have a missing
// feature.
#include "bloomery/detail/any/registry.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "bloomery/any_filter.hpp"

namespace bloomery {

std::vector<std::string_view> kind_names() {
  return detail::kinds_that(&detail::capabilities::insert);
}

namespace detail {
namespace {

/// Returns "a, b and c".
std::string list_in_words(const std::vector<std::string_view>& names) {
  std::string words;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i != 0) words += i + 1 == names.size() ? " and " : ", ";
    words += names[i];
  }
  return words;
}

/// Returns the name of each kind that `matches`, once and in the registry's order.
template <std::predicate<const registered_kind&> Predicate>
std::vector<std::string_view> names_of_kinds(Predicate matches) {
  std::vector<std::string_view> names;
  for (const registered_kind& kind : all_kinds()) {
    if (matches(kind) && std::ranges::count(names, kind.name) == 0) names.push_back(kind.name);
  }
  return names;
}

[[noreturn]] void refuse_naming(const digest_filter& filter, std::string_view action,
                                const std::vector<std::string_view>& alternatives) {
  fail<std::invalid_argument>(with_article(filter.kind()), " filter does not ", action, "; the ",
                              list_in_words(alternatives),
                              alternatives.size() == 1 ? " kind does" : " kinds do");
}

}  // namespace

void check_takes_goal(const registered_kind& requested) {
  const auto takes_goal = [](const registered_kind& kind) { return kind.goal_of != nullptr; };
  if (takes_goal(requested)) return;
  fail<std::invalid_argument>("only the kind ", list_in_words(names_of_kinds(takes_goal)),
                              " can be optimized for speed or memory, not ", requested.name);
}

const registered_kind& kind_of(const filter_request& request) {
  for (const registered_kind& kind : all_kinds()) {
    if (kind.name != request.kind) continue;
    if (request.goal) check_takes_goal(kind);
    if (kind.can.expire || !request.lifetime) return kind;
    fail<std::invalid_argument>("only the kind ", list_in_words(kinds_that(&capabilities::expire)),
                                " has a lifetime, not ", request.kind);
  }
  fail<std::invalid_argument>("there is no kind ", request.kind, "; there are ",
                              list_in_words(kind_names()));
}

const registered_kind* find_kind(const descriptor& stored) {
  for (const registered_kind& kind : all_kinds()) {
    if (stored_kind(kind.blank) == stored_kind(stored) && kind.blank.layout == stored.layout &&
        kind.blank.cell_bits == stored.cell_bits) {
      return &kind;
    }
  }
  return nullptr;
}

const registered_kind& kind_of(const descriptor& stored) {
  if (const registered_kind* const kind = find_kind(stored)) return *kind;
  fail<format_error>("the kind ", kind_name(stored), " is not one of Bloomery's own");
}

std::vector<std::string_view> kinds_that(bool capabilities::*first, bool capabilities::*second) {
  return names_of_kinds([&](const registered_kind& kind) {
    return (first == nullptr || kind.can.*first) && (second == nullptr || kind.can.*second);
  });
}

void refuse_operation(const digest_filter& filter, std::string_view verb,
                      bool capabilities::*needed) {
  refuse_naming(filter, verb, kinds_that(needed));
}

void refuse_call(const digest_filter& filter, std::string_view call_name) {
  const auto supports = [&](const registered_kind& kind) { return kind.supports(call_name); };
  refuse_naming(filter, text("support ", call_name), names_of_kinds(supports));
}

void check_redis_can_keep(const registered_kind& kind) {
  if (kind.can.live_in_redis) return;
  fail<std::invalid_argument>(
      with_article(kind.name),
      " filter cannot be kept in Redis, and push and pull do not take it either; the ",
      list_in_words(kinds_that(&capabilities::live_in_redis)), " kinds can be shared");
}

std::optional<optimize_for> goal_of(const descriptor& description) {
  const registered_kind* const kind = find_kind(description);
  if (kind == nullptr || kind->goal_of == nullptr) return std::nullopt;
  return kind->goal_of(description);
}

bool is_digest_set(const descriptor& description) {
  return description.own_kind == "compact" && compact_settings::of(description).is_digest_set();
}

std::vector<report_field> report_of(const digest_filter& filter) {
  const descriptor description = filter.describe();
  std::vector<report_field> fields;
  if (const registered_kind* const kind = find_kind(description))
    fields = kind->report(description);
  filter.report(fields);
  return fields;
}

}  // namespace detail
}  // namespace bloomery

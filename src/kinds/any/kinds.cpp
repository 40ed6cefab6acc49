// The questions that are answered by going through the table of kinds.
#include "bloomery/detail/kinds.hpp"

#include <algorithm>
#include <stdexcept>

#include "bloomery/any_filter.hpp"
#include "bloomery/detail/chain/expiry.hpp"

namespace bloomery {

std::vector<std::string_view> kind_names() {
  return detail::kinds_that(&detail::capabilities::insert);
}

namespace detail {
namespace {

/// "a, b and c".
std::string in_words(const std::vector<std::string_view>& names) {
  std::string words;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (at != 0) words += at + 1 == names.size() ? " and " : ", ";
    words += names[at];
  }
  return words;
}

template <std::predicate<const kind&> Chosen>
std::vector<std::string_view> names_of_kinds(Chosen chosen) {
  std::vector<std::string_view> names;
  for (const kind& each : all_kinds()) {
    if (chosen(each) && std::ranges::count(names, each.name) == 0) names.push_back(each.name);
  }
  return names;
}

void check_has_forms(const kind& given) {
  const auto takes_goal = [](const kind& each) { return each.goal_of != nullptr; };
  if (takes_goal(given)) return;
  fail<std::invalid_argument>("only the kind ", in_words(names_of_kinds(takes_goal)),
                              " can be optimized for speed or memory, not ", given.name);
}

}  // namespace

std::vector<std::string_view> kinds_that(bool capabilities::*able, bool capabilities::*also) {
  return names_of_kinds([&](const kind& each) {
    const auto has = [&](bool capabilities::*asked) { return asked == nullptr || each.can.*asked; };
    return has(able) && has(also);
  });
}

const kind& kind_of(const filter_request& wanted) {
  for (const kind& each : all_kinds()) {
    if (each.name != wanted.kind) continue;
    if (wanted.goal) check_has_forms(each);
    if (each.can.expire || !wanted.lifetime) return each;
    fail<std::invalid_argument>("only the kind ", in_words(kinds_that(&capabilities::expire)),
                                " has a lifetime, not ", wanted.kind);
  }
  fail<std::invalid_argument>("there is no kind ", wanted.kind, "; there are ",
                              in_words(kind_names()));
}

const kind* find_kind(const descriptor& stored) {
  for (const kind& each : all_kinds()) {
    if (stored_kind(each.blank) == stored_kind(stored) && each.blank.layout == stored.layout &&
        each.blank.cell_bits == stored.cell_bits) {
      return &each;
    }
  }
  return nullptr;
}

const kind& kind_of(const descriptor& stored) {
  if (const kind* const found = find_kind(stored)) return *found;
  fail<format_error>("the kind ", kind_name(stored), " is not one of Bloomery's own");
}

void check_shares(const kind& given) {
  if (given.can.share) return;
  fail<std::invalid_argument>(
      with_article(given.name),
      " filter cannot be kept in Redis, and push and pull do not take it either; the ",
      in_words(kinds_that(&capabilities::share)), " kinds can be shared");
}

std::unique_ptr<digest_filter> make_filter(const filter_request& wanted) {
  const kind& row = kind_of(wanted);
  return row.make(row, wanted);
}

std::unique_ptr<digest_filter> restore_filter(const descriptor& stored,
                                              const section_source<storage::owned<>>& cells) {
  const kind& row = kind_of(stored);
  return row.restore(row, stored, cells);
}

std::unique_ptr<digest_filter> restore_filter(const descriptor& stored,
                                              const section_source<storage::view>& cells) {
  const kind& row = kind_of(stored);
  return row.view(row, stored, cells);
}

const digest_filter& blank_filter() {
  static const std::unique_ptr<digest_filter> blank =
      restore_filter(kind_of(filter_request{"scalable"}).blank, section_source<storage::owned<>>());
  return *blank;
}

filter_summary digest_filter::summary() const {
  const descriptor made = describe();
  const auto goal_of = kind_of(made).goal_of;
  return {{kind_, made.capacity, made.error_rate, made.hash_seed, made.hashing, lifetime_of(made),
           goal_of != nullptr ? std::optional(goal_of(made)) : std::nullopt},
          made.layout,
          made.cell_bits,
          made.slices};
}

std::vector<report_field> digest_filter::facts() const {
  const descriptor made = describe();
  return kind_of(made).facts(made);
}

void digest_filter::write(const byte_sink& sink) const {
  write_image(describe(), slice_words(), sink);
}

void digest_filter::optimize(optimize_for /*goal*/) {
  check_has_forms(kind_of(describe()));
  refuse_as_not_local();
}

descriptor digest_filter::describe() const { refuse_as_not_local(); }
std::vector<std::span<const word>> digest_filter::slice_words() const { refuse_as_not_local(); }
std::unique_ptr<digest_filter> digest_filter::clone() const { refuse_as_not_local(); }

void digest_filter::refuse(std::string_view verb, bool capabilities::*able) const {
  fail<std::invalid_argument>(with_article(kind_), " filter does not ", verb, "; the ",
                              in_words(kinds_that(able)), " kinds do");
}

void digest_filter::refuse_as_not_local() const {
  fail<std::invalid_argument>("this ", kind_, " filter is not a local one in Bloomery's format");
}

}  // namespace detail
}  // namespace bloomery

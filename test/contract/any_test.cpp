// `any_filter` against the filters that it stands for.
#include <set>

#include <boost/test/unit_test.hpp>

#include "bloomery/any_filter.hpp"
#include "bloomery/detail/any/registry.hpp"
#include "support/archives.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using any = any_filter<key>;

/// What `any_filter` holds. A plain compact filter, unlike its twin, may join tables of two
/// stripes.
template <class Filter>
auto plain_twin(const Filter& filter) {
  if constexpr (requires { typename Filter::plain_type; }) {
    return typename Filter::plain_type(filter);
  } else {
    return filter;
  }
}

/// The operation gives the same bytes as on the filter itself, or names the kind that lacks it.
template <class Filter, class Operation>
void check_operation(Filter& filter, any& erased, bool detail::capabilities::*able,
                     Operation operation) {
  constexpr bool has_it = std::invocable<Operation, Filter&>;
  BOOST_CHECK_EQUAL(detail::kind_of(filter.describe()).can.*able, has_it);
  if constexpr (has_it) {
    operation(filter);
    operation(erased);
  } else {
    check_throws<std::invalid_argument>([&] { operation(erased); }, {erased.kind(), "kinds do"});
  }
  BOOST_CHECK(saved(erased) == saved(filter));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(any_kind)

BOOST_AUTO_TEST_CASE_TEMPLATE(it_acts_and_saves_as_what_was_stored, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    const auto original = make.filled(3000, 0.01, seed{3});
    const std::string stored = saved(original);
    auto filter = plain_twin(original);
    auto erased = load<any>(bytes_of(stored));
    const auto view = map<any>(bytes_of(stored));
    any archived;
    text_archive::read(0, text_archive::write(0, original), archived);
    BOOST_CHECK(saved(erased) == stored);
    BOOST_CHECK(saved(view) == stored);
    BOOST_CHECK(archived == erased);
    BOOST_CHECK(any(view) == erased);
    BOOST_CHECK(any(original) == erased);
    BOOST_CHECK(erased.describe() == filter.describe());
    BOOST_CHECK(erased.can_erase() == erases<Filter>);
    BOOST_CHECK(erased.size_bytes() == filter.size_bytes());
    BOOST_CHECK(erased.capacity() == filter.capacity());
    BOOST_CHECK(erased.error_rate() == 0.01);
    BOOST_CHECK(view.optimized_for() ==
                (detail::has_forms<Filter> ? std::optional(make.goal) : std::nullopt));
    BOOST_CHECK(erased.estimated_size() == filter.estimated_size());
    BOOST_CHECK(erased.estimated_error_rate() == filter.estimated_error_rate());
    BOOST_CHECK_CLOSE(erased.estimated_intersection_size(view), filter.estimated_size(), 1e-6);

    const std::vector<key> keys = random_keys(9000);
    std::array<bool, 9000> expected{};
    std::array<bool, 9000> answers{};
    filter.may_contain_many(keys, expected);
    view.may_contain_many(keys, answers);
    BOOST_CHECK(answers == expected);
    BOOST_CHECK(view.may_contain(keys[0]));
    BOOST_CHECK(erased.may_contain_many(keys) == filter.may_contain_many(keys));
    filter.insert_many(keys, expected);
    erased.insert_many(keys, answers);
    BOOST_CHECK(answers == expected);
    BOOST_CHECK(erased.insert(absent) == filter.insert(absent));
    filter.insert_many(random_keys(100, 9000));
    erased.insert_many(random_keys(100, 9000));

    using detail::capabilities;
    check_operation(filter, erased, &capabilities::erase, [&](auto& f) -> decltype(f.erase(1)) {
      f.erase_many(random_keys(100));
      return f.erase(absent);
    });
    check_operation(filter, erased, &capabilities::count, [&](auto& f) -> decltype(f.count(1)) {
      const auto copies = f.count(keys[200]);
      BOOST_CHECK_GE(copies, 2U);
      return copies;
    });
    check_operation(filter, erased, &capabilities::merge,
                    [](auto& f) -> decltype(f.merge(f)) { f.merge(f); });
    check_operation(filter, erased, &capabilities::intersect,
                    [](auto& f) -> decltype(f.intersect(f)) { f.intersect(f); });
    check_operation(filter, erased, &capabilities::fold,
                    [](auto& f) -> decltype(f.fold(0.9)) { return f.fold(0.9); });
    erased.clear();
    BOOST_CHECK(!erased.may_contain(absent));
    BOOST_CHECK(archived == view);
  });
}

BOOST_AUTO_TEST_CASE(every_listed_kind_is_made_by_name_and_is_among_the_variants) {
  std::set<std::string, std::less<>> tested;
  std::apply([&](const auto&... each) { (tested.insert(any(each).kind()), ...); }, variants{});
  for (const std::string_view name : kind_names()) {
    BOOST_CHECK_MESSAGE(tested.contains(name), name << " is not in support/variants.hpp");
    any filter(name, 2000, 0.001, seed{8});
    BOOST_CHECK(filter.kind() == name);
    BOOST_CHECK(filter.hash_seed() == seed{8});
    const detail::filter_request wanted{name, 2000, 0.001};
    BOOST_CHECK_EQUAL(filter.size_bytes(), detail::kind_of(wanted).plan(wanted).size_bytes);
    BOOST_CHECK(filter.insert(1));
    BOOST_CHECK(filter.may_contain(1));
  }
  check_throws<std::invalid_argument>([] { return any("cuckoo", 9, 0.1); }, {"cuckoo", "window"});
}

BOOST_AUTO_TEST_CASE(a_form_is_chosen_planned_and_changed_only_in_the_kind_that_has_two) {
  using enum optimize_for;
  compact_filter<key> typed(1000, 0.01, speed, seed{8});
  any filter("compact", 1000, 0.01, speed, seed{8});
  typed.insert_many(random_keys(5000));
  filter.insert_many(random_keys(5000));
  BOOST_CHECK(saved(filter) == saved(typed));
  typed.optimize(memory);
  filter.optimize(memory);
  BOOST_CHECK(filter.optimized_for() == memory);
  BOOST_CHECK(saved(filter) == saved(typed));

  for (const optimize_for goal : {memory, speed}) {
    for (const std::uint64_t capacity : {1U, 100U, 5000U, 100'000U, 1'000'000U}) {
      for (const double rate : {0.3, 0.01, 0.002, 0.001, 1e-6, 1e-7, 1e-10}) {
        BOOST_TEST_INFO_SCOPE(detail::name_of(goal) << ", " << capacity << " keys at " << rate);
        const detail::filter_request wanted{
            .kind = "compact", .capacity = capacity, .error_rate = rate, .goal = goal};
        const detail::filter_plan planned = detail::kind_of(wanted).plan(wanted);
        // A small first capacity takes its planned size only as keys come.
        compact_filter<key> real(capacity, rate, goal);
        detail::core_access::of(real).keep_tables();
        BOOST_CHECK_EQUAL(planned.size_bytes, real.size_bytes());
        BOOST_CHECK(planned.description.parameters == real.describe().parameters);
      }
    }
  }

  for (const std::string_view name : kind_names()) {
    if (name == "compact") continue;
    check_throws<std::invalid_argument>([&] { return any(name, 9, 0.1, memory); },
                                        {"compact", name});
    check_throws<std::invalid_argument>([&] { any(name, 9, 0.1).optimize(speed); },
                                        {"compact", name});
  }
}

// NOLINTBEGIN(bugprone-use-after-move): that is what is tested.
BOOST_AUTO_TEST_CASE(a_default_or_moved_from_one_is_empty_and_usable) {
  static_assert(std::is_nothrow_move_assignable_v<any>);
  any counters("counting", 100, 0.01, seed{4});
  counters.insert(1);
  any sum;
  sum.merge(counters);
  sum.merge(any());
  BOOST_CHECK(sum == counters);
  BOOST_CHECK(sum.may_contain(1));
  const any taken = std::move(counters);
  BOOST_CHECK(!counters.may_contain(1));
  BOOST_CHECK(counters.size_bytes() == 0);
  BOOST_CHECK(taken.may_contain(1));
  counters.insert(2);
  BOOST_CHECK(load<scalable_filter<key>>(bytes_of(saved(counters))).may_contain(2));

  any no_cells{standard_filter<key>()};
  no_cells.merge(any(filled<standard_filter<key>>(50, 0.01, seed{6})));
  BOOST_CHECK(holds_all(no_cells, random_keys(50)));
  check_throws<format_error>([&] { no_cells.merge(taken); }, {"counting", "standard"});
}
// NOLINTEND(bugprone-use-after-move)

BOOST_AUTO_TEST_CASE(a_merge_keeps_no_word_of_its_operand_and_copies_of_a_view_share_theirs) {
  for (const std::string_view name : detail::kinds_that(&detail::capabilities::merge)) {
    any part(name, 100, 0.01);
    part.insert_many(random_keys(100));
    std::string stored = saved(part);
    const auto view = map<any>(bytes_of(stored));
    BOOST_CHECK(any::view_type(view).slice_words()[0].data() == view.slice_words()[0].data());
    any sum(name, 100, 0.01);
    sum.merge(view);
    const any copy(view);
    std::ranges::fill(stored, '\0');
    BOOST_CHECK_MESSAGE(holds_all(sum, random_keys(100)), name);
    BOOST_CHECK_MESSAGE(copy == part, name);
  }
}

BOOST_AUTO_TEST_CASE(a_merge_passes_its_limit_to_the_kinds_that_grow) {
  for (const std::string_view name : {"compact", "scalable", "scalable-counting", "blocked"}) {
    any sum(name, 100, 0.01);
    any part(name, 100, 0.01);
    sum.insert_many(random_keys(3000));
    part.insert_many(random_keys(3000, 3000));
    if (name != "blocked") {
      const any before = sum;
      check_throws<std::length_error>([&] { sum.merge(part, max_error_rate{1e-6}); }, {"1e-06"});
      check_throws<std::length_error>([&] { any().merge(part, max_error_rate{1e-6}); }, {"1e-06"});
      BOOST_CHECK(sum == before);
    }
    sum.merge(part, max_error_rate{});
    BOOST_CHECK(holds_all(sum, random_keys(6000)));
  }
}

BOOST_AUTO_TEST_CASE(each_kind_refuses_a_stored_rate_that_is_none) {
  for (const std::string_view name : kind_names()) {
    const any filter(name, 100, 0.01);
    descriptor forged = filter.describe();
    forged.error_rate = 7;
    const auto open = [&, words = filter.slice_words()] {
      validate(forged);
      return any::view_type::restore(forged,
                                     [&](std::size_t at) { return storage::view(words[at], {}); });
    };
    check_throws<format_error>(open, {"error rate"});
  }
}

BOOST_AUTO_TEST_CASE(only_one_of_digests_opens_other_keys) {
  standard_filter<std::string> strings(100, 0.01);
  strings.insert("a");
  const std::string stored = saved(strings);
  check_throws<format_error>([&] { return load<any>(bytes_of(stored)); }, {"string", "integer"});
  const auto opened = load<any_filter<digest>>(bytes_of(stored));
  BOOST_CHECK(opened.may_contain(strings.digest_of("a")));
  BOOST_CHECK(saved(opened) == stored);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// Built with today's library: opens what write.cpp has stored, and carries on with it.
#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/text_iarchive.hpp>
#include <boost/archive/xml_iarchive.hpp>
#include <boost/test/unit_test.hpp>

#include "../support/files.hpp"
#include "stored.hpp"

namespace bloomery::test {
namespace {

const bool from_release_1_0 = !std::filesystem::exists(file("toy", ".bloom"));
const bool from_release_1_2_on = std::filesystem::exists(file("static", ".bloom"));
const bool from_release_1_3_on = std::filesystem::exists(file("adopted", ".bloom"));

template <class Archive, class Filter>
Filter unarchived(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  Filter filter;
  Archive(in) >> boost::serialization::make_nvp("filter", filter);
  return filter;
}

/// More inserts, which make a filter grow, and more erases. Those of the repeated keys leave one
/// insert of each.
template <class Filter>
void carry_on_with(Filter& filter) {
  using key_type = typename Filter::key_type;
  filter.insert_many(keys<key_type>(held, 3 * held - 2 * copies));
  if constexpr (erases<Filter>) {
    const std::vector<key_type> last = keys<key_type>(held - 2, held);
    filter.erase_many(std::vector(2, last[0]));
    filter.erase_many(std::vector(copies, last[1]));
    filter.erase_many(keys<key_type>(erased, 2 * erased));
    BOOST_CHECK_LE(filter.may_contain_many(keys<key_type>(0, 2 * erased)).count(), erased / 10);
  }
  BOOST_CHECK(filter.may_contain_many(keys<key_type>(2 * erased, 3 * held - 2 * copies)).all());
  BOOST_CHECK_LE(filter.may_contain_many(keys<key_type>(3 * held, 4 * held)).count(), held / 50);
}

template <class Filter>
void merge_with_a_new_one(const Filter& stored, seed fresh_salt) {
  using key_type = typename Filter::key_type;
  Filter fresh(100, 0.01, fresh_salt);
  if constexpr (!grows<Filter>) fresh = Filter(stored.shape(), fresh_salt);
  fresh.insert_many(keys<key_type>(held, 2 * held));
  Filter merged = stored;
  merged.merge(fresh);
  fresh.merge(stored);
  BOOST_CHECK(merged.may_contain_many(keys<key_type>(erased, 2 * held)).all());
  BOOST_CHECK(fresh.may_contain_many(keys<key_type>(erased, 2 * held)).all());
}

template <class Filter>
void check_merges(const Filter& stored) {
  if constexpr (requires(Filter other) { other.merge(stored); }) {
    merge_with_a_new_one(stored, stored.hash_seed());
    // Earlier releases gave UUIDs and wide text other digests.
    if (!from_release_1_2_on && Filter().describe().hashing.hasher == "bloomery-2") {
      BOOST_CHECK_THROW(merge_with_a_new_one(stored, salt), std::invalid_argument);
    } else {
      merge_with_a_new_one(stored, salt);
    }
  }
}

template <class Filter>
void check_local(const std::string& name) {
  const std::string expected = contents_of(file(name, ".answers"));
  BOOST_REQUIRE_NE(expected.find("00"), std::string::npos);
  auto filter = load<Filter>(file(name, ".bloom"));
  BOOST_CHECK(answers(filter) == expected);
  BOOST_CHECK(answers(map<Filter>(file(name, ".bloom"))) == expected);
  BOOST_CHECK((unarchived<boost::archive::text_iarchive, Filter>(file(name, ".text")) == filter));
  BOOST_CHECK(
      (unarchived<boost::archive::binary_iarchive, Filter>(file(name, ".binary")) == filter));
  BOOST_CHECK((unarchived<boost::archive::xml_iarchive, Filter>(file(name, ".xml")) == filter));

  save(load<any_filter<digest>>(file(name, ".bloom")), file(name, ".again"));
  BOOST_CHECK(answers(load<Filter>(file(name, ".again"))) == expected);
  check_merges(filter);
  carry_on_with(filter);
  BOOST_CHECK(answers(load<Filter>(saved_bytes(filter))) == answers(filter));
}

template <class Filter>
void check_killed(const std::string& name) {
  const std::filesystem::path path = file(name, ".killed");
  const std::string expected = contents_of(file(name, ".attached"));
  const image_reader reader(file_source(path));
  BOOST_CHECK(reader.logged() || !reader.sealed());
  BOOST_CHECK(answers(load<Filter>(path)) == expected);
  BOOST_CHECK(answers(map<Filter>(path)) == expected);
  auto attached = attach<Filter>(path);
  BOOST_CHECK(answers(attached) == expected);
  carry_on_with(attached);
  BOOST_CHECK(answers(load<Filter>(path)) == answers(attached));
}

template <class Filter>
void check_shared(const std::string& name) {
  const std::string url = setting("BLOOMERY_URL") + name;
  const std::string expected = contents_of(file(name, ".shared"));
  auto shared = redis::shared_filter<Filter>::open(url);
  BOOST_CHECK(answers(shared) == expected);
  const auto pulled = redis::pull<Filter>(url);
  BOOST_CHECK(answers(pulled) == expected);
  check_merges(pulled);
  carry_on_with(shared);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(stored)

BOOST_AUTO_TEST_CASE(every_kind_opens_whole_and_carries_on) {
  for_each_type([]<class Filter>(const std::string& name, const Filter& /*type*/) {
    BOOST_TEST_INFO_SCOPE(name);
    if (from_release_1_0 && (name.ends_with("compact") || name == "expiring")) return;
    check_local<Filter>(name);
    if (from_release_1_2_on) check_killed<Filter>(name);
    if constexpr (Filter::can.live_in_redis) {
      if (from_release_1_2_on || !name.ends_with("compact")) check_shared<Filter>(name);
    }
  });
}

BOOST_AUTO_TEST_CASE(the_forms_of_release_1_3_open_whole_and_carry_on) {
  if (!from_release_1_3_on) return;
  for_each_chosen_form([]<class Filter>(const std::string& name, const Filter& /*empty*/) {
    BOOST_TEST_INFO_SCOPE(name);
    check_local<Filter>(name);
    check_killed<Filter>(name);
    if constexpr (Filter::can.live_in_redis) check_shared<Filter>(name);
  });
}

BOOST_AUTO_TEST_CASE(the_rarer_states_are_among_what_was_stored) {
  const auto counting = load<counting_filter<host>>(file("counting", ".bloom"));
  BOOST_CHECK_EQUAL(counting.count(keys<host>(held - 1, held).front()),
                    from_release_1_2_on ? copies + 1 : 15);
  if (from_release_1_0) return;
  BOOST_CHECK_EQUAL(contents_of(file("with_a_note", ".bloom"))[8], 2);  // The version for notes.
  BOOST_CHECK_EQUAL(load<compact_filter<uuid>>(file("compact", ".bloom")).size(),
                    held - erased + 2 + copies);
}

BOOST_AUTO_TEST_CASE(static_filters_and_bare_forms_open_whole) {
  for_each_bare_type([]<class Filter>(const std::string& name, const Filter& /*type*/) {
    BOOST_TEST_INFO_SCOPE(name);
    BOOST_REQUIRE_EQUAL(std::filesystem::exists(file(name, ".bare")), from_release_1_2_on);
    if (!from_release_1_2_on) return;
    const std::string expected = contents_of(file(name, ".answers"));
    const std::string bare = contents_of(file(name, ".bare"));
    BOOST_CHECK(answers(load<Filter>(file(name, ".bloom"))) == expected);
    BOOST_CHECK(answers(map<Filter>(file(name, ".bloom"))) == expected);
    BOOST_CHECK(answers(unarchived<boost::archive::text_iarchive, Filter>(file(name, ".text"))) ==
                expected);
    BOOST_CHECK(answers(map_bare<Filter>(bytes_of(bare), salt)) == expected);
  });
}

BOOST_AUTO_TEST_CASE(a_log_that_overfilled_a_filter_without_a_capacity_opens_whole) {
  const bool from_release_1_2 = from_release_1_2_on && !from_release_1_3_on;
  BOOST_REQUIRE_EQUAL(std::filesystem::exists(file("unsized", ".killed")), from_release_1_2);
  if (!from_release_1_2) return;
  BOOST_CHECK(answers(load<standard_filter<uuid>>(file("unsized", ".killed"))) ==
              contents_of(file("unsized", ".attached")));
}

BOOST_AUTO_TEST_CASE(a_kind_of_the_users_own_opens_and_carries_on) {
  if (from_release_1_0) {
    BOOST_CHECK(!std::filesystem::exists(file("compact", ".bloom")));
    return;
  }
  auto filter = load<toy::filter<uuid>>(file("toy", ".bloom"));
  BOOST_CHECK(answers(filter) == contents_of(file("toy", ".answers")));
  carry_on_with(filter);
  BOOST_CHECK(answers(map<toy::filter<uuid>>(saved_bytes(filter))) == answers(filter));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

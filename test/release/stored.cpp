// One build of this program stores filters in files, archives and Redis, with their answers. The
// other opens them and carries on. It uses only what release 1.0 has.
#include <cstdlib>

#include <boost/test/unit_test.hpp>

#include "bloomery/bloomery.hpp"
#include "bloomery/redis/redis.hpp"
#include "support/archives.hpp"
#include "support/files.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

using key = std::uint64_t;

/// Hashed through Boost, so its files have a fingerprint.
struct host {
  std::string name;
  friend std::size_t hash_value(const host& each) { return boost::hash_value(each.name); }
};

/// Fields that the release hashed correctly.
struct flight {
  char code[8];
  char8_t gate[4];
  char16_t town[4];
  float hour;
  friend auto key_fields(const flight& each) {
    return std::tie(each.code, each.gate, each.town, each.hour);
  }
};

template <class Key>
std::vector<Key> keys(std::size_t count, std::uint64_t first = 0) {
  std::vector<Key> made;
  for (const std::uint64_t number : sequential_keys(count, first)) {
    if constexpr (std::same_as<Key, flight>) {
      made.push_back({"LHR", u8"A", u"Ely", static_cast<float>(number)});
    } else if constexpr (std::integral<Key>) {
      made.push_back(number);
    } else {
      made.push_back({url_key(number)});
    }
  }
  return made;
}

template <class Visit>
void for_each_type(Visit visit) {
  visit("standard", standard_filter<std::string>());
  visit("partitioned", partitioned_filter<key>());
  visit("blocked", blocked_filter<flight>());
  visit("counting", counting_filter<host>());
  visit("counting_blocked", concurrent_counting_filter<key, layout::blocked>());
  visit("scalable", scalable_filter<std::string>());
  visit("concurrent_scalable", concurrent_scalable_filter<key, layout::classic>());
  visit("scalable_counting", scalable_counting_filter<key, layout::classic>());
  visit("with_a_note", scalable_counting_filter<key>());  // One of its keys matches two slices.
  visit("window", window_filter<key>());
}

template <class Filter>
concept erases = counting_cell<typename Filter::cell_type>;
template <class Filter>
concept grows = requires(Filter filter) {
  filter.growth();
};

constexpr seed salt{77};
constexpr std::size_t held = 4000;
constexpr std::size_t erased = 500;

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  BOOST_REQUIRE_MESSAGE(value != nullptr, name << " is not set");
  return value;
}

std::filesystem::path file(const std::string& name, const char* suffix) {
  return std::filesystem::path(setting("BLOOMERY_FOLDER")) / (name + suffix);
}

template <class Filter>
std::string answers(const Filter& filter) {
  std::string text;
  to_string(filter.may_contain_many(keys<typename Filter::key_type>(3 * held)), text);
  return text;
}

template <class Filter>
void fill(Filter& filter) {
  filter.insert_many(keys<typename Filter::key_type>(held));
  if constexpr (erases<Filter>) filter.erase_many(keys<typename Filter::key_type>(erased));
}

/// More inserts, which make a chain grow, and more erases.
template <class Filter>
void carry_on_with(Filter& filter) {
  using key_type = typename Filter::key_type;
  const std::size_t slices = filter.describe().slices.size();
  filter.insert_many(keys<key_type>(2 * held, held));
  if (filter.describe().kind == filter_kind::scalable) {
    BOOST_CHECK_GT(filter.describe().slices.size(), slices);
  }
  if constexpr (erases<Filter>) {
    filter.erase_many(keys<key_type>(erased, erased));
    BOOST_CHECK_LE(filter.may_contain_many(keys<key_type>(2 * erased)).count(), erased / 10);
  }
  BOOST_CHECK(filter.may_contain_many(keys<key_type>(3 * held - 2 * erased, 2 * erased)).all());
}

template <class Filter>
void merge_with_a_new_one(const Filter& stored) {
  using key_type = typename Filter::key_type;
  Filter fresh(grows<Filter> ? 100 : 3 * held, 0.01, salt);
  if constexpr (!grows<Filter>) fresh = Filter(stored.shape(), salt);
  fresh.insert_many(keys<key_type>(held, held));
  Filter merged = stored;
  merged.merge(fresh);
  fresh.merge(stored);
  for (const Filter& each : {merged, fresh}) {
    BOOST_CHECK(each.may_contain_many(keys<key_type>(2 * held - erased, erased)).all());
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(stored)

BOOST_AUTO_TEST_CASE(write) {
  for_each_type([]<class Filter>(const std::string& name, Filter filter) {
    const std::uint64_t capacity = grows<Filter> ? 100 : 3 * held;
    filter = Filter(capacity, 0.01, salt);
    fill(filter);
    BOOST_REQUIRE_NE(answers(filter).find('0'), std::string::npos);
    set_contents(file(name, ".answers"), answers(filter));
    save(filter, file(name, ".bloom"));
    set_contents(file(name, ".text"), text_archive::write(0, filter));
    set_contents(file(name, ".binary"), binary_archive::write(0, filter));
    set_contents(file(name, ".xml"), xml_archive::write(0, filter));
    if constexpr (redis::shareable_filter<Filter>) {
      auto shared = redis::shared_filter<Filter>::create(setting("BLOOMERY_URL") + name, capacity,
                                                         0.01, salt);
      fill(shared);
      set_contents(file(name, ".shared"), answers(shared));
    }
  });
}

BOOST_AUTO_TEST_CASE(carry_on) {
  for_each_type([]<class Filter>(const std::string& name, Filter filter) {
    BOOST_TEST_INFO_SCOPE(name);
    if (name == "with_a_note" && format_version == 1) {  // The release has to refuse today's.
      BOOST_CHECK_THROW(static_cast<void>(load<Filter>(file(name, ".bloom"))), format_error);
      return;
    }
    filter = load<Filter>(file(name, ".bloom"));
    BOOST_CHECK(answers(filter) == contents_of(file(name, ".answers")));
    BOOST_CHECK(answers(map<Filter>(file(name, ".bloom"))) == answers(filter));
    std::ostringstream again;
    save(filter, again);
    BOOST_CHECK(again.str() == contents_of(file(name, ".bloom")));

    std::array<Filter, 3> archived;
    text_archive::read(0, contents_of(file(name, ".text")), archived[0]);
    binary_archive::read(0, contents_of(file(name, ".binary")), archived[1]);
    xml_archive::read(0, contents_of(file(name, ".xml")), archived[2]);
    for (const Filter& each : archived) BOOST_CHECK(each == filter);

    if constexpr (requires { filter.merge(filter); }) merge_with_a_new_one(filter);
    carry_on_with(filter);

    if constexpr (redis::shareable_filter<Filter>) {
      const std::string url = setting("BLOOMERY_URL") + name;
      auto shared = redis::shared_filter<Filter>::open(url);
      BOOST_CHECK(answers(shared) == contents_of(file(name, ".shared")));
      BOOST_CHECK(answers(redis::pull<Filter>(url)) == answers(shared));
      merge_with_a_new_one(redis::pull<Filter>(url));
      carry_on_with(shared);
    }
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

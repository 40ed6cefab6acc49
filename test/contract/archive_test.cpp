// Round trips of every filter variant through each type of Boost archive, and damaged archives.
#include <boost/archive/polymorphic_text_iarchive.hpp>
#include <boost/archive/polymorphic_text_oarchive.hpp>
#include <boost/serialization/shared_ptr.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/unique_ptr.hpp>
#include <boost/serialization/vector.hpp>
#include <boost/test/unit_test.hpp>

#include "support/archives.hpp"
#include "support/checks.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using polymorphic_archive = archive_kind<boost::archive::polymorphic_text_oarchive,
                                         boost::archive::polymorphic_text_iarchive>;
using archives = std::tuple<text_archive, binary_archive, xml_archive, polymorphic_archive>;

/// A user's class that holds filters as a member, in a vector and behind pointers.
struct crawler {
  std::string name;
  counting_filter<key> member;
  std::vector<scalable_filter<key>> in_vector;
  std::unique_ptr<window_filter<key>> behind_pointer;
  std::unique_ptr<window_filter<key>> null;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& BOOST_SERIALIZATION_NVP(member) & BOOST_SERIALIZATION_NVP(in_vector) &
        BOOST_SERIALIZATION_NVP(behind_pointer) & BOOST_SERIALIZATION_NVP(null) &
        BOOST_SERIALIZATION_NVP(name);
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(archive)

BOOST_AUTO_TEST_CASE_TEMPLATE(every_variant_survives_every_archive, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    const auto filter = make.filled(50'000, 0.01, seed{8});  // More than one 48 KiB segment.
    const auto check = [&]<class Archive>(Archive /*kind*/) {
      Filter loaded;
      Filter overwritten = make(5, 0.5);
      Archive::read(0, Archive::write(0, filter, Filter()), loaded, overwritten);
      BOOST_CHECK(loaded == filter);
      BOOST_CHECK(loaded.describe() == filter.describe());
      BOOST_CHECK(overwritten == Filter());
    };
    std::apply([&](auto... kinds) { (check(kinds), ...); }, archives{});
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(filters_survive_as_members_in_vectors_and_behind_pointers, Archive,
                              archives) {
  crawler original{"spider", filled<counting_filter<key>>(100), {}, nullptr, nullptr};
  for (const std::size_t count : {10U, 200U, 3000U})
    original.in_vector.push_back(filled<scalable_filter<key>>(count));
  original.behind_pointer = std::make_unique<window_filter<key>>(filled<window_filter<key>>(300));
  crawler loaded;
  Archive::read(0, Archive::write(0, original), loaded);
  BOOST_CHECK(loaded.member == original.member);
  BOOST_CHECK(loaded.in_vector == original.in_vector);
  BOOST_CHECK(*loaded.behind_pointer == *original.behind_pointer);
  BOOST_CHECK(!loaded.null);
  BOOST_CHECK_EQUAL(loaded.name, "spider");
}

BOOST_AUTO_TEST_CASE(shared_pointers_share_their_filter_again) {
  using filter_type = compact_filter<key>;
  const auto first = std::make_shared<filter_type>(filled<filter_type>(50));
  const std::vector<std::shared_ptr<filter_type>> pointers{first, nullptr,
                                                           std::make_shared<filter_type>(*first)};
  std::vector<std::shared_ptr<filter_type>> loaded;
  std::shared_ptr<const filter_type> loaded_first;
  xml_archive::read(0, xml_archive::write(0, pointers, std::shared_ptr<const filter_type>(first)),
                    loaded, loaded_first);
  BOOST_REQUIRE(loaded.size() == 3);
  BOOST_REQUIRE(loaded[0]);
  BOOST_REQUIRE(!loaded[1]);
  BOOST_REQUIRE(loaded[2]);
  BOOST_CHECK(loaded[0] == loaded_first);
  BOOST_CHECK(loaded[2] != loaded_first);
  BOOST_CHECK(*loaded[2] == *first);
  BOOST_CHECK(*loaded_first == *first);
}

// `crawler` saves this type through a pointer, which by default turns on Boost's object tracking.
BOOST_AUTO_TEST_CASE(a_variable_saved_twice_loads_as_both_of_its_states) {
  window_filter<key> filter(10, 0.001);
  std::ostringstream stream;
  {
    boost::archive::text_oarchive out(stream);
    out << filter;
    filter.insert(1);
    out << filter;
  }
  window_filter<key> first;
  window_filter<key> second;
  text_archive::read(0, stream.str(), first, second);
  BOOST_CHECK(!first.may_contain(1));
  BOOST_CHECK(second.may_contain(1));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(damage_throws_and_leaves_the_target_unchanged, Archive, archives) {
  using filter_type = scalable_counting_filter<key>;
  // With a header, Boost terminates the program in the destructor of a truncated XML archive.
  constexpr unsigned flags = boost::archive::no_header;
  const auto filter = filled<filter_type>(3, 0.1);
  const auto other = filled<filter_type>(7, 0.2);
  const std::string intact = Archive::write(flags, filter);
  std::size_t refused = 0;
  // Some damage to the archive's syntax is harmless, and the filter must then load unchanged.
  const auto loads_intact_or_is_refused = [&](const std::string& bytes) {
    filter_type target = other;
    try {
      Archive::read(flags, bytes, target);
      return target == filter;
    } catch (const format_error&) {
      ++refused;
      return target == other;
    } catch (const boost::archive::archive_exception&) {  // Damage to Boost's own tags.
      return target == other || target == filter;
    }
  };
  for (std::size_t size = 0; size < intact.size(); ++size)
    BOOST_REQUIRE(loads_intact_or_is_refused(intact.substr(0, size)));
  for (std::size_t bit = 0; bit < intact.size() * 8; ++bit) {
    std::string bytes = intact;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << (bit % 8)));
    BOOST_REQUIRE_MESSAGE(loads_intact_or_is_refused(bytes), "bit " << bit);
  }
  BOOST_CHECK_GT(refused, intact.size() * 7);
}

BOOST_AUTO_TEST_CASE(another_type_or_a_newer_version_is_refused_by_name) {
  const std::string strings = xml_archive::write(0, standard_filter<std::string>(10, 0.1));
  standard_filter<int> integers;
  check_throws<format_error>([&] { xml_archive::read(0, strings, integers); },
                             {"string", "integer"});
  scalable_filter<std::string> chain;
  check_throws<format_error>([&] { xml_archive::read(0, strings, chain); },
                             {"standard", "scalable"});

  std::string newer = strings;
  newer.replace(newer.rfind("version=\"1\""), 11, "version=\"2\"");
  standard_filter<std::string> target;
  check_throws<std::exception>([&] { xml_archive::read(0, newer, target); }, {"version"});
  BOOST_CHECK_EQUAL(target.size_bytes(), 0U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// A kind from outside the library gets files, mapping, archives and a log, through format 2.
#include <boost/test/unit_test.hpp>

#include "support/archives.hpp"
#include "support/checks.hpp"
#include "support/damage.hpp"
#include "support/files.hpp"
#include "support/toy_filter.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

using toy_filter = toy::filter<key>;

toy_filter holding(std::size_t count) {
  toy_filter filter(seed{5});
  filter.motto = "small is beautiful";
  filter.insert_many(random_keys(count));
  return filter;
}

template <class Filter>
void check_holds(const Filter& filter, std::size_t count) {
  BOOST_CHECK_EQUAL(filter.motto, "small is beautiful");
  BOOST_CHECK(holds_all(filter, random_keys(count)));
  BOOST_CHECK_EQUAL(filter.may_contain_many(random_keys(count + 100)).count(), count);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(own_kind)

BOOST_AUTO_TEST_CASE(sections_of_any_length_come_back) {
  const scratch_directory scratch;
  for (const std::size_t count : {0U, 1U, 16U, 7001U}) {
    const toy_filter filter = holding(count);
    save(filter, scratch / "toy");
    BOOST_CHECK_EQUAL(std::filesystem::file_size(scratch / "toy"), saved_size(filter));
    BOOST_CHECK_EQUAL(contents_of(scratch / "toy")[8], 2);
    BOOST_CHECK(read_descriptor(scratch / "toy") == filter.describe());
    check_holds(load<toy_filter>(scratch / "toy"), count);
    check_holds(map<toy_filter>(scratch / "toy"), count);

    std::istringstream twice(saved(filter) + saved(filter));
    check_holds(load<toy_filter>(twice), count);
    check_holds(load<toy_filter>(twice), count);
    toy_filter archived;
    xml_archive::read(0, xml_archive::write(0, filter), archived);
    check_holds(archived, count);
  }
}

BOOST_AUTO_TEST_CASE(its_changes_are_logged_while_it_is_attached) {
  const scratch_directory scratch;
  save(holding(10), scratch / "toy");
  {
    auto attached = attach<toy_filter>(scratch / "toy");
    attached.insert_many(random_keys(500));
    check_holds(load<toy_filter>(scratch / "toy"), 500);
    check_holds(map<toy_filter>(scratch / "toy"), 500);
  }
  BOOST_CHECK(contents_of(scratch / "toy") == saved(holding(500)));
}

BOOST_AUTO_TEST_CASE(damage_is_refused) {
  check_every_truncation_and_bit_flip_is_refused<toy_filter>(saved(holding(5)));
  check_throws<format_error>([] { return load<toy_filter>(bytes_of(saved(holding(5)) + '\0')); },
                             {"too long"});
  std::string swapped = saved(holding(5));  // A header of 128 bytes or more, and sections of 128.
  std::swap_ranges(swapped.end() - 256, swapped.end() - 128, swapped.end() - 128);
  check_throws<format_error>([&] { return load<toy_filter>(bytes_of(swapped)); }, {"prefix"});
}

BOOST_AUTO_TEST_CASE(a_count_of_sections_that_the_kind_does_not_have_is_refused) {
  for (const std::uint32_t sections : {1U, 3U}) {
    descriptor forged = holding(0).describe();
    forged.sections = sections;
    std::stringstream stream;
    write_stream(stream, [&](const byte_sink& sink) {
      write_image(forged, std::vector<std::span<const word>>(sections), sink);
    });
    check_throws<format_error>([&] { return load<toy_filter>(stream); }, {"sections"});
    const std::string stored = stream.str();
    check_throws<format_error>([&] { return map<toy_filter>(bytes_of(stored)); }, {"sections"});
  }
}

BOOST_AUTO_TEST_CASE(other_kinds_refuse_it_by_name) {
  const std::string stored = saved(holding(3));
  check_throws<format_error>([&] { return load<standard_filter<key>>(bytes_of(stored)); },
                             {"a toy filter", "standard"});
  check_throws<format_error>([&] { return load<any_filter<key>>(bytes_of(stored)); },
                             {"toy", "not one of Bloomery's own"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

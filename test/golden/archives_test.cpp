// The stored archives hold the stored files' filters. Mend the code, never the files.
#include "support/archives.hpp"

#include <boost/test/unit_test.hpp>

#include "catalogue_v3.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_CASE(golden_archives_open_whole) {
  const std::filesystem::path folder = BLOOMERY_GOLDEN_FOLDER;
  const auto in = [&](const char* version) {
    return [&, version]<class Filter>(const std::string& name, const Filter& /*built*/) {
      const auto check = [&]<class Archive>(Archive /*kind*/, const std::string& suffix) {
        Filter loaded;
        Archive::read(0, contents_of(folder / version / (name + suffix)), loaded);
        BOOST_CHECK_MESSAGE(loaded == load<Filter>(folder / version / (name + ".bloom")),
                            name << suffix);
      };
      check(text_archive{}, ".text");
      check(binary_archive{}, ".binary");
      check(xml_archive{}, ".xml");
    };
  };
  for_each_golden(folder, in("v1"));
  for_each_golden_v2(folder, in("v2"));
  for_each_golden_v3(folder, in("v3"));

  std::shared_ptr<compact_filter<std::string>> first;
  std::shared_ptr<compact_filter<std::string>> second;
  text_archive::read(0, contents_of(folder / "v2/shared_pointers.text"), first, second);
  BOOST_CHECK(first == second);
  BOOST_CHECK(*first == load<compact_filter<std::string>>(folder / "v2/compact.bloom"));
}

BOOST_AUTO_TEST_CASE(the_numbers_of_shared_pointers_are_frozen) {
  using pointer = std::shared_ptr<compact_filter<std::string>>;
  const std::filesystem::path folder = BLOOMERY_GOLDEN_FOLDER;
  const std::string stored = contents_of(folder / "v4/shared_pointers.text");
  BOOST_CHECK_NE(stored.find("9223372036854775810 "), std::string::npos);  // 2^63 + 2
  pointer first;
  pointer second;
  pointer null = std::make_shared<pointer::element_type>();
  pointer again;
  text_archive::read(0, stored, first, second, null, again);
  BOOST_CHECK(*first == load<pointer::element_type>(folder / "v4/array.bloom"));
  BOOST_CHECK(*second == load<pointer::element_type>(folder / "v4/lanes16.bloom"));
  BOOST_CHECK(null == nullptr && again == first);
  // The archive's header has the version of Boost.
  BOOST_CHECK(
      stored.ends_with(text_archive::write(boost::archive::no_header, first, second, null, again)));
}

}  // namespace bloomery::test

// Every filter variant in Bloomery's file format: it loads exactly, and any damage is refused.
#include <boost/test/unit_test.hpp>

#include "bloomery/attach.hpp"
#include "support/checks.hpp"
#include "support/damage.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(format)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_loaded_filter_behaves_as_the_saved_one, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    const scratch_directory scratch;
    auto filter = make.filled(3000, 0.02, seed{11});
    if constexpr (erases<Filter>) filter.erase_many(random_keys(500));
    save(filter, scratch / "filter");
    BOOST_CHECK_EQUAL(std::filesystem::file_size(scratch / "filter"), saved_size(filter));
    BOOST_CHECK(read_descriptor(scratch / "filter") == filter.describe());

    const auto view = map<Filter>(scratch / "filter");
    const std::vector<key> queries = random_keys(10'000);
    BOOST_CHECK(view.may_contain_many(queries) == filter.may_contain_many(queries));
    BOOST_CHECK(view.may_contain(queries[2999]));
    BOOST_CHECK(Filter(view) == filter);

    auto loaded = load<Filter>(scratch / "filter");
    for (Filter* const target : {&filter, &loaded}) {
      if constexpr (erases<Filter>) target->erase_many(random_keys(500, 500));
      target->insert_many(random_keys(9000, 3000));
    }
    BOOST_CHECK(loaded == filter);
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_filter_is_found_at_any_offset_whatever_follows, Filter, variants) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    const auto filter = make.filled(300);
    for (const std::size_t offset : {3U, 16U}) {
      const std::string data = std::string(offset, 'x') + saved(filter) + "and more";
      const std::span<const std::byte> bytes = bytes_of(data);
      BOOST_CHECK(load<Filter>(bytes, at_offset{offset}) == filter);
      const auto view = map<Filter>(bytes, at_offset{offset});
      const auto* const cells = std::as_bytes(view.slice_words()[0]).data();
      BOOST_CHECK(Filter(view) == filter);
      const bool in_place = std::less()(bytes.data(), cells) && std::less()(cells, &bytes.back());
      BOOST_CHECK_EQUAL(in_place, offset == 16);
      check_throws<format_error>(
          [&] { return map<Filter>(bytes.first(bytes.size() - 9), at_offset{offset}); },
          {"cut short"});
    }
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_truncation_and_bit_flip_is_refused, Filter, variants) {
  check_every_truncation_and_bit_flip_is_refused<Filter>(saved(filled<Filter>(21, 0.1)));
}

BOOST_AUTO_TEST_CASE(the_description_of_a_file_with_a_log_includes_the_logged_changes) {
  const scratch_directory scratch;
  auto attached = attach<scalable_filter<key>>(scratch / "filter", 100, 0.01);
  attached.insert_many(random_keys(1000));
  BOOST_CHECK_EQUAL(read_descriptor(scratch / "filter").slices.size(), 4U);
  BOOST_CHECK(read_descriptor(scratch / "filter") == attached.describe());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

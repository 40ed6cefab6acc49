// Saving, loading, mapping and attaching with files, streams and spans. These run on every system.
#include <boost/test/unit_test.hpp>

#include "bloomery/attach.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

namespace fs = std::filesystem;
using filter_type = standard_filter<key>;
using mapped_type = concurrent_filter<key, layout::classic>;

struct saved_filter_fixture {
  scratch_directory scratch;
  fs::path path = scratch / "filter";
  filter_type filter = filled<filter_type>(1000);
  filter_type larger = filled<filter_type>(100'000);

  saved_filter_fixture() { save(filter, path); }
  [[nodiscard]] bool sealed() const { return image_reader(file_source(path)).sealed(); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(files, saved_filter_fixture)

BOOST_AUTO_TEST_CASE(a_filter_of_another_type_is_refused_by_name) {
  save(standard_filter<std::string>(10, 0.1), path);
  check_throws<format_error>([&] { return load<standard_filter<int>>(path); },
                             {"string keys", "integer keys"});
  check_throws<format_error>([&] { return load<blocked_filter<std::string>>(path); },
                             {"standard", "blocked"});
  check_throws<format_error>([&] { return map<counting_filter<std::string>>(path); },
                             {"classic counting"});
  check_throws<format_error>(
      [&] { return load<window_filter<std::string, layout::classic>>(path); }, {"window"});
}

BOOST_AUTO_TEST_CASE(an_invalid_file_is_refused_with_the_reason) {
  const auto check_refused = [&](const std::string& contents, std::string_view reason) {
    set_contents(path, contents);
    check_throws<format_error>([&] { return load<filter_type>(path); }, {reason});
    check_throws<format_error>([&] { return map<filter_type>(path, verify::no); }, {reason});
  };
  const std::string intact = saved(filter);
  check_refused("", "empty");
  check_refused("one key a line\n", "not a Bloomery filter");
  check_refused(intact.substr(0, 500), "cut short");
  check_refused(intact + '\n', "too long");
  check_refused(std::string(intact).replace(8, 1, "\3"), "version 3, newer");
}

BOOST_AUTO_TEST_CASE(a_valid_header_with_an_impossible_geometry_is_refused) {
  descriptor forged = blocked_filter<key>(geometry{.cells = 512, .probes = 8}).describe();
  forged.slices[0].shape.regions = 2;
  const std::array<word, 8> words{};
  const std::array slices{std::span<const word>(words)};
  write_file(path, [&](const byte_sink& sink) { write_image(forged, slices, sink); });
  check_throws<format_error>([&] { return map<blocked_filter<key>>(path); }, {"geometry"});
}

BOOST_AUTO_TEST_CASE(failed_input_and_output_are_system_errors) {
  check_throws<std::system_error>([&] { return load<filter_type>(scratch / "missing"); },
                                  {"missing"});
  check_throws<std::system_error>([&] { return map<filter_type>(scratch / "missing"); },
                                  {"missing"});
  check_throws<std::system_error>([&] { return load<filter_type>(scratch.path()); }, {"directory"});
  check_throws<std::system_error>([&] { save(filter, scratch / "no/filter"); }, {"filter"});
  check_throws<std::system_error>([&] { save(filter, scratch.path()); }, {"directory"});
  check_throws<std::system_error>([&] { save(larger, path, if_exists::refuse); }, {"exists"});
  std::ofstream closed;
  check_throws<std::system_error>([&] { save(filter, closed); });
  BOOST_CHECK(load<filter_type>(path) == filter);
}

BOOST_AUTO_TEST_CASE(an_unverified_view_does_not_read_the_words) {
  std::string bytes = saved(filter);
  bytes[500] = static_cast<char>(~bytes[500]);
  BOOST_CHECK(map<filter_type>(bytes_of(bytes), verify::no) != filter);
  check_throws<format_error>([&] { return map<filter_type>(bytes_of(bytes)); }, {"checksum"});
}

BOOST_AUTO_TEST_CASE(filters_follow_one_another_in_a_stream) {
  std::stringstream stream;
  save(filter, stream);
  save(larger, stream);
  BOOST_CHECK(load<filter_type>(stream) == filter);
  BOOST_CHECK(load<filter_type>(stream) == larger);
}

BOOST_AUTO_TEST_CASE(a_span_is_written_and_mapped_in_place) {
  std::vector<std::byte> bytes(saved_size(filter) + 1);
  const std::span exact = std::span(bytes).first(bytes.size() - 1);
  check_throws<std::length_error>([&] { return save(larger, bytes); }, {"room"});
  BOOST_CHECK_EQUAL(save(filter, bytes), exact.size());
  BOOST_CHECK(load<filter_type>(exact) == filter);
  BOOST_CHECK(std::as_bytes(map<filter_type>(exact).slice_words()[0]).data() == &bytes[256]);
  save(filter, std::span(bytes).subspan(1));
  check_throws<std::invalid_argument>([&] { return map<filter_type>(std::span(bytes).subspan(1)); },
                                      {"aligned"});
}

BOOST_AUTO_TEST_CASE(a_save_replaces_the_file_and_leaves_no_temporary_file) {
  save(larger, path);
  const auto interrupted = [](const byte_sink& sink) {
    sink(bytes_of("half"));
    throw std::bad_alloc();
  };
  check_throws<std::bad_alloc>([&] { write_file(path, interrupted); });
  BOOST_CHECK(contents_of(path) == saved(larger));
  BOOST_CHECK(map<filter_type>(path) == larger);
  BOOST_CHECK_EQUAL(std::distance(fs::directory_iterator(scratch.path()), {}), 1);
}

BOOST_AUTO_TEST_CASE(a_filter_is_found_within_a_larger_file) {
  for (const std::size_t offset : {5U, 4096U}) {
    set_contents(path, std::string(offset, 'x') + saved(filter) + saved(larger));
    BOOST_CHECK(load<filter_type>(path, at_offset{offset}) == filter);
    BOOST_CHECK(map<filter_type>(path, at_offset{offset + saved_size(filter)}) == larger);
  }
  check_throws<format_error>([&] { return map<filter_type>(path, at_offset{1 << 30}); },
                             {"offset"});
}

BOOST_AUTO_TEST_CASE(attachments_share_the_cells_and_the_last_seals_the_file) {
  std::optional first = attach<mapped_type>(path);
  {
    auto second = attach<mapped_type>(path);
    BOOST_CHECK(second.insert(absent));
    BOOST_CHECK(!first->insert(absent));
    BOOST_CHECK(filter.insert(absent));
    second.sync();
  }
  BOOST_CHECK(!sealed());
  BOOST_CHECK(load<filter_type>(path) == filter);
  BOOST_CHECK(map<filter_type>(path) == filter);
  check_throws<std::system_error>([&] { save(larger, path); }, {"attached"});
  check_throws<std::system_error>([&] { save(*first, path); }, {"attached"});
  save(*first, scratch / "copy");
  first.reset();
  BOOST_CHECK(sealed());
  BOOST_CHECK(contents_of(path) == saved(filter));
  BOOST_CHECK(contents_of(scratch / "copy") == saved(filter));
  BOOST_CHECK_EQUAL(std::distance(fs::directory_iterator(scratch.path()), {}), 2);
}

BOOST_AUTO_TEST_CASE(a_damaged_or_mismatched_file_is_not_attached_and_stays_unchanged) {
  std::string damaged = saved(filter);
  damaged[500] = static_cast<char>(~damaged[500]);
  for (const std::string& contents :
       {damaged, saved(filter_type()), saved(counting_filter<key>(9, 0.1)), std::string()}) {
    set_contents(path, contents);
    check_throws<format_error>([&] { return attach<mapped_type>(path); });
    BOOST_CHECK(contents_of(path) == contents);
  }
  check_throws<std::system_error>([&] { return attach<mapped_type>(scratch / "missing"); },
                                  {"missing"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

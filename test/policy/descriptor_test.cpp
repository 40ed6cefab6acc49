// Encoding, decoding and validation of descriptors, which archives, files and Redis all use.
#include "bloomery/descriptor.hpp"

#include <functional>

#include <boost/test/unit_test.hpp>

#include "bloomery/error.hpp"
#include "support/checks.hpp"

namespace bloomery::test {
namespace {

descriptor sample() {
  return {.kind = filter_kind::scalable,
          .cell_bits = 4,
          .layout = "classic",
          .hashing = {"bloomery-1", "hash_value", 77},
          .hash_seed = {5},
          .capacity = 100,
          .error_rate = 0.01,
          .growth = {3, 0.5, 1 << 20},
          .slices = {{{1000, 7, 1, 0}, 100, 0.005, 40}, {{4000, 8, 1, 0}, 300, 0.0025, 2}},
          .pending_erases = {{3}, {3}, {9}},
          .erases_since_retry = 6};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(descriptors)

BOOST_AUTO_TEST_CASE(every_field_round_trips_and_a_wrong_length_is_refused) {
  descriptor wide = sample();
  wide.cell_bits = 8;
  const descriptor named{.kind = filter_kind::named,
                         .hashing = sample().hashing,
                         .own_kind = "toy",
                         .parameters = {std::byte{1}, std::byte{2}},
                         .sections = 3};
  for (const descriptor& original : {sample(), wide, named}) {
    std::vector<std::byte> bytes = encode(original);
    // A leading zero marks format 2, which is used only where format 1 does not suffice.
    BOOST_CHECK_EQUAL(bytes.front() == std::byte{0}, original != sample());
    BOOST_CHECK(decode_descriptor(bytes) == original);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      check_throws<format_error>([&] { return decode_descriptor(std::span(bytes).first(size)); });
    }
    bytes.emplace_back();
    check_throws<format_error>([&] { return decode_descriptor(bytes); }, {"stray"});
  }
}

BOOST_AUTO_TEST_CASE(a_bad_field_is_named) {
  const auto check_refused = [](std::string_view field,
                                const std::function<void(descriptor&)>& corrupt) {
    descriptor corrupted = sample();
    corrupt(corrupted);
    check_throws<format_error>([&] { validate(corrupted); }, {field});
  };
  check_refused("kind 9", [](descriptor& d) { d.kind = filter_kind{9}; });
  check_refused("cells of 3 bits", [](descriptor& d) { d.cell_bits = 3; });
  check_refused("both a number and a name", [](descriptor& d) { d.own_kind = "other"; });
  check_refused("further parameters", [](descriptor& d) { d.sections = 1; });
  check_refused("layout", [](descriptor& d) { d.layout = "\x1b[2J"; });
  check_refused("error rate", [](descriptor& d) { d.slices[1].error_rate = 1; });
  check_refused("growth factor", [](descriptor& d) { d.growth.growth_factor = 1e9; });
  check_refused("256 GiB", [](descriptor& d) { d.slices[0].shape.cells = std::uint64_t{1} << 62; });
  check_refused("capacity of", [](descriptor& d) { d.slices[0].capacity = 1'000'000'000; });
  check_refused("load of", [](descriptor& d) { d.slices[0].load = 1001; });
  check_refused("out of order", [](descriptor& d) { d.pending_erases.push_back({1}); });
  check_refused("pending erases in", [](descriptor& d) { d.cell_bits = 1; });
  check_refused("2 slices", [](descriptor& d) {
    d.kind = filter_kind::fixed;
    d.pending_erases.clear();
  });
  check_refused("5 generations", [](descriptor& d) {
    d.kind = filter_kind::window;
    d.pending_erases.clear();
  });
}

BOOST_AUTO_TEST_CASE(another_fingerprint_is_refused_unless_the_hash_is_stable) {
  descriptor expected = sample();
  expected.hashing.fingerprint = 78;
  check_throws<format_error>([&] { check_opens_as(sample(), expected); },
                             {"boost::hash", "stable"});
  expected.hashing.fingerprint = 0;
  BOOST_CHECK_NO_THROW(check_opens_as(sample(), expected));
}

BOOST_AUTO_TEST_CASE(an_extended_fingerprint_agrees_only_with_its_basic_form) {
  const auto with_fingerprint = [](std::uint64_t fingerprint) {
    descriptor result = sample();
    result.hashing.fingerprint = fingerprint;
    return result;
  };
  constexpr std::uint64_t basic = 0x1234567890abcdef;
  const descriptor ours = with_fingerprint(detail::extended_fingerprint(basic, 0x1100));
  BOOST_CHECK_NO_THROW(check_opens_as(with_fingerprint(basic), ours));
  for (const std::uint64_t other : {detail::extended_fingerprint(basic, 0x2200), ~basic | 1}) {
    check_throws<format_error>([&] { check_opens_as(with_fingerprint(other), ours); },
                               {"boost::hash"});
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// A hasher, a layout and an allocator from outside the library.
#include <cmath>
#include <memory>

#include <boost/test/unit_test.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace {

struct caseless_hasher {
  static constexpr std::string_view name = "caseless-1";

  bloomery::digest operator()(std::string text, bloomery::seed salt) const {
    for (char& letter : text) letter = letter >= 'A' && letter <= 'Z' ? char(letter + 32) : letter;
    return bloomery::default_hasher{}(text, salt);
  }
};

/// Mixes the digest anew for each probe.
struct remixing_layout {
  using digest_type = bloomery::digest;
  using geometry = bloomery::geometry;
  static constexpr std::string_view name = "remixing-1";
  geometry shape{};

  remixing_layout() = default;
  explicit remixing_layout(const geometry& fitted) : shape(fitted) {}

  static geometry fit(geometry wanted, unsigned /*cell_bits*/) { return wanted; }
  static geometry plan(std::uint64_t capacity, double rate, unsigned /*cell_bits*/) {
    const auto probes = static_cast<std::uint32_t>(std::ceil(-std::log2(rate)));
    return {.cells = capacity * probes * 3 / 2, .probes = probes};
  }
  static double error_rate(const geometry& of, double keys) {
    return std::pow(bloomery::occupancy_for_keys(of, keys) / static_cast<double>(of.cells),
                    of.probes);
  }
  template <std::predicate<std::uint64_t> Visit>
  bool probe(digest_type hashed, Visit visit) const {
    for (std::uint32_t round = 0; round < shape.probes; ++round) {
      if (!visit(bloomery::mix(hashed.value, {round}).value % shape.cells)) return false;
    }
    return true;
  }
};

std::size_t bytes_lent = 0;

/// Its words begin in the middle of a cache line.
template <class T>
struct offset_allocator {
  using value_type = T;
  offset_allocator() = default;
  template <class U>
  offset_allocator(offset_allocator<U> /*other*/) {}

  T* allocate(std::size_t count) {
    bytes_lent += count * sizeof(T);
    return std::allocator<T>{}.allocate(count + 1) + 1;
  }
  void deallocate(T* memory, std::size_t count) {
    bytes_lent -= count * sizeof(T);
    std::allocator<T>{}.deallocate(memory - 1, count + 1);
  }
  bool operator==(const offset_allocator&) const = default;
};

}  // namespace

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(own_policies)

BOOST_AUTO_TEST_CASE(a_hasher) {
  standard_filter<std::string, caseless_hasher> filter(100, 0.001);
  filter.insert_many({"Example.COM"});
  BOOST_CHECK(filter.may_contain("example.com"));
  BOOST_CHECK(!filter.may_contain("example.org"));
  const std::string stored = saved(filter);
  BOOST_CHECK(load<decltype(filter)>(bytes_of(stored)) == filter);
  check_throws<format_error>([&] { return load<standard_filter<std::string>>(bytes_of(stored)); },
                             {"caseless-1", "bloomery-1"});
}

BOOST_AUTO_TEST_CASE(a_layout) {
  auto filter = filled<scalable_counting_filter<key, remixing_layout>>(10'000);
  filter.erase_many(random_keys(5000));
  BOOST_CHECK(holds_all(filter, random_keys(5000, 5000)));
  BOOST_CHECK_LE(false_positives(filter, 50'000), 500U);
  BOOST_CHECK(load<decltype(filter)>(bytes_of(saved(filter))) == filter);
}

BOOST_AUTO_TEST_CASE(an_allocator) {
  {
    auto filter = filled<blocked_filter<key, default_hasher, offset_allocator<word>>>(10'000);
    BOOST_CHECK_EQUAL(bytes_lent, filter.size_bytes());
    BOOST_CHECK(filter.insert(absent) && filter.may_contain(absent));
    auto usual = filled<blocked_filter<key>>(10'000);
    usual.insert(absent);
    BOOST_CHECK(filter == usual);
  }
  BOOST_CHECK_EQUAL(bytes_lent, 0U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

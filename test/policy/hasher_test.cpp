// Which keys the default hasher gives equal digests, and the identity that it records for them.
#include "bloomery/policy/hasher.hpp"

#include <array>
#include <cmath>
#include <set>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "bloomery/policy/ignore_case.hpp"

namespace shop {

struct item {
  std::string name;
  int size;
};
std::tuple<const std::string&, const int&> key_fields(const item& value) {
  return {value.name, value.size};
}

template <int Version>
struct order {
  std::size_t number;
  friend std::size_t hash_value(const order& value) { return value.number; }
};

enum class colour : std::uint8_t { red = 200 };

}  // namespace shop

template <>
struct bloomery::key_traits<shop::order<2>> {
  static constexpr std::string_view tag = "order-2";
  static constexpr bool stable = true;
};

namespace bloomery::test {
namespace {

template <class Key>
std::uint64_t hashed(const Key& key) {
  return default_hasher{}(key, seed{3}).value;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(hasher)

BOOST_AUTO_TEST_CASE(equal_keys_have_one_digest) {
  BOOST_CHECK_EQUAL(hashed(std::int8_t{-3}), hashed(std::int64_t{-3}));
  BOOST_CHECK_EQUAL(hashed(__int128_t{-3}), hashed(-3));
  BOOST_CHECK_EQUAL(hashed(shop::colour::red), hashed(200));
  BOOST_CHECK_EQUAL(hashed('\xc3'), hashed(0xc3));  // Whether char is signed or not.
  BOOST_CHECK_EQUAL(hashed(-0.0), hashed(0.0F));
  BOOST_CHECK_EQUAL(hashed(std::nan("1")), hashed(-std::nan("2")));
  BOOST_CHECK_EQUAL(hashed("\xc3\xa9\xff"), hashed(std::array<std::uint8_t, 3>{0xc3, 0xa9, 0xff}));
  BOOST_CHECK_EQUAL(hashed(shop::item{"hat", 7}), hashed(std::pair("hat", 7L)));
}

BOOST_AUTO_TEST_CASE(different_keys_have_different_digests) {
  const std::set digests{hashed(std::pair(1, 2)),      hashed(std::pair(2, 1)),
                         hashed(std::pair(1, 1)),      hashed(std::pair(2, 2)),
                         hashed(std::tuple(1, 2, 0)),  hashed(std::pair("ab", "c")),
                         hashed(std::pair("a", "bc")), hashed(__uint128_t{1} << 64),
                         hashed(__uint128_t{2} << 64), hashed(0),
                         hashed(std::vector{1, 2}),    hashed(shop::order<1>{5})};
  BOOST_CHECK_EQUAL(digests.size(), 12U);
}

BOOST_AUTO_TEST_CASE(only_boost_hashed_keys_carry_a_fingerprint) {
  const auto check = [](const hash_identity& identity, std::string_view encoding,
                        bool has_fingerprint) {
    BOOST_CHECK_EQUAL(identity.key_encoding, encoding);
    BOOST_CHECK_EQUAL(identity.fingerprint != 0, has_fingerprint);
  };
  check(default_hasher::identity<std::string_view>(), "string", false);
  check(default_hasher::identity<std::uint16_t>(), "integer", false);
  check(default_hasher::identity<shop::item>(), "(string,integer)", false);
  check(default_hasher::identity<shop::order<1>>(), "hash_value", true);
  check(default_hasher::identity<shop::order<2>>(), "hash_value:order-2", false);
  check(default_hasher::identity<std::pair<float, shop::order<1>>>(), "(float,hash_value)", true);
}

BOOST_AUTO_TEST_CASE(random_seeds_differ) { BOOST_CHECK(random_seed() != random_seed()); }

BOOST_AUTO_TEST_CASE(ignoring_case_lowers_only_the_letters_of_ascii) {
  std::string mixed;
  std::string lower;
  for (int round = 0; round < 400; ++round) {
    BOOST_CHECK(ignore_case_hasher{}(mixed, seed{7}) == default_hasher{}(lower, seed{7}));
    mixed += "@AZ[`az{\xc3\x89";
    lower += "@az[`az{\xc3\x89";
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

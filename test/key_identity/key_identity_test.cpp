// What a file records about its key type, and compatibility with the files of releases 1.0 and 1.1,
// which recorded less.
#include <numeric>

#include <boost/test/unit_test.hpp>

#include "bloomery/bloomery.hpp"
#include "support/checks.hpp"

namespace bloomery::test {
namespace {

using boost::uuids::uuid;

/// A user's hasher that forwards to the default one. It writes the files that release 1.1 wrote
/// with the default hasher.
struct release_1_1_hasher : default_hasher {};

template <class Char, std::size_t Extent>
struct airport {
  Char code[Extent];
  friend auto key_fields(const airport& value) { return std::tie(value.code); }
};

uuid id_from(std::uint8_t first) {
  uuid id{};
  std::iota(id.begin(), id.end(), first);
  return id;
}

template <class Hasher = default_hasher, class Key>
std::vector<std::byte> file_with(const Key& key) {
  standard_filter<Key, Hasher> filter(100, 1e-6, seed{5});
  filter.insert(key);
  return saved_bytes(filter);
}

template <class Key>
void check_refused_as(const std::vector<std::byte>& file, const char* stored,
                      const char* expected) {
  check_throws<format_error>([&] { return load<standard_filter<Key>>(file); }, {stored, expected});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(key_identity)

BOOST_AUTO_TEST_CASE(a_file_records_the_width_of_floats_and_the_extent_of_wide_arrays) {
  check_refused_as<float>(file_with(0.1), "float[64]", "float[32]");
  check_refused_as<double>(file_with(0.1F), "float[32]", "float[64]");
  check_refused_as<airport<char8_t, 6>>(file_with(airport<char8_t, 4>{u8"LHR"}), "(string[4])",
                                        "(string[6])");
  check_refused_as<airport<char16_t, 4>>(file_with(airport<char8_t, 4>{u8"LHR"}), "(string[4])",
                                         "(utf16[4])");
  BOOST_CHECK_EQUAL((identity_of<default_hasher, std::pair<float, wchar_t>>().key_encoding),
                    "(float[32],integer)");
}

BOOST_AUTO_TEST_CASE(an_earlier_file_of_floats_opens_merges_and_records_no_width) {
  const std::vector<std::byte> earlier = file_with<release_1_1_hasher>(0.1);
  auto filter = load<standard_filter<double>>(earlier);
  BOOST_CHECK(saved_bytes(filter) == earlier);
  filter.merge(load<standard_filter<double>>(file_with(0.2)));
  BOOST_CHECK(filter.may_contain_many({0.1, 0.2}).all());

  auto type_erased = load<any_filter<digest>>(earlier);
  type_erased.merge(load<any_filter<digest>>(file_with(0.2)));
  BOOST_CHECK(saved_bytes(type_erased) == saved_bytes(filter));
  auto narrow = load<any_filter<digest>>(file_with(0.1F));
  check_throws<format_error>([&] { narrow.merge(load<any_filter<digest>>(file_with(0.2))); },
                             {"float[32]"});
}

BOOST_AUTO_TEST_CASE(uuids_and_wide_text_are_their_bytes_under_any_boost) {
  const auto check = [](const auto& key, std::string_view bytes, std::string_view encoding) {
    const standard_filter<std::remove_cvref_t<decltype(key)>> filter(100, 0.01, seed{5});
    BOOST_CHECK(filter.digest_of(key) == default_hasher{}(bytes, seed{5}));
    BOOST_CHECK(filter.digest_of(key) == default_hasher{}(key, filter.hash_seed()));
    BOOST_CHECK(filter.describe().hashing ==
                (hash_identity{"bloomery-2", std::string(encoding), 0}));
  };
  check(id_from('a'), "abcdefghijklmnop", "uuid");
  check(std::u16string(u"\u6162\u6364"), "badc", "utf16");
  BOOST_CHECK_EQUAL((identity_of<default_hasher, std::pair<uuid, std::u32string>>().key_encoding),
                    "(uuid,utf32)");
}

BOOST_AUTO_TEST_CASE(a_hasher_that_builds_on_the_default_one_keeps_its_digests) {
  const standard_filter<uuid, release_1_1_hasher> filter(100, 0.01,
                                                         standard_filter<uuid>().hash_seed());
  BOOST_CHECK(filter.digest_of(id_from(1)) == mix(boost::hash<uuid>{}(id_from(1)), {}));
}

BOOST_AUTO_TEST_CASE(an_earlier_file_of_uuids_stays_usable_and_merges_only_with_its_key_form) {
  using typed = standard_filter<uuid>;
  const std::vector<std::byte> earlier = file_with<release_1_1_hasher>(id_from(1));
  BOOST_CHECK(map<typed>(earlier).may_contain(id_from(1)));
  auto filter = load<typed>(earlier);
  BOOST_CHECK(saved_bytes(filter) == earlier);

  typed same_seed(100, 1e-6, filter.hash_seed());
  same_seed.insert(id_from(2));
  filter.merge(same_seed);
  typed merged;
  merged.merge(filter);
  const auto again = load<standard_filter<uuid, release_1_1_hasher>>(saved_bytes(merged));
  BOOST_CHECK(again.may_contain_many({id_from(1), id_from(2)}).all());

  auto fresh = load<typed>(file_with(id_from(3)));
  check_throws<std::invalid_argument>([&] { filter.merge(fresh); }, {"hash_seed()"});
  check_throws<std::invalid_argument>([&] { fresh.intersect(filter); }, {"hash_seed()"});

  auto type_erased = load<any_filter<uuid>>(earlier);
  BOOST_CHECK(type_erased.may_contain(id_from(1)));
  BOOST_CHECK(saved_bytes(type_erased) == earlier);
  type_erased.merge(any_filter<uuid>(same_seed));
  BOOST_CHECK(saved_bytes(type_erased) == saved_bytes(filter));
  any_filter<uuid> created("standard", 100, 1e-6, seed{5});
  check_throws<format_error>([&] { created.merge(type_erased); }, {"hash_seed()"});
  check_throws<format_error>([&] { type_erased.merge(created); }, {"hash_seed()"});
}

BOOST_AUTO_TEST_CASE(an_earlier_file_from_another_boost_is_still_refused) {
  descriptor stored =
      image_reader(memory_source(file_with<release_1_1_hasher>(id_from(1)))).description();
  stored.hashing.fingerprint ^= std::uint64_t{1} << 40;
  check_throws<format_error>([&] { check_opens_as(stored, standard_filter<uuid>().describe()); },
                             {"boost::hash"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

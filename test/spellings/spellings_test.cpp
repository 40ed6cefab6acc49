// One key has one digest: every family of key, in every spelling, through every call. Arrays that
// have no NUL lie on the heap, where ASan sees a read past their end.
#include <array>
#include <list>
#include <memory>

#include <boost/test/unit_test.hpp>

#include "bloomery/bloomery.hpp"
#include "support/keys.hpp"
#include "support/variants.hpp"
#ifdef BLOOMERY_TEST_INTEROP
#include "bloomery/interop/guava.hpp"
#include "bloomery/interop/parquet.hpp"
#endif
#ifdef BLOOMERY_TEST_REDIS
#include "bloomery/redis/redis.hpp"
#include "redis/servers.hpp"
#endif

namespace bloomery::test {
namespace {

template <class Char, std::size_t Extent>
struct boxed {
  Char text[Extent];
};

/// The spellings of "LHR" in one type of character.
template <class Char>
struct texts {
  const Char literal[4] = {'L', 'H', 'R', 0};
  const Char with_leftovers[6] = {'L', 'H', 'R', 0, 'x', 'y'};
  const std::unique_ptr<boxed<Char, 3>> full{new boxed<Char, 3>{{'L', 'H', 'R'}}};
  const std::basic_string<Char> string = literal;
  const std::basic_string_view<Char> view = string;
  const Char* const pointer = literal;
};

/// The gate is no part of the key.
template <class Char, std::size_t Extent>
struct flight {
  Char code[Extent];
  Char gate;
  friend auto key_fields(const flight& each) { return std::tie(each.code); }
};

/// It has fields, and also reads as a string.
template <bool Explicit>
struct name {
  std::string text;
  explicit(Explicit) name(const char* from) : text(from) {}
  operator std::string_view() const { return text; }
  friend auto key_fields(const name& each) { return std::tie(each.text); }
};

struct host {
  std::string text;
  host(const char* from) : text(from) {}
  friend std::size_t hash_value(const host& each) { return boost::hash_value(each.text); }
};

struct own_hasher {
  static constexpr std::string_view name = "own-1";
  digest operator()(const std::string& text, seed salt) const {
    return default_hasher{}(text, salt);
  }
};

enum class gate : std::uint8_t { first = 1 };

/// A range whose one element is `value` itself, which may be an array.
template <class Value>
std::span<const Value, 1> batch_of(const Value& value) {
  return std::span<const Value, 1>(&value, 1);
}

template <class Filter, class Spelling>
void check_calls(Filter& filter, const typename Filter::key_type& key, const Spelling& spelling) {
  BOOST_TEST_INFO_SCOPE(boost::core::demangle(typeid(Filter).name())
                        << " given " << boost::core::demangle(typeid(Spelling).name()));
  BOOST_CHECK(filter.digest_of(spelling) == filter.digest_of(key));
  BOOST_CHECK(!filter.may_contain(spelling));
  filter.insert(key);
  BOOST_CHECK(filter.may_contain(spelling));
  BOOST_CHECK(filter.may_contain_many(batch_of(spelling)).all());
  if constexpr (requires { filter.erase(key); }) {
    BOOST_CHECK(!filter.insert(spelling));
    filter.insert_many(batch_of(spelling));
    BOOST_CHECK(filter.count(key) == 3);
    BOOST_CHECK(filter.count(spelling) == 3);
    BOOST_CHECK(filter.erase(spelling));
    filter.erase_many(batch_of(spelling));
    BOOST_CHECK(filter.erase(key));
    BOOST_CHECK(!filter.may_contain(key));
  } else {
    filter.clear();
    BOOST_CHECK(filter.insert(spelling));
    BOOST_CHECK(filter.may_contain(key));
    filter.clear();
    filter.insert_many(batch_of(spelling));
    BOOST_CHECK(filter.may_contain(key));
    filter.clear();
  }
}

#ifdef BLOOMERY_TEST_REDIS
const redis_server& server() {
  static const redis_server one;
  return one;
}
#endif

/// One row of the table, in every kind of filter that takes such keys.
template <class Hasher = default_hasher, class Key, class... Spellings>
void row(const Key& key, const Spellings&... spellings) {
  const auto in = [&](auto filter) { (check_calls(filter, key, spellings), ...); };
  in(counting_filter<Key, layout::blocked, Hasher>(100, 1e-6));
#ifdef BLOOMERY_TEST_REDIS
  if (redis_server_installed()) {
    in(redis::counting_filter<Key, layout::blocked, Hasher>::create(server().url("f"), 100, 1e-6,
                                                                    {}, redis::if_taken::replace));
  }
#endif
#ifdef BLOOMERY_TEST_INTEROP
  if constexpr (detail::interop::guava_key<Key>) in(guava_filter<Key>(100, 1e-6));
  if constexpr (detail::interop::parquet_key<Key>) in(parquet_filter<Key>(100, 1e-6));
#endif
}

}  // namespace

BOOST_AUTO_TEST_SUITE(spellings)

using characters = std::tuple<char, char8_t, char16_t, char32_t, wchar_t>;

BOOST_AUTO_TEST_CASE_TEMPLATE(text, Char, characters) {
  const texts<Char> lhr;
  row(lhr.string, lhr.literal, lhr.with_leftovers, lhr.full->text, lhr.pointer);
  row(lhr.view, lhr.full->text, lhr.string);
  const standard_filter<std::basic_string<Char>> filter;
  BOOST_CHECK(filter.digest_of(lhr.view) == default_hasher{}(lhr.string, filter.hash_seed()));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(text_in_fields, Char, characters) {
  using full = flight<Char, 3>;
  using roomy = flight<Char, 6>;
  row(full{{'L', 'H', 'R'}, 'A'}, *std::make_unique<full>(full{{'L', 'H', 'R'}, 'B'}));
  row(roomy{{'L', 'H', 'R'}, 'A'}, roomy{{'L', 'H', 'R', 0, 'x', 'y'}, 'B'});

  const texts<Char> lhr;
  row(std::tuple(lhr.string, 1), std::tuple(lhr.pointer, 1L), std::tie(lhr.full->text, "\1"[0]));
  const auto hashed = [](const auto& field) { return default_hasher{}(std::tie(field), {}); };
  BOOST_CHECK(hashed(lhr.pointer) == hashed(lhr.string));
  BOOST_CHECK(hashed(lhr.view) == hashed(lhr.string));
  BOOST_CHECK(hashed(lhr.full->text) == hashed(lhr.string));
}

BOOST_AUTO_TEST_CASE(conversions) {
  const texts<char> lhr;
  row(lhr.string, u8"LHR", lhr.view, std::array<unsigned char, 3>{'L', 'H', 'R'},
      name<false>("LHR"));
  row(name<false>("LHR"), "LHR", lhr.full->text, lhr.string, lhr.view);
  row(name<true>("LHR"), "LHR", lhr.full->text, name<false>("LHR"));
  row(host("LHR"), "LHR", lhr.full->text, lhr.pointer);
  row<own_hasher>(lhr.string, lhr.with_leftovers, lhr.full->text, lhr.pointer);
}

BOOST_AUTO_TEST_CASE(numbers) {
  row(std::int64_t{-5}, std::int8_t{-5}, -5, __int128_t{-5});
  row(std::uint32_t{7}, char{7}, std::uint64_t{7}, 7.0);
  row(0.5, 0.5F, 0.5L);
  row(0.1F, 0.1);
  row(gate::first, gate{1});
  row(std::pair(0.0, std::nan("1")), std::pair(-0.0F, -std::nanf("2")));
}

BOOST_AUTO_TEST_CASE(a_char_field_is_its_text_and_a_std_array_is_all_of_its_bytes) {
  const auto hashed = [](const auto& key) { return default_hasher{}(key, {}); };
  BOOST_CHECK(hashed(flight<char, 8>{"LHR", 'A'}) == hashed(std::tuple(std::string("LHR"))));
  BOOST_CHECK(hashed(std::array<char, 3>{'a', 0, 'b'}) != hashed(std::array<char, 3>{'a', 0, 'c'}));
}

BOOST_AUTO_TEST_CASE(a_uuid_is_its_bytes) {
  boost::uuids::uuid id{};
  std::iota(id.begin(), id.end(), std::uint8_t{'a'});
  standard_filter<boost::uuids::uuid, uuid_hasher> ids(100, 1e-6);
  ids.insert(id);
  std::istringstream stored(saved(ids));
  BOOST_CHECK(load<standard_filter<std::string>>(stored).may_contain("abcdefghijklmnop"));
  BOOST_CHECK_EQUAL(ids.describe().hashing.fingerprint, 0U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

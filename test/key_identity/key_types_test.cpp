// The standard library's value types as keys, alone and nested. test/misuse has those that are
// refused.
#include <array>
#include <chrono>
#include <complex>
#include <deque>
#include <filesystem>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <typeindex>
#include <variant>

#include <boost/test/unit_test.hpp>
#include <boost/utility/string_view.hpp>

#include "bloomery/bloomery.hpp"
#include "support/checks.hpp"

namespace bloomery::test {
namespace {

using namespace std::chrono_literals;
namespace chrono = std::chrono;

/// Checks that a saved and reloaded filter of `key` finds `equal`, a distinct object with the same
/// value, and does not find `other`.
template <class Key>
void check_found(const Key& key, const Key& equal, const Key& other) {
  BOOST_TEST_INFO_SCOPE(boost::core::demangle(typeid(Key).name()));
  const auto stored = saved_bytes(static_filter<Key>(std::span(&key, 1), 1e-9));
  const auto filter = load<static_filter<Key>>(stored);
  BOOST_CHECK(key == equal);
  BOOST_CHECK(filter.may_contain(equal));
  BOOST_CHECK(!filter.may_contain(other));
}

template <class Key>
void check_found(const Key& key, const Key& other) {
  check_found(key, Key(key), other);
}

struct visit {
  std::string page;
  chrono::sys_seconds time;
  friend auto key_fields(const visit& value) { return std::tie(value.page, value.time); }
  bool operator==(const visit&) const = default;
};

/// Has no `hash_value`, although a vector of it has one.
struct step {
  int length;
  bool operator==(const step&) const = default;
};
std::size_t hash_value(const std::vector<step>& walk) { return walk.size(); }

// Classes with the members by which the standard library's path and directory entry are detected.
struct other_path {
  [[nodiscard]] other_path root_name() const { return *this; }
  [[maybe_unused]] friend std::size_t hash_value(const other_path& /*path*/) { return 0; }
};
struct other_entry {
  void symlink_status() const {}
  [[maybe_unused]] friend std::size_t hash_value(const other_entry& /*entry*/) { return 0; }
};

struct derived_path : std::filesystem::path {};

template <class Key>
bool records_standard_hash() {
  return identity_of<default_hasher, Key>().key_encoding.find("@std-") != std::string::npos;
}

template <class Filter, class Arg>
concept accepts = requires(Filter filter, Arg arg) {
  filter.insert(arg);
};

}  // namespace

BOOST_AUTO_TEST_SUITE(key_types)

BOOST_AUTO_TEST_CASE(equal_values_of_standard_types_are_found) {
  using std::string;
  const string text = "some text that is kept on the heap";
  const string again(text.begin(), text.end());
  check_found<std::optional<std::string_view>>(text, again, std::nullopt);
  check_found<std::vector<std::string_view>>({text}, {again}, {text, ""});
  check_found<std::pair<const char*, int>>({text.c_str(), 1}, {text.c_str(), 1}, {"other", 1});
  check_found<std::variant<std::monostate, int, string>>(text, 1);
  check_found<std::optional<double>>(0.0, -0.0, 1.0);
  check_found<std::complex<float>>({0.0F, 1.0F}, {-0.0F, 1.0F}, {1.0F, 0.0F});
  check_found<std::array<int, 2>>({1, 2}, {2, 1});
  check_found<std::list<std::deque<int>>>({{1}, {2}}, {{1, 2}});
  check_found<std::set<string>>({"a", "b"}, {"b", "a"}, {"a"});
  check_found<std::map<int, std::tuple<string, bool>>>({{1, {"a", true}}}, {{1, {"a", false}}});
  check_found<std::optional<std::vector<step>>>(std::vector<step>(1), std::vector<step>(2));
  check_found<std::filesystem::path>("a/b", "a//b", "a/c");
  check_found<std::type_index>(typeid(int), typeid(long));
  check_found<std::byte>(std::byte{1}, std::byte{2});
  check_found<chrono::milliseconds>(1s, 1000ms, 1ms);
  check_found<chrono::duration<double>>(0.0s, -0.0s, 1ms);
  check_found<chrono::sys_days>(chrono::year(2027) / 1 / 2, chrono::year(2027) / 2 / 1);
  check_found<visit>({"/", chrono::sys_seconds(1s)}, {"/", chrono::sys_seconds(2s)});
}

BOOST_AUTO_TEST_CASE(a_time_is_found_in_any_unit_that_converts_and_its_file_records_the_unit) {
  standard_filter<chrono::sys_seconds> filter(100, 1e-9);
  filter.insert(chrono::sys_days(chrono::days(2)));
  BOOST_CHECK(filter.may_contain_many(std::vector{chrono::sys_seconds(48h)}).all());
  BOOST_CHECK(filter.digest_of(chrono::sys_seconds(5s)) == mix(5, {}));
  check_throws<format_error>(
      [&] {
        return load<standard_filter<chrono::sys_time<chrono::milliseconds>>>(saved_bytes(filter));
      },
      {"time<1/1>integer", "time<1/1000>integer"});
  static_assert(!accepts<decltype(filter), chrono::sys_time<chrono::milliseconds>>);
}

BOOST_AUTO_TEST_CASE(boost_s_string_views_stand_for_strings) {
  standard_filter<std::string> narrow(100, 1e-9);
  narrow.insert(boost::string_view("key"));
  BOOST_CHECK(narrow.may_contain("key"));
  BOOST_CHECK(narrow.may_contain_many(std::vector{boost::string_view("key")}).all());
  const standard_filter<std::wstring> wide;
  BOOST_CHECK(wide.digest_of(boost::wstring_view(L"key")) == wide.digest_of(L"key"));
  // As the filter's own key type, it has always gone through Boost.
  BOOST_CHECK(standard_filter<boost::string_view>().digest_of("key") ==
              mix(boost::hash<boost::string_view>{}("key"), {}));
}

BOOST_AUTO_TEST_CASE(null_text_is_refused) {
  const char* const null = nullptr;
  const auto check_refused = [](auto filter, const auto& arg) {
    check_throws<std::invalid_argument>([&] { return filter.insert(arg); }, {"null"});
    check_throws<std::invalid_argument>([&] { return filter.may_contain_many(std::array{arg}); },
                                        {"null"});
  };
  check_refused(standard_filter<std::string>(), null);
  check_refused(standard_filter<const char*>(), null);
  check_refused(standard_filter<std::string, ignore_case_hasher>(), null);
  check_refused(standard_filter<std::u16string>(), static_cast<const char16_t*>(nullptr));
  check_refused(standard_filter<std::optional<std::string>>(), null);
  check_refused(standard_filter<std::pair<std::string, int>>(), std::pair(null, 1));
  check_refused(standard_filter<std::pair<const char*, int>>(), std::pair(null, 1));
  static_assert(!accepts<standard_filter<std::string>, std::nullptr_t>);
  static_assert(!accepts<standard_filter<std::string_view>, std::nullptr_t>);
}

BOOST_AUTO_TEST_CASE(paths_that_another_standard_library_hashed_are_refused) {
  const auto check = []<class Key>(const Key& key) {
    blocked_filter<Key> filter(100, 1e-6);
    filter.insert(key);
    const auto saved_as = [&](const std::string& encoding) {
      descriptor description = filter.describe();
      description.hashing.key_encoding = encoding;
      std::vector<std::byte> file(image_size(description));
      write_image(description, filter.slice_words(), memory_sink(file, file.size()));
      return file;
    };
    const std::string encoding = filter.describe().hashing.key_encoding;
    BOOST_REQUIRE_NE(encoding.find("@std-"), std::string::npos);
    check_throws<format_error>([&] { return load<blocked_filter<Key>>(saved_as(encoding + '1')); },
                               {"another standard library"});
    const std::string of_release_1_2 = encoding.substr(0, encoding.find('@'));
    BOOST_CHECK(load<blocked_filter<Key>>(saved_as(of_release_1_2)).may_contain(key));
  };
  const std::filesystem::path path = "a/b";
  check(path);
  check(std::pair(0.5, std::vector{std::optional(path)}));
  check(std::type_index(typeid(int)));
}

BOOST_AUTO_TEST_CASE(only_the_standard_path_types_record_the_standard_library) {
  BOOST_CHECK(records_standard_hash<derived_path>());
  BOOST_CHECK(records_standard_hash<std::filesystem::directory_entry>());
  BOOST_CHECK((records_standard_hash<std::pair<other_path, std::filesystem::path>>()));
  BOOST_CHECK(!records_standard_hash<other_path>());
  BOOST_CHECK(!records_standard_hash<std::vector<other_entry>>());
}

BOOST_AUTO_TEST_CASE(floats_convert_as_static_cast_does_even_if_subnormal) {
  const standard_filter<float> narrow;
  const standard_filter<double> wide;
  for (const double value : {1e-46, 0.8e-45, -3e-45, 1e-40, 1.17549430e-38, 1e-30, 1e300}) {
    const auto rounded = static_cast<float>(value);
    const digest expected =
        mix(rounded == 0 ? 0 : std::bit_cast<std::uint64_t>(static_cast<double>(rounded)), {});
    BOOST_CHECK(narrow.digest_of(value) == expected);
    BOOST_CHECK(narrow.digest_of(rounded) == expected);
    BOOST_CHECK(wide.digest_of(rounded) == expected);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// Tests `guava_filter` in both directions against the real Guava, which GuavaPeer.java runs.
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iomanip>
#include <iterator>
#include <limits>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "bloomery/interop/guava.hpp"
#include "programs.hpp"
#include "support.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

// The rate is high, so that hundreds of absent keys test present and must do so on both sides.
constexpr std::size_t capacity = 10'000;
constexpr std::size_t key_count = 30'000;
constexpr double rate = 0.03;

/// Returns a key as the line of text that GuavaPeer.java parses.
std::string line_of(std::integral auto key) { return std::to_string(key); }
std::string line_of(const std::string& key) { return to_hex(key); }
std::string line_of(const std::u16string& key) {
  std::string line;
  boost::algorithm::hex_lower(key, std::back_inserter(line));
  return line;
}

/// Returns keys of 0 to 40 random `pieces`, so that every length of Murmur3's tail occurs.
template <class String>
std::vector<String> strings_from(const std::vector<String>& pieces) {
  std::vector<String> keys(key_count);
  std::uint64_t draws = 0;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    for (std::size_t remaining = i % 41; remaining != 0; --remaining) {
      keys[i] += pieces[random_key(++draws) % pieces.size()];
    }
  }
  return keys;
}

template <std::integral Key>
std::vector<Key> integers() {
  std::vector<Key> keys = {0, -1, std::numeric_limits<Key>::min(), std::numeric_limits<Key>::max()};
  while (keys.size() < key_count) keys.push_back(static_cast<Key>(random_key(keys.size())));
  return keys;
}

std::string digits_of(std::span<const bool> answers) {
  std::string digits;
  for (const bool answer : answers) digits += answer ? '1' : '0';
  return digits;
}

/// Compares Bloomery with Guava for several funnels in one run of Java. `add` writes a funnel's
/// keys and filters, and queues its checks; `run` starts Java, and then runs them.
class comparison {
 public:
  template <detail::interop::guava_key Key>
  void add(const std::string& funnel, const std::vector<Key>& keys) {
    std::string lines;
    for (const Key& key : keys) lines += line_of(key) + '\n';
    set_contents(directory_ / (funnel + ".keys"), lines);
    for (const int strategy : {0, 1}) {
      const std::string path_prefix = directory_ / (funnel + std::to_string(strategy));
      guava_filter<Key> filter(guava_filter<Key>::plan(capacity, rate),
                               static_cast<guava_strategy>(strategy));
      std::array<bool, capacity> was_new{};
      filter.insert_many(std::span(keys).first(capacity), was_new);
      save(filter, path_prefix + ".bloomery");
      checks_.emplace_back([=] { check(path_prefix, keys, digits_of(was_new)); });
    }
  }

  void run() const {
    run_java_with_guava({BLOOMERY_JAVA_SOURCE, "filters", directory_.path(), detail::text(capacity),
                         detail::text(rate)});
    for (const std::function<void()>& queued : checks_) queued();
  }

 private:
  template <detail::interop::guava_key Key>
  static void check(const std::string& path_prefix, const std::vector<Key>& keys,
                    const std::string& was_new) {
    BOOST_TEST_INFO_SCOPE(path_prefix);
    std::istringstream report(contents_of(path_prefix + ".report"));
    std::string put_results;
    std::string guava_filter_answers;
    std::string bloomery_filter_answers;
    double expected_fpp = 0;
    report >> put_results >> guava_filter_answers >> bloomery_filter_answers >> expected_fpp;

    const auto from_guava = load<guava_filter<Key>>(path_prefix + ".guava");
    std::array<bool, key_count> answers{};
    from_guava.may_contain_many(keys, answers);
    BOOST_CHECK(contents_of(path_prefix + ".bloomery") == contents_of(path_prefix + ".guava"));
    BOOST_CHECK(digits_of(answers) == guava_filter_answers);
    BOOST_CHECK(digits_of(answers) == bloomery_filter_answers);
    BOOST_TEST(bloomery_filter_answers.find('0') >= capacity);
    BOOST_CHECK(was_new == put_results);
    BOOST_TEST(from_guava.estimated_error_rate() == expected_fpp,
               boost::test_tools::tolerance(1e-9));
  }

  scratch_directory directory_;
  std::vector<std::function<void()>> checks_;
};

/// Returns, in hex, the stream header for a capacity and a rate, or "refused".
std::string header_for(std::uint64_t keys, double error_rate) {
  try {
    return to_hex(saved(guava_filter<std::int64_t>(keys, error_rate)).substr(0, 6));
  } catch (const std::invalid_argument&) {
    return "refused";
  }
}

BOOST_AUTO_TEST_CASE(bytes_and_answers_equal_guavas) {
  skip_if_missing(why_guava_is_unavailable());
  std::vector<std::string> every_byte(256);
  for (std::size_t i = 0; i < every_byte.size(); ++i) every_byte[i] += static_cast<char>(i);
  comparison funnels;
  funnels.add("string",
              strings_from<std::string>({"a", "Z", " ", {'\0'}, "\u00e9", "\u20ac", "\U0001f33c"}));
  funnels.add("chars", strings_from<std::u16string>({u"a", u"\u00e9", u"\u20ac", u"\U0001f33c"}));
  funnels.add("bytes", strings_from(every_byte));
  funnels.add("int", integers<std::int32_t>());
  funnels.add("long", integers<std::int64_t>());
  funnels.run();
}

BOOST_AUTO_TEST_CASE(sizing_equals_guavas) {
  skip_if_missing(why_guava_is_unavailable());
  std::vector<std::pair<std::uint64_t, double>> targets;
  for (const double target_rate : {0.99, 0.7, 0.5, 0.1, 0.03, 0.01, 1e-3, 1e-9, 1e-76, 1e-77}) {
    for (std::uint64_t keys = 1; keys <= 20; ++keys) targets.emplace_back(keys, target_rate);
  }
  const auto fraction = [](std::uint64_t draw) {
    return std::ldexp(static_cast<double>(random_key(draw)), -64);
  };
  for (std::uint64_t draw = 0; draw < 6000; draw += 2) {
    targets.emplace_back(std::pow(1e5, fraction(draw)), std::pow(1e-9, fraction(draw + 1)));
  }
  std::ostringstream lines;
  lines << std::setprecision(std::numeric_limits<double>::max_digits10);
  for (const auto& [keys, target_rate] : targets) lines << keys << ' ' << target_rate << '\n';
  const scratch_directory directory;
  set_contents(directory / "targets", lines.str());

  std::istringstream headers(
      run_java_with_guava({BLOOMERY_JAVA_SOURCE, "sizes", directory / "targets"}));
  for (const auto& [keys, target_rate] : targets) {
    std::string guava_header;
    headers >> guava_header;
    BOOST_TEST_INFO(keys << " keys at " << target_rate);
    BOOST_TEST(header_for(keys, target_rate) == guava_header);
  }
}

}  // namespace
}  // namespace bloomery::test

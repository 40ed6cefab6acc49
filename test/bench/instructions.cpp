// instructions WORK ROUNDS: so many rounds of one kind of work on 1,024 keys. arm.sh counts the
// instructions of one round, from the difference between two runs.
#include <array>
#include <functional>
#include <map>
#include <string>

#include "bloomery/blocked_filter.hpp"
#include "bloomery/counting_filter.hpp"
#include "support/keys.hpp"

int main(int argc, char** argv) {
  using namespace bloomery;
  if (argc != 3) return 2;
  constexpr std::size_t count = 1024;
  const std::vector<std::uint64_t> keys = test::random_keys(count);
  std::array<bool, count> answers{};
  // A word to a key, so that a sweep's figure is per word.
  blocked_filter<std::uint64_t> bits(geometry{.cells = count * word_bits, .probes = 8});
  counting_filter<std::uint64_t, layout::blocked> counters(
      geometry{.cells = count * word_bits / cell::counter::bits, .probes = 8});
  const auto other_bits = bits;
  const auto other_counters = counters;
  double total = 0;
  const std::map<std::string, std::function<void()>> works{
      {"insert", [&] { bits.insert_many(keys); }},
      {"lookup", [&] { bits.may_contain_many(keys, answers); }},
      {"counting-insert", [&] { counters.insert_many(keys); }},
      {"counting-lookup", [&] { counters.may_contain_many(keys, answers); }},
      {"merge", [&] { bits.merge(other_bits); }},
      {"counting-merge", [&] { counters.merge(other_counters); }},
      {"estimate", [&] { total += bits.estimated_size(); }},
      {"counting-estimate", [&] { total += counters.estimated_size(); }}};
  for (int rounds = std::stoi(argv[2]); rounds > 0; --rounds) works.at(argv[1])();
  return total < 0 ? 1 : 0;
}

// A user's own loop that calls `prefetch` ahead, against a batch.
#include <memory>
#include <string>
#include <vector>

#include "bloomery/blocked_filter.hpp"
#include "bloomery/standard_filter.hpp"
#include "harness.hpp"
#include "support/keys.hpp"
#include "tables.hpp"

namespace bloomery::bench {
namespace {

using key = std::uint64_t;

constexpr std::size_t ahead = 32;
constexpr std::size_t timed_keys = 1'000'000;

template <class Filter, class Call>
void own_loop(const Filter& filter, const std::vector<key>& keys, Call call) {
  for (std::size_t at = 0; at < keys.size(); ++at) {
    if (at + ahead < keys.size()) filter.prefetch(keys[at + ahead]);
    call(at);
  }
}

template <class Filter>
void add_rows(const std::string& name, std::vector<row>& rows) {
  constexpr std::size_t capacity = 90 * timed_keys;
  Filter filter(capacity, 0.01);
  for (key first = 0; first < capacity; first += timed_keys)
    filter.insert_many(test::random_keys(timed_keys, first));
  const auto answers = std::make_unique<bool[]>(timed_keys);
  const std::vector<key> present = test::random_keys(timed_keys);
  const std::vector<key> absent = test::random_keys(timed_keys, test::absent);
  race all;
  // A bit costs as much to set again.
  all.add("insert batch", timed_keys, [&] { filter.insert_many(present); });
  all.add("insert", timed_keys,
          [&] { own_loop(filter, present, [&](std::size_t at) { filter.insert(present[at]); }); });
  const auto add_lookups = [&](const std::string& work, const std::vector<key>& keys) {
    all.add(work + " batch", timed_keys,
            [&] { filter.may_contain_many(keys, std::span(answers.get(), timed_keys)); });
    all.add(work, timed_keys, [&] {
      own_loop(filter, keys, [&](std::size_t at) { answers[at] = filter.may_contain(keys[at]); });
    });
  };
  add_lookups("hit", present);
  add_lookups("miss", absent);
  const auto times = all.run(quick() ? 5 : 15);
  for (const std::string work : {"insert", "hit", "miss"}) {
    rows.push_back({detail::text(name, ", from RAM, ", work),
                    {times.at(work)},
                    {times.at(work + " batch")},
                    1 / 1.5});
  }
}

}  // namespace

void prefetch_against_batches() {
  std::vector<row> rows;
  add_rows<blocked_filter<key>>("blocked", rows);
  add_rows<standard_filter<key>>("standard", rows);
  print_table("A loop that prefetches, 64-bit keys", "A batch", rows);
}

}  // namespace bloomery::bench

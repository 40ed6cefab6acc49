// The stored forms that came with release 1.2, and how each was built. They are sized anew, so a
// later release may build other bytes, but has to open the stored ones.
#pragma once

#include <boost/uuid/uuid.hpp>

#include "bloomery/attach.hpp"
#include "bloomery/bare.hpp"
#include "catalogue.hpp"

namespace bloomery::test {

/// As `golden_keys`, also for the key types that release 1.2 records in a new way.
template <class Key>
std::vector<Key> golden_keys_v3(const std::filesystem::path& folder) {
  if constexpr (std::same_as<Key, boost::uuids::uuid> || std::same_as<Key, std::u16string>) {
    std::vector<Key> keys;
    for (const int number : golden_keys<int>(folder)) {
      Key& key = keys.emplace_back();
      if constexpr (std::same_as<Key, std::u16string>) key = u"\u00e9\u4e16";
      *key.begin() = static_cast<std::uint8_t>(number);
    }
    return keys;
  } else {
    return golden_keys<Key>(folder);
  }
}

/// The copies of each of the first ten keys, in a filter that counts. Counters end at 15.
inline constexpr std::uint64_t golden_copies = 21;

/// Calls `visit(name, filter)` for each. It holds all of its keys.
template <class Visit>
void for_each_golden_v3(const std::filesystem::path& folder, Visit visit) {
  using std::string;
  const auto add = [&]<class Filter>(const string& name, Filter filter) {
    const auto keys = golden_keys_v3<typename Filter::key_type>(folder);
    filter.insert_many(keys);
    for (std::uint64_t copy = 1; Filter::can.erase && copy < golden_copies; ++copy) {
      filter.insert_many(std::span(keys).first(10));
    }
    visit(name, filter);
  };
  add("compact", compact_filter<string>(2, 0.03, seed{7}));
  add("compact_wide", compact_filter<string>(100, 1e-12, growth_options{.max_bytes = 1 << 20}));
  add("concurrent_compact", concurrent_compact_filter<string>(10, 0.01));
  compact_filter<string> crowded(3000, 0.01);  // A tenth of these overflow a few of its lines.
  for (std::uint64_t number = 0; number < 3000; ++number) {
    crowded.insert(digest{mix(number, {}).value >> (number % 10 == 0 ? 6 : 0)});
  }
  add("compact_crowded", crowded);
  add("counting_past_15", counting_filter<string>(200, 0.01));
  add("scalable_counting_past_15", scalable_counting_filter<string>(50, 0.01));
  add("uuids", blocked_filter<boost::uuids::uuid>(200, 0.01, seed{7}));
  add("wide_text", blocked_filter<std::u16string>(200, 0.01));
  add("floats", blocked_filter<float>(200, 0.01));

  const std::vector<string> keys = golden_keys<string>(folder);
  visit("static", static_filter<string>(keys, 0.01, seed{7}));
  visit("static_wide", static_filter<string>(keys, 1e-12));
  std::vector<digest> many;
  many.reserve(20'000);
  for (const string& key : keys) many.push_back(static_filter<string>().digest_of(key));
  while (many.size() < 20'000) many.push_back(mix(many.size(), {}));
  visit("static_large", static_filter<string>(many, 0.03));
}

/// Calls `visit(name, filter)` for each that is kept in its bare form. Its seed is 7.
template <class Visit>
void for_each_bare(const std::filesystem::path& folder, Visit visit) {
  const std::vector<std::string> keys = golden_keys<std::string>(folder);
  visit("static", static_filter<std::string>(keys, 0.01, seed{7}));
  blocked_filter<std::string> blocked(200, 0.01, seed{7});
  blocked.insert_many(keys);
  visit("blocked", blocked);
}

/// Calls `visit(name, filter, change)` for each that is kept with a log. That is the file of
/// `filter`, attached, after `change`. Between them they have every verb, and keep all keys but the
/// first ten.
template <class Visit>
void for_each_log(const std::filesystem::path& folder, Visit visit) {
  using std::string;
  using namespace std::chrono_literals;
  const std::vector<string> keys = golden_keys<string>(folder);
  const std::span<const string> gone = std::span(keys).first(10);
  const std::span<const string> kept = std::span(keys).subspan(10);
  visit("compact_log", compact_filter<string>(2, 1e-6), [&](auto& filter) {
    filter.insert_many(keys);
    filter.sync();
    filter.insert(kept.front(), copies{golden_copies - 1});
    filter.erase_many(gone);
  });
  visit("window_log", window_filter<string>(1000, 1e-6), [&](auto& filter) {
    filter.insert_many(gone.first(5));
    filter.clear();
    filter.insert_many(gone.last(5));
    for (int turn = 0; turn < 5; ++turn) filter.advance();
    filter.insert_many(kept);
  });
  visit("expiring_log", expiring_filter<string, manual_clock>(100, 1e-6, 4h), [&](auto& filter) {
    manual_clock::time = manual_clock::start - 5h;
    filter.insert_many(gone);
    manual_clock::time = manual_clock::start;
    filter.insert_many(kept);
  });
}

}  // namespace bloomery::test

// The filters that a release stores with write.cpp, and today's library opens with carry_on.cpp.
// It uses only what the release's manual shows.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <bloomery/bloomery.hpp>
#include <bloomery/redis/redis.hpp>
#include <boost/uuid/uuid.hpp>
#include <boost/uuid/uuid_hash.hpp>

#include "../support/keys.hpp"

#if BLOOMERY_VERSION >= 100100
#include "support/toy_filter.hpp"
#endif

namespace bloomery::test {

using key = std::uint64_t;
using boost::uuids::uuid;

/// Hashed through Boost, so its files have a fingerprint.
struct host {
  std::string name;
  friend std::size_t hash_value(const host& each) { return boost::hash_value(each.name); }
};

struct flight {
  char code[8];
  char8_t gate[4];
  char16_t town[4];
  float hour;
  friend auto key_fields(const flight& each) {
    return std::tie(each.code, each.gate, each.town, each.hour);
  }
};

/// It builds on the default hasher, with a seed of its own making.
struct own_hasher {
  static constexpr std::string_view name = "own-1";
  digest operator()(const std::wstring& text, seed salt) const {
    return default_hasher{}(text, seed{salt.value + 1});
  }
};

/// The keys with the numbers from `first` up to `end`.
template <class Key>
std::vector<Key> keys(std::uint64_t first, std::uint64_t end) {
  std::vector<Key> made;
  for (std::uint64_t number = first; number < end; ++number) {
    if constexpr (std::same_as<Key, flight>) {
      made.push_back({"LHR", u8"A", u"Ely", static_cast<float>(number)});
    } else if constexpr (std::same_as<Key, uuid>) {
      made.push_back({});
      for (unsigned at = 0; at < 8; ++at) {
        made.back().begin()[at] = static_cast<std::uint8_t>(random_key(number) >> 8 * at);
      }
    } else if constexpr (std::same_as<Key, std::wstring>) {
      made.push_back(L"\u00e9" + std::to_wstring(number));
    } else if constexpr (std::same_as<Key, std::filesystem::path>) {
      made.emplace_back(url_key(number));
    } else if constexpr (std::same_as<Key, double>) {
      made.push_back(static_cast<double>(number) / 10);
    } else if constexpr (std::same_as<Key, key>) {
      made.push_back(number);
    } else {
      made.push_back({url_key(number)});
    }
  }
  return made;
}

/// Each type is compiled anew, so every one of them stands for several things.
template <class Visit>
void for_each_type(Visit visit) {
  visit("standard", standard_filter<uuid>());
  visit("partitioned", partitioned_filter<std::wstring, own_hasher>());
  visit("blocked", blocked_filter<flight>());
  visit("counting", counting_filter<host>());
  visit("counting_blocked", concurrent_counting_filter<double, layout::blocked>());
  visit("scalable", scalable_filter<std::string>());
  visit("concurrent_scalable", concurrent_scalable_filter<std::wstring, layout::classic>());
  visit("scalable_counting", scalable_counting_filter<key, layout::classic>());
  visit("with_a_note", scalable_counting_filter<key>());  // One of its keys matches two slices.
  visit("window", window_filter<key>());
#if BLOOMERY_VERSION >= 100100
  visit("compact", compact_filter<uuid>());
  visit("concurrent_compact", concurrent_compact_filter<std::string>());
  visit("expiring", expiring_filter<std::wstring>());
#endif
}

#if BLOOMERY_VERSION >= 100200
/// Those that have a bare form. The standard library hashes a path.
template <class Visit>
void for_each_bare_type(Visit visit) {
  visit("static", static_filter<std::string>());
  visit("static_paths", static_filter<std::filesystem::path>());
  visit("blocked_uuids", blocked_filter<uuid>());
}
#endif

template <class Filter>
concept erases = requires(Filter filter) {
  filter.erase(digest{});
};
template <class Filter>
concept counts = requires(Filter filter) {
  filter.count(digest{});
};
template <class Filter>
concept grows = requires(Filter filter) {
  filter.growth();
};

// Each filter was given the keys below `held`, and has lost those below `erased` if it can erase.
// Then the last key came `copies` more times, which sticks counters, and the one before it twice.
inline constexpr seed salt{77};
inline constexpr std::size_t held = 4000;
inline constexpr std::size_t erased = 500;
inline constexpr std::size_t copies = 40;

#if BLOOMERY_VERSION >= 100300
/// Empty filters in the forms that a capacity and a rate alone do not give.
template <class Visit>
void for_each_chosen_form(Visit visit) {
  visit("lanes16", compact_filter<uuid>(100, 0.01, optimize_for::speed, salt));
  visit("lanes32", concurrent_compact_filter<std::string>(100, 1e-4, optimize_for::speed, salt));
  visit("adopted", scalable_filter<std::string>(blocked_filter<std::string>(100, 0.002, salt)));
}
#endif

inline std::string setting(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  if (value == nullptr) throw std::invalid_argument(name + " is not set");
  return value;
}

inline std::filesystem::path file(const std::string& name, const char* suffix) {
  return std::filesystem::path(setting("BLOOMERY_FOLDER")) / (name + suffix);
}

/// To keys that it holds, has lost and never had; and the counts of the last that it holds.
template <class Filter>
std::string answers(const Filter& filter) {
  using key_type = typename Filter::key_type;
  std::string text;
  to_string(filter.may_contain_many(keys<key_type>(0, 2 * held)), text);
  if constexpr (counts<Filter>) {
    for (const key_type& each : keys<key_type>(held - 200, held + 200)) {
      text += ' ' + std::to_string(filter.count(each));
    }
  }
  return text;
}

}  // namespace bloomery::test

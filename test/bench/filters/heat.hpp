// A set of filters that hold the same keys, timed together on inserts, hits, misses and erases.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <iomanip>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "bloomery/error.hpp"
#include "bloomery/kernel.hpp"
#include "contender.hpp"
#include "harness.hpp"
#include "support/keys.hpp"

namespace bloomery::bench {

template <class Key>
std::vector<Key> make_keys(std::size_t count, std::uint64_t first) {
  if constexpr (std::same_as<Key, std::string>) {
    return test::url_keys(count, first);
  } else {
    return test::random_keys(count, first);
  }
}

/// For `dependent_lookups`. Each key is present or absent at random, so that the processor cannot
/// predict an answer and begin the next lookup early.
template <class Key>
std::vector<Key> mixed_keys(std::span<const Key> present, std::span<const Key> absent) {
  std::vector<Key> keys;
  for (std::size_t at = 0; at < present.size(); ++at) {
    keys.push_back(test::random_key(at + test::absent / 2) % 2 == 0 ? present[at] : absent[at]);
  }
  return keys;
}

struct entry_options {
  /// `form::single` stands for all of its loops, of which the fastest counts.
  std::vector<form> forms = {form::batch};
  bool erases = false;
  std::string_view kernel = kernel_name();
  /// An entry that holds the same bytes for the same keys, and is filled in this one's place.
  std::string twin{};
};

template <class Key>
class heat {
 public:
  /// Each filter holds `keys` keys. Timed inserts add the last `timed_keys` of them, and timed
  /// erases take those out. Hits are spread over all integers, but only over the first strings.
  heat(std::uint64_t keys, std::size_t timed_keys)
      : keys_(keys),
        last_(make_keys<Key>(timed_keys, keys - timed_keys)),
        absent_(make_keys<Key>(timed_keys, test::absent)),
        answers_(std::make_unique<bool[]>(timed_keys)) {
    const std::uint64_t among = std::integral<Key> ? keys : timed_keys;
    for (std::uint64_t at = 0; at < timed_keys; ++at) {
      present_.push_back(make_keys<Key>(1, test::random_key(at) % among).front());
    }
    mixed_ = mixed_keys<Key>(present_, absent_);
  }

  /// A null filter is left out.
  void enter(const std::string& name, contender_ptr<Key> filter, entry_options options = {}) {
    if (filter) entries_.emplace(name, entry{std::move(filter), std::move(options)});
  }

  void run(int repeats) {
    fill();
    const std::string_view usual_kernel = kernel_name();
    race all;
    for (auto& named : entries_) {
      for (const form how : named.second.options.forms) {
        for (const form loop : loops_of(how)) add(all, named.first, named.second, loop);
        if (how == form::single) add_latency(all, named.first, named.second);
      }
    }
    times_ = all.run(repeats);
    use_kernel(usual_kernel);
  }

  [[nodiscard]] bool has(const std::string& name) const { return entries_.contains(name); }

  [[nodiscard]] result time(const std::string& name, const std::string& work, form how) const {
    double least = times_.at(label(name, work, how));
    for (const form loop : loops_of(how))
      least = std::min(least, times_.at(label(name, work, loop)));
    return {least, entries_.at(name).note};
  }

  /// Of a single lookup whose key depends on the previous answer.
  [[nodiscard]] result latency(const std::string& name) const {
    return {times_.at(name + " latency"), entries_.at(name).note};
  }

  /// In the faster of the forms that were timed.
  [[nodiscard]] result best(const std::string& name, const std::string& work) const {
    result fastest = time(name, work, entries_.at(name).options.forms.front());
    for (const form how : entries_.at(name).options.forms) {
      fastest.nanoseconds = std::min(fastest.nanoseconds, time(name, work, how).nanoseconds);
    }
    return fastest;
  }

 private:
  struct entry {
    contender_ptr<Key> filter;
    entry_options options;
    bool full = false;
    std::string note{};
  };

  static std::string label(const std::string& name, const std::string& work, form how) {
    return detail::text(name, ' ', work, ' ', static_cast<int>(how));
  }

  std::size_t count_found(const entry& each, const std::vector<Key>& keys) {
    each.filter->lookup(keys, answers_.get(), form::batch);
    return static_cast<std::size_t>(std::count(&answers_[0], &answers_[0] + keys.size(), true));
  }

  /// Strings that are never asked about only take up room, so they are short and quick to make.
  [[nodiscard]] std::vector<Key> untimed_keys(std::size_t count, std::uint64_t first) const {
    if constexpr (!std::integral<Key>) {
      if (first >= last_.size()) {
        std::vector<Key> keys;
        while (keys.size() < count) keys.push_back(std::to_string(first + keys.size()));
        return keys;
      }
    }
    return make_keys<Key>(count, first);
  }

  /// Filling takes longer than timing, so two threads share the filters.
  void insert_untimed_keys() {
    std::vector<contender<Key>*> originals;
    for (auto& named : entries_) {
      if (named.second.options.twin.empty()) originals.push_back(named.second.filter.get());
    }
    constexpr std::uint64_t step = 250'000;
    const std::uint64_t total = keys_ - last_.size();
    std::vector<std::mutex> turns(originals.size());
    std::atomic<std::uint64_t> next = 0;
    const auto work = [&] {
      for (std::uint64_t first = 0; (first = next.fetch_add(step)) < total;) {
        const std::vector<Key> keys = untimed_keys(std::min(step, total - first), first);
        for (std::size_t at = 0; at < originals.size(); ++at) {
          const std::scoped_lock turn(turns[at]);
          originals[at]->insert(keys, form::batch);
        }
      }
    };
    const std::jthread helper(work);
    work();
  }

  void fill() {
    insert_untimed_keys();
    for (auto& named : entries_) {
      if (named.second.options.twin.empty()) continue;
      const std::span<const std::byte> from =
          entries_.at(named.second.options.twin).filter->bytes();
      const std::span<std::byte> into = named.second.filter->bytes();
      if (from.size() != into.size()) throw std::logic_error(named.first + " is no twin");
      std::copy(from.begin(), from.end(), into.begin());
    }
    for (auto& named : entries_) {
      named.second.filter->mark();
      make_full(named.second);
      if (count_found(named.second, present_) != present_.size()) {
        throw std::logic_error(named.first + " lost a key");
      }
    }
    measure_rates();
  }

  void measure_rates() {
    constexpr std::size_t queries = 1'000'000;
    std::map<std::string, double> found;
    std::size_t asked = 0;
    for (; asked < queries; asked += last_.size()) {
      const std::vector<Key> keys = make_keys<Key>(last_.size(), test::absent + asked);
      for (auto& named : entries_)
        found[named.first] += static_cast<double>(count_found(named.second, keys));
    }
    for (auto& named : entries_) {
      const double bits = 8 * static_cast<double>(named.second.filter->size_bytes());
      named.second.note =
          detail::text(std::setprecision(2), 100 * found[named.first] / static_cast<double>(asked),
                       "%, ", std::setprecision(3), bits / static_cast<double>(keys_), " b");
    }
  }

  void make_full(entry& each) {
    if (!std::exchange(each.full, true)) each.filter->insert(last_, form::batch);
  }

  /// A lookup of the same keys comes first, to put in the cache whatever fits there.
  void warm(const entry& each, const std::vector<Key>& keys) {
    use_kernel(each.options.kernel);
    if (keys_ <= warmed_keys) count_found(each, keys);
  }

  void add_latency(race& all, const std::string& name, entry& each) {
    all.add(
        name + " latency", mixed_.size() / 2,
        [this, &each] { answers_[0] = each.filter->dependent_lookups(mixed_); },
        [this, &each] {
          make_full(each);
          warm(each, mixed_);
        });
  }

  void add(race& all, const std::string& name, entry& each, form how) {
    const auto add_lookup = [&](const std::string& work, const std::vector<Key>& keys) {
      all.add(
          label(name, work, how), keys.size(),
          [this, &each, &keys, how] { each.filter->lookup(keys, answers_.get(), how); },
          [this, &each, &keys] {
            make_full(each);
            warm(each, keys);
          });
    };
    add_lookup("hit", present_);
    add_lookup("miss", absent_);
    all.add(
        label(name, "insert", how), last_.size(),
        [this, &each, how] {
          each.filter->insert(last_, how);
          each.full = true;
        },
        [this, &each] {
          each.filter->rewind();
          warm(each, last_);
        });
    if (!each.options.erases) return;
    all.add(
        label(name, "erase", how), last_.size(),
        [this, &each, how] {
          each.filter->erase(last_, how);
          each.full = false;
        },
        [this, &each] {
          make_full(each);
          warm(each, last_);
        });
  }

  static constexpr std::uint64_t warmed_keys = 1'000'000;

  std::uint64_t keys_;
  std::vector<Key> last_;
  std::vector<Key> present_;
  std::vector<Key> absent_;
  std::vector<Key> mixed_;
  std::unique_ptr<bool[]> answers_;
  std::map<std::string, entry> entries_;
  std::map<std::string, double> times_;
};

}  // namespace bloomery::bench

// The compact filter in both forms, against an exact set, its concurrent twin, and itself.
#include <algorithm>
#include <array>
#include <cstdio>
#include <iomanip>
#include <memory>
#include <optional>
#include <random>
#include <stdexcept>
#include <string_view>

#include <benchmark/benchmark.h>

#include "bloomery/blocked_filter.hpp"
#include "bloomery/compact_filter.hpp"
#include "bloomery/concurrent_compact_filter.hpp"
#include "bloomery/file.hpp"
#include "contender.hpp"
#include "exact_set.hpp"
#include "harness.hpp"
#include "heat.hpp"
#include "support/keys.hpp"
#include "tables.hpp"

namespace bloomery::bench {
namespace {

using key = std::uint64_t;
using key_span = std::span<const key>;

/// Filters that hold the same keys. Inserts are timed from the first capacity to all of the keys,
/// and erases from there to none, so both include every resize. Those take seconds, and so have
/// only the loop over a local filter.
class lifetimes {
 public:
  explicit lifetimes(std::size_t count)
      : all_(test::random_keys(count)),
        shuffled_(all_),
        absent_(test::random_keys(asked, test::absent)) {
    std::shuffle(shuffled_.begin(), shuffled_.end(), std::mt19937_64(1));
    mixed_ = mixed_keys<key>(key_span(shuffled_).first(asked), absent_);
  }

  /// `empty` is copied for each run.
  template <form How, class Filter>
  void enter(const std::string& name, const Filter& empty, bool changes = true) {
    const auto make = [empty] { return adapt<key, How>(empty); };
    contender<key>& full = *full_.emplace_back(make());
    full.insert(all_, How);
    const auto found = [&](key_span some) {
      full.lookup(some, answers_.get(), How);
      return static_cast<double>(std::count(answers_.get(), answers_.get() + asked, true));
    };
    if (found(key_span(shuffled_).first(asked)) != asked)
      throw std::logic_error(name + " lost a key");
    notes_[name] = detail::text(
        std::setprecision(2), 100 * found(absent_) / asked, "%, ", std::setprecision(3),
        8 * static_cast<double>(full.size_bytes()) / static_cast<double>(all_.size()), " b");

    for (const form loop : loops_of(How)) {
      const auto add = [&](const char* work, key_span some) {
        lookups_.add(detail::text(name, work, loop_mark, static_cast<int>(loop)), asked,
                     [this, &full, some, loop] { full.lookup(some, answers_.get(), loop); });
      };
      add(" hit", key_span(shuffled_).first(asked));
      add(" miss", absent_);
    }
    if (How == form::single) {
      lookups_.add(name + " latency", asked / 2,
                   [this, &full] { answers_[0] = full.dependent_lookups(mixed_); });
    }
    if (!changes) return;
    changes_.add(
        name + " insert", all_.size(), [this] { changing_->insert(all_, How); },
        [this, make] { changing_ = make(); });
    changes_.add(
        name + " erase", all_.size(), [this] { changing_->erase(shuffled_, How); },
        [this, &full] { changing_ = full.copy(); });
  }

  void run() {
    for (const auto& [name, time] : lookups_.run(quick() ? 3 : 5)) {
      double& least = times_.try_emplace(name.substr(0, name.find(loop_mark)), time).first->second;
      least = std::min(least, time);
    }
    times_.merge(changes_.run(quick() ? 1 : 3));
  }

  [[nodiscard]] result time(const std::string& name, const std::string& work) const {
    return {times_.at(name + ' ' + work), notes_.at(name)};
  }

 private:
  static constexpr std::size_t asked = 2'000'000;
  /// Comes between a lookup's name and the number of its form of loop.
  static constexpr char loop_mark = '#';

  std::vector<key> all_;
  std::vector<key> shuffled_;
  std::vector<key> absent_;
  std::vector<key> mixed_;
  std::unique_ptr<bool[]> answers_ = std::make_unique<bool[]>(asked);
  std::vector<contender_ptr<key>> full_;
  contender_ptr<key> changing_;
  race lookups_;
  race changes_;
  std::map<std::string, std::string> notes_;
  std::map<std::string, double> times_;
};

using named_rates = std::vector<std::pair<std::string, double>>;

constexpr std::size_t compact_keys = 30'000'000;
constexpr std::array<std::pair<std::string_view, optimize_for>, 2> compact_forms{
    {{"For memory", optimize_for::memory}, {"For speed", optimize_for::speed}}};

/// The filters' names are the labels of their rows.
std::string label(std::string_view goal, std::string_view calls, std::string_view rate = "1%") {
  return detail::text(goal, ", ", calls, " at ", rate);
}

void enter_compact(lifetimes& filters, const named_rates& rates) {
  constexpr std::size_t first = compact_keys / 1000;
  using plain = compact_filter<key>;
  for (const auto& [name, goal] : compact_forms) {
    for (const auto& [at, rate] : rates) {
      filters.enter<form::batch>(label(name, "batches", at), plain(first, rate, goal));
      filters.enter<form::batch>(label(name, "sized", at), plain(compact_keys, rate, goal), false);
    }
    filters.enter<form::single>(label(name, "single keys"), plain(first, 0.01, goal));
    const concurrent_compact_filter<key> shared(first, 0.01, goal);
    filters.enter<form::batch>("shared " + label(name, "batches"), shared, false);
    filters.enter<form::single>("shared " + label(name, "single keys"), shared, false);
  }
#if BOOST_VERSION >= 108100
  filters.enter<form::single>("exact", exact_set(first, 0));
#endif
}

void print_against_set([[maybe_unused]] const lifetimes& filters,
                       [[maybe_unused]] const named_rates& rates, const std::string& title) {
#if BOOST_VERSION >= 108100
  std::vector<row> rows;
  std::vector<row> latency;
  const auto add_rows = [&](const std::string& name, double target) {
    for (const std::string work : {"insert", "hit", "miss", "erase"}) {
      rows.push_back({detail::text(name, ", ", work), filters.time(name, work),
                      filters.time("exact", work), target});
    }
  };
  for (const auto& [name, goal] : compact_forms) {
    const std::string single = label(name, "single keys");
    add_rows(single, 0);
    for (const auto& [at, rate] : rates) add_rows(label(name, "batches", at), rate == 0.01 ? 1 : 0);
    latency.push_back({detail::text(name, ", from RAM"), filters.time(single, "latency"),
                       filters.time("exact", "latency")});
  }
  print_table(title + "against a set", "`boost::unordered_flat_set`", rows);
  print_table(title + "latency against a set", "`boost::unordered_flat_set`", latency);
#else
  print_skipped(title + "against a set", "it needs Boost 1.81");
#endif
}

void print_against_itself(const lifetimes& filters, const named_rates& rates,
                          const std::string& title) {
  std::vector<row> grown;
  std::vector<row> shared;
  for (const auto& [name, goal] : compact_forms) {
    for (const std::string work : {"hit", "miss"}) {
      for (const auto& [at, rate] : rates) {
        grown.push_back({detail::text(name, ", ", at, ", ", work),
                         filters.time(label(name, "batches", at), work),
                         filters.time(label(name, "sized", at), work), 0.8});
      }
      for (const std::string& plain : {label(name, "single keys"), label(name, "batches")}) {
        shared.push_back({detail::text(plain, ", ", work), filters.time("shared " + plain, work),
                          filters.time(plain, work), 1 / 1.5});
      }
    }
  }
  print_table(title + "batches, against one sized in advance", "Sized in advance", grown);
  print_table(title + "the concurrent filter on one thread", "`compact_filter`", shared);
}

template <class Filter>
void print_loading(std::string_view name, Filter filter, key_span held) {
  filter.insert_many(held);
  const std::vector<std::byte> bytes = saved_bytes(filter);
  race all;
  all.add("load", 1, [&] { benchmark::DoNotOptimize(load<Filter>(bytes).size_bytes()); });
  all.add("estimate", 1, [&] { benchmark::DoNotOptimize(filter.estimated_size()); });
  const auto times = all.run(quick() ? 3 : 9);
  std::printf("| %s | %.1f | %.1f | %.2f |\n", std::string(name).c_str(),
              static_cast<double>(bytes.size()) / (1 << 20), times.at("load") / 1e6,
              times.at("estimate") / 1e6);
}

}  // namespace

void compact_against_others() {
  named_rates rates{{"1%", 0.01}, {"1e-6", 1e-6}};
  if (quick()) rates.resize(1);
  lifetimes filters(compact_keys);
  enter_compact(filters, rates);
  filters.run();
  const std::string title = "Compact, 30 million keys, grown 1000x, ";
  print_against_set(filters, rates, title);
  print_against_itself(filters, rates, title);
}

void compact_loading() {
  const std::vector<key> held = test::random_keys(10'000'000);
  std::puts(
      "\n### Compact, 10 million keys: loading and counting\n\n"
      "| Filter | Size, MiB | `load`, ms | `estimated_size()`, ms |\n|---|---|---|---|");
  for (const auto& [name, goal] : compact_forms) {
    print_loading(name, compact_filter<key>(held.size() / 1000, 0.01, goal), held);
  }
  print_loading("`blocked_filter`", blocked_filter<key>(held.size(), 0.01), held);
}

}  // namespace bloomery::bench

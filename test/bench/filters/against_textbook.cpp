#include "heat.hpp"
#include "scene.hpp"
#include "tables.hpp"

namespace bloomery::bench {
namespace {

using key = std::uint64_t;

void time_counting() {
  std::vector<row> batch;
  std::vector<row> single;
  for (const scene& where : scenes(4)) {
    const sizing size{where.keys, where.error_rate};
    heat<key> filters(where.keys, where.timed_keys);
    entry_options one_by_one{.forms = {form::single}, .erases = true};
    filters.enter("textbook", make_textbook<key>(family::counting, size), one_by_one);
    for (const auto& [name, kind] :
         {std::pair("blocked", family::blocked_counting), {"classic", family::counting}}) {
      filters.enter(name, make_ours<key>(kind, size), {.erases = true});
      one_by_one.twin = name;
      if (!where.has_targets) continue;
      filters.enter(name + std::string(" native"), make_ours_native<key>(kind, size), one_by_one);
    }
    filters.run(where.repeats);
    for (const std::string name : {"blocked", "classic"}) {
      for (const std::string work : {"insert", "hit", "miss", "erase"}) {
        const std::string title = detail::text(name, ", ", where.name(), work);
        const result textbook = filters.best("textbook", work);
        batch.push_back(
            {title, filters.best(name, work), textbook, where.target(name == "blocked" ? 5 : 1.5)});
        if (where.has_targets)
          single.push_back({title, filters.best(name + " native", work), textbook});
      }
    }
  }
  print_table("Counting, batch, 64-bit keys", "Textbook", batch);
  print_table("Counting, single keys, -march=native, 64-bit keys", "Textbook", single);
}

void time_chains() {
  std::vector<row> scalable;
  std::vector<row> others;
  for (const scene& where : scenes()) {
    if (!where.in_cache && !where.has_targets) continue;  // The plain chain takes a minute to fill.
    // A chain takes nearly twice the bits per key.
    const std::uint64_t first_capacity = where.in_cache ? 100 : where.keys / 2000;
    const std::uint64_t keys = first_capacity * 1000;
    const sizing size{first_capacity, where.error_rate};
    // The timed keys all go into the last slice.
    heat<key> filters(keys, std::min<std::uint64_t>(keys / 4, where.timed_keys / 4));
    filters.enter("chain", make_textbook<key>(family::scalable, size));
    filters.enter("scalable", make_ours<key>(family::scalable, size));
    if (where.has_targets) {
      filters.enter("scalable counting", make_ours<key>(family::scalable_counting, size),
                    {.erases = true});
      filters.enter("window", make_ours<key>(family::window, {keys, where.error_rate}));
    }
    filters.run(where.repeats);
    for (const std::string work : {"insert", "hit", "miss"}) {
      const result chain = filters.best("chain", work);
      scalable.push_back(
          {where.name() + work, filters.best("scalable", work), chain, where.target(8)});
      for (const std::string name : {"scalable counting", "window"}) {
        if (!filters.has(name)) continue;
        others.push_back(
            {detail::text(name, ", ", where.name(), work), filters.best(name, work), chain});
      }
    }
    if (!where.has_targets) continue;
    others.push_back({"scalable counting, " + where.name() + "erase (the chain's insert)",
                      filters.best("scalable counting", "erase"), filters.best("chain", "insert")});
  }
  print_table("Scalable after 1000x growth, batch, 64-bit keys", "Plain chain", scalable);
  print_table("Scalable counting and window, batch, 64-bit keys", "Plain chain", others);
}

}  // namespace

void against_textbook() {
  time_counting();
  time_chains();
}

}  // namespace bloomery::bench

#include "heat.hpp"
#include "scene.hpp"
#include "tables.hpp"

namespace bloomery::bench {
namespace {

using key = std::uint64_t;

void time_counting(std::vector<row>& latency) {
  std::vector<row> batch;
  std::vector<row> single;
  for (const scene& where : scenes(4)) {
    const sizing size{where.keys, where.error_rate};
    heat<key> filters(where.keys, where.timed_keys);
    filters.enter("textbook", make_textbook<key>(family::counting, size),
                  {.forms = {form::single}, .erases = true});
    const entry_options both{.forms = {form::batch, form::single}, .erases = true};
    filters.enter("blocked", make_ours<key>(family::blocked_counting, size), both);
    filters.enter("classic", make_ours<key>(family::counting, size), both);
    filters.run(where.repeats);
    for (const std::string name : {"blocked", "classic"}) {
      latency.push_back({detail::text(name, " counting, ", where.place()), filters.latency(name),
                         filters.latency("textbook")});
      for (const std::string work : {"insert", "hit", "miss", "erase"}) {
        const std::string title = detail::text(name, ", ", where.name(), work);
        const result textbook = filters.best("textbook", work);
        batch.push_back(
            {title, filters.time(name, work, form::batch), textbook, name == "blocked" ? 5 : 1.5});
        single.push_back({title, filters.time(name, work, form::single), textbook, 1});
      }
    }
  }
  print_table("Counting, one key at a time", "Textbook", single);
  print_table("Counting, batches", "Textbook", batch);
}

void time_chains(std::vector<row>& latency) {
  std::vector<row> chains;
  std::vector<row> single;
  std::vector<row> counting;
  for (const scene& where : scenes()) {
    if (!where.in_cache && quick()) continue;  // The plain chain takes a minute to fill.
    // A chain takes nearly twice the bits per key.
    const std::uint64_t first_capacity = where.in_cache ? 100 : where.keys / 2000;
    const std::uint64_t keys = first_capacity * 1000;
    const sizing size{first_capacity, where.error_rate};
    // The timed keys all go into the last slice.
    heat<key> filters(keys, std::min<std::uint64_t>(keys / 4, where.timed_keys / 4));
    filters.enter("chain", make_textbook<key>(family::scalable, size), {.forms = {form::single}});
    const std::vector both{form::batch, form::single};
    filters.enter("scalable", make_ours<key>(family::scalable, size), {.forms = both});
    filters.enter("scalable counting", make_ours<key>(family::scalable_counting, size),
                  {.forms = both, .erases = true});
    filters.enter("window", make_ours<key>(family::window, {keys, where.error_rate}),
                  {.forms = both});
    filters.run(where.repeats);
    const std::vector<std::string> names{"scalable", "scalable counting", "window"};
    for (const std::string& name : names) {
      latency.push_back({detail::text(name, ", ", where.place()), filters.latency(name),
                         filters.latency("chain")});
    }
    for (const std::string work : {"insert", "hit", "miss", "erase"}) {
      counting.push_back({where.name() + work, filters.time("scalable counting", work, form::batch),
                          filters.time("scalable counting", work, form::single), 1});
      if (work == "erase") continue;
      for (const std::string& name : names) {
        const std::string title = detail::text(name, ", ", where.name(), work);
        const result plain = filters.best("chain", work);
        chains.push_back(
            {title, filters.time(name, work, form::batch), plain, name == "scalable" ? 8.0 : 0.0});
        single.push_back({title, filters.time(name, work, form::single), plain});
      }
    }
  }
  print_table("Chains after 1000x growth, one key at a time", "Plain chain", single);
  print_table("Chains after 1000x growth, batches", "Plain chain", chains);
  print_table("Scalable counting, batches against its single calls", "One at a time", counting);
}

}  // namespace

void against_textbook() {
  std::vector<row> latency;
  time_counting(latency);
  time_chains(latency);
  print_table("Latency, counting filters and chains", "Textbook", latency);
}

}  // namespace bloomery::bench

// The program that gdb_test.cpp debugs. Its arguments are a folder and, optionally, the URL of a
// Redis server, to which a filter's name can be appended.
//
// It makes filters, writes the gdb script FOLDER/commands, and calls `stop_here`. For each
// expression, the script prints "@GROUP EXPRESSION", then "= STATS" for each filter in it, and then
// its value.
#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <memory_resource>
#include <string>
#include <utility>
#include <vector>

#include "bloomery/any_filter.hpp"
#include "bloomery/attach.hpp"
#include "bloomery/blocked_filter.hpp"
#include "bloomery/compact_filter.hpp"
#include "bloomery/concurrent_compact_filter.hpp"
#include "bloomery/concurrent_counting_filter.hpp"
#include "bloomery/concurrent_filter.hpp"
#include "bloomery/concurrent_scalable_filter.hpp"
#include "bloomery/counting_filter.hpp"
#include "bloomery/expiring_filter.hpp"
#include "bloomery/file.hpp"
#include "bloomery/partitioned_filter.hpp"
#include "bloomery/scalable_counting_filter.hpp"
#include "bloomery/scalable_filter.hpp"
#include "bloomery/standard_filter.hpp"
#include "bloomery/static_filter.hpp"
#include "bloomery/window_filter.hpp"
#include "support/clock.hpp"
#include "support/keys.hpp"

#ifdef BLOOMERY_TEST_INTEROP
#include "bloomery/interop/guava.hpp"
#include "bloomery/interop/parquet.hpp"
#endif
#ifdef BLOOMERY_TEST_REDIS
#include "bloomery/redis/shared_filter.hpp"
#endif

using namespace bloomery;
using namespace std::chrono_literals;

/// gdb's breakpoint. An optimizer has to keep the call, and the memory as it is before the call.
[[gnu::noinline]] void stop_here() { asm volatile("" ::: "memory"); }

namespace {

using key = std::int64_t;
using pmr_allocator = std::pmr::polymorphic_allocator<word>;

std::ofstream script;

void show(const char* group, const std::string& expression,
          const std::vector<filter_stats>& expected = {}) {
  script << "echo @" << group << ' ' << expression << "\\n\n";
  for (const filter_stats& stats : expected) script << "echo = " << stats << "\\n\n";
  script << "print " << expression << '\n';
}

/// Keeps an optimizer from taking `object` out of memory, and returns it.
template <class Object>
const Object& in_memory(const Object& object) {
  asm volatile("" : : "r"(&object) : "memory");
  return object;
}

#define SHOW(group, filter) show(group, #filter, {in_memory(filter).stats()})

template <class Filter>
void insert_keys(Filter& filter, key count, key first = 0) {
  for (key each = first; each < first + count; ++each) filter.insert(each);
}

template <class Filter>
Filter with_keys(Filter filter, key count) {
  insert_keys(filter, count);
  return filter;
}

/// Objects of garbage, and copies of a filter's object in which one word is garbage. The garbage
/// includes the address of each word of that object, and of a word that points at itself.
template <class Filter>
class damaged_copies {
 public:
  explicit damaged_copies(const Filter& filter) {
    static const void* const cycle = &cycle;
    for (std::size_t i = 0; i < word_count; ++i) {
      const word address = reinterpret_cast<std::uintptr_t>(&filter) + i * sizeof(word);
      const word looping = reinterpret_cast<std::uintptr_t>(&cycle);
      for (const word garbage : {word{0}, ~word{0}, test::random_key(i), address, looping}) {
        image& copy = images_.emplace_back();
        std::memcpy(copy.words.data(), static_cast<const void*>(&filter), sizeof filter);
        copy.words[i] = garbage;
        if (i == 0) images_.emplace_back().words.fill(garbage);
      }
    }
    first = reinterpret_cast<const Filter*>(images_.data());
  }

  /// Returns gdb's expression for all of the objects, given the name of this one.
  [[nodiscard]] std::string array(const std::string& name) const {
    return '*' + name + ".first@" + std::to_string(images_.size());
  }

  const Filter* first = nullptr;

 private:
  static constexpr std::size_t word_count = sizeof(Filter) / sizeof(word);
  struct alignas(Filter) image {
    std::array<word, word_count> words;
  };

  std::vector<image> images_;
};

#define SHOW_DAMAGED(filter)                     \
  const damaged_copies damaged_##filter(filter); \
  show("damaged", in_memory(damaged_##filter).array("damaged_" #filter))

struct tenant : compact_filter<key> {
  using compact_filter<key>::compact_filter;
};

}  // namespace

int main(int argument_count, char** arguments) {
  if (argument_count < 2) return 0;
  const std::filesystem::path folder = arguments[1];
  script.open(folder / "commands");

  const auto standard = with_keys(standard_filter<key>(1000, 0.01), 700);
  const auto partitioned = with_keys(partitioned_filter<key>(1000, 1e-6), 1);
  const auto overfull = with_keys(blocked_filter<key>(1000, 0.01), 1500);
  const auto from_geometry = with_keys(standard_filter<key>(geometry{6400, 4}), 1000);
  const auto sampled = with_keys(blocked_filter<key>(5'000'000, 0.01), 100'000);
  const auto concurrent = with_keys(concurrent_filter<key>(5000, 0.001), 3000);
  const auto concurrent_counting = with_keys(concurrent_counting_filter<key>(500, 0.01), 300);
  auto counting = with_keys(counting_filter<key>(1000, 0.02), 900);
  for (int i = 0; i < 20; ++i) insert_keys(counting, 10);  // Counts from 15 up take more memory.
  SHOW("fixed", standard);
  SHOW("fixed", partitioned);
  SHOW("fixed", overfull);
  SHOW("fixed", from_geometry);
  SHOW("fixed", sampled);
  SHOW("fixed", concurrent);
  SHOW("fixed", concurrent_counting);
  SHOW("fixed", counting);

  const auto scalable = with_keys(scalable_filter<key>(100, 0.01), 5000);
  const auto sampled_chain = with_keys(scalable_filter<key>(100'000, 1e-9), 250'000);
  auto scalable_counting = with_keys(scalable_counting_filter<key>(100, 0.2), 5000);
  for (key each = 0; each < 1000; ++each) scalable_counting.erase(each);  // Fills the ledger.
  auto concurrent_scalable = with_keys(concurrent_scalable_filter<key>(100, 0.01), 5000);
  concurrent_scalable.clear();  // Retires slices.
  insert_keys(concurrent_scalable, 500);
  window_filter<key> window(4000, 0.01);
  for (int i = 0; i < 4; ++i) insert_keys(window, 1500);  // The generations share keys.
  expiring_filter<key, test::manual_clock> expiring(500, 0.01, 4h);
  for (const auto step : {0h, 1h, 1h, 3h}) {  // The last step leaves an expired slice in memory.
    test::manual_clock::time += step;
    insert_keys(expiring, 300, (test::manual_clock::time - test::manual_clock::start) / 1s);
  }
  SHOW("chains", scalable);
  SHOW("chains", sampled_chain);
  SHOW("chains", scalable_counting);
  SHOW("chains", concurrent_scalable);
  SHOW("chains", window);
  SHOW("chains", expiring);

  const auto tiny = with_keys(compact_filter<key>(1, 0.01), 5);
  const auto compact = with_keys(compact_filter<key>(100, 0.001), 500'000);
  const auto reserved = with_keys(compact_filter<key>(1'000'000, 0.01, optimize_for::speed), 9000);
  const auto concurrent_tiny = with_keys(concurrent_compact_filter<key>(), 5);
  const auto concurrent_compact = with_keys(concurrent_compact_filter<key>(100, 0.01), 50'000);
  auto cleared = concurrent_compact;
  cleared.clear();
  auto repeated = with_keys(compact_filter<key>(5000, 0.01), 4000);
  for (int i = 0; i < 3; ++i) insert_keys(repeated, 1000);
  SHOW("compact", tiny);
  SHOW("compact", compact);
  SHOW("compact", reserved);
  SHOW("compact", repeated);
  SHOW("compact", concurrent_tiny);
  SHOW("compact", concurrent_compact);
  SHOW("compact", cleared);

  static_filter<key>::builder builder(0.004);
  for (key each = 0; each < 3000; ++each) builder.add(each);
  const static_filter<key> built = builder.build();
  SHOW("static", built);

  save(standard, folder / "standard");
  save(scalable, folder / "scalable");
  save(repeated, folder / "compact");
  save(built, folder / "static");
  const auto standard_view = map<standard_filter<key>>(folder / "standard");
  const auto scalable_view = map<scalable_filter<key>>(folder / "scalable");
  const auto compact_view = map<compact_filter<key>>(folder / "compact");
  const auto static_view = map<static_filter<key>>(folder / "static");
  const auto any_view = map<any_filter<key>>(folder / "compact");
  SHOW("files", standard_view);
  SHOW("files", scalable_view);
  SHOW("files", compact_view);
  SHOW("files", static_view);
  SHOW("files", any_view);
  auto logged_before = attach<compact_filter<key>>(folder / "logged", 100, 0.01);
  const auto logged = with_keys(std::move(logged_before), 2000);
  const auto mapped = with_keys(attach<concurrent_filter<key>>(folder / "mapped", 900, 0.01), 600);
  SHOW("files", logged);
  SHOW("files", mapped);
  show("moved_logged", "logged_before");

  std::pmr::monotonic_buffer_resource arena;
  const auto pmr_counting = with_keys(
      counting_filter<key, layout::classic, default_hasher, pmr_allocator>(800, 0.01, &arena), 500);
  const auto pmr_compact =
      with_keys(compact_filter<key, default_hasher, pmr_allocator>(4, 0.01, &arena), 3);
  SHOW("allocators", pmr_counting);
  SHOW("allocators", pmr_compact);

  std::vector<any_filter<key>> of_each_kind{any_filter<key>(built)};
  for (const std::string_view kind : kind_names()) {
    if (kind == "static") continue;
    of_each_kind.push_back(with_keys(any_filter<key>(kind, 2000, 0.03), 3000));
  }
  // A scalable filter takes the layout of the fixed-size filter that it is loaded from.
  of_each_kind.emplace_back(load<scalable_filter<key, layout::classic>>(folder / "standard"));
  const any_filter<key>* const volatile any = of_each_kind.data();
  for (std::size_t i = 0; i < of_each_kind.size(); ++i) {
    show("any", "any[" + std::to_string(i) + ']', {any[i].stats()});
  }

  const standard_filter<key> default_standard;
  const concurrent_scalable_filter<key> default_scalable;
  const expiring_filter<key, test::manual_clock> default_expiring;
  const compact_filter<key> default_compact;
  const static_filter<key> default_static;
  const any_filter<key> default_any;
  auto moved_concurrent = concurrent;
  auto moved_window = window;
  auto moved_compact = repeated;
  auto moved_view = standard_view;
  SHOW("empty", default_standard);
  SHOW("empty", default_scalable);
  SHOW("empty", default_expiring);
  SHOW("empty", default_compact);
  SHOW("empty", default_static);
  SHOW("empty", default_any);
  const auto move_from = [](auto& filter) {
    [[maybe_unused]] const auto taken = std::move(filter);
  };
  move_from(moved_concurrent);
  move_from(moved_window);
  move_from(moved_compact);
  move_from(moved_view);
  SHOW("empty", moved_concurrent);
  SHOW("empty", moved_window);
  SHOW("empty", moved_compact);
  SHOW("empty", moved_view);

  using alias = const standard_filter<key>;
  const struct {
    alias& reference;
    alias* pointer;
  } handles{standard, &standard};
  in_memory(handles);
  const auto derived = with_keys(tenant(10, 0.01), 7);
  SHOW("indirect", handles.reference);
  SHOW("indirect", *handles.pointer);
  show("indirect", "handles.pointer", {standard.stats()});
  SHOW("indirect", derived);
  const std::map<int, compact_filter<key>> in_map{{1, tiny}, {2, repeated}};
  const std::vector<standard_filter<key>> in_vector{standard, from_geometry};
  show("containers", "in_map", {in_memory(in_map).at(1).stats(), in_map.at(2).stats()});
  show("containers", "in_vector", {in_memory(in_vector)[0].stats(), in_vector[1].stats()});

#ifdef BLOOMERY_TEST_INTEROP
  const auto guava = with_keys(guava_filter<key>(1000, 0.01), 800);
  const auto parquet = with_keys(parquet_filter<key>(1000, 0.01), 1500);
  SHOW("interop", guava);
  SHOW("interop", parquet);
#endif

#ifdef BLOOMERY_TEST_REDIS
  // These are never freed, since gdb ends the program.
  const redis::scalable_filter<key>* volatile shared_scalable = nullptr;
  const redis::counting_filter<key>* volatile shared_counting = nullptr;
  const redis::compact_filter<key>* volatile shared_compact = nullptr;
  if (argument_count > 2) {
    const auto create = [&]<class Filter>(const Filter* volatile& filter, const std::string& name) {
      const redis::address where(arguments[2] + name);
      filter = new Filter(with_keys(Filter::create(where, 50, 0.01), 200));
    };
    create(shared_scalable, "seen");
    create(shared_counting, "a-name-too-long-to-be-inside-a-string");
    create(shared_compact, "live");
    SHOW("redis", *shared_scalable);
    SHOW("redis", *shared_counting);
    SHOW("redis", *shared_compact);
  }
#endif

  SHOW_DAMAGED(counting);
  SHOW_DAMAGED(scalable_counting);
  SHOW_DAMAGED(concurrent_scalable);
  SHOW_DAMAGED(expiring);
  SHOW_DAMAGED(compact);
  SHOW_DAMAGED(built);
  SHOW_DAMAGED(any_view);
  SHOW_DAMAGED(logged);

  script << "echo @end\\n\n";
  script.close();
  stop_here();
}

// Writes digest sets, and compact filters that are optimized for speed, into a folder as seeds for
// the fuzzers. It fails if one lacks the kind of table, or the array, that it is there for.
#include <filesystem>
#include <string>

#include "bloomery/file.hpp"
#include "fuzz.hpp"
#include "support/compact_tables.hpp"

namespace bloomery::fuzz {
namespace {

using test::line_format;
using test::table_header;
using fast_filter = compact_filter<std::string>;

/// Every n-th digest begins with so many zero bits.
struct crowding {
  std::uint64_t every = 1;
  unsigned zero_bits = 0;
};

fast_filter holding(std::uint64_t keys, std::uint64_t first_capacity, double error_rate,
                    crowding crowd = {}) {
  fast_filter filter(first_capacity, error_rate, optimize_for::speed);
  for (std::uint64_t number = 0; number < keys; ++number) {
    filter.insert(
        digest{mix(number, {}).value >> (number % crowd.every == 0 ? crowd.zero_bits : 0)});
  }
  return filter;
}

/// Repeats the first keys a few times each, and one of them more often than a lane can count.
fast_filter with_counts(fast_filter filter, std::uint64_t keys) {
  for (std::uint64_t number = 0; number < keys; ++number) {
    filter.insert(mix(number, {}), copies{number == 0 ? std::uint64_t{1} << 40 : number % 7});
  }
  return filter;
}

void write_seeds(const std::filesystem::path& folder) {
  const auto write = [&](const std::string& name, const fast_filter& filter, line_format format,
                         bool (*has)(const table_header&)) {
    const auto is_meant = [&](const table_header& each) {
      return each.shape.format == format && has(each);
    };
    require(test::any_table(filter, is_meant), name.c_str());
    save(filter, folder / (name + ".bloom"));
  };
  const auto has_keys = [](const table_header& each) { return each.used != 0; };
  const auto has_side_list = [](const table_header& each) { return each.side_list_size != 0; };
  const auto has_stash = [](const table_header& each) { return each.stash_size != 0; };
  using enum line_format;
  write("lanes16", holding(300, 100, 0.01), lanes16, has_keys);
  write("lanes32", holding(300, 100, 1e-4), lanes32, has_keys);
  write("lanes16_counts", with_counts(holding(300, 400, 0.01), 4), lanes16, has_side_list);
  write("lanes32_counts", with_counts(holding(300, 100, 0.01), 300), lanes32, has_side_list);
  write("lanes16_crowded", holding(1000, 1000, 0.01, {10, 6}), lanes16, has_stash);
  write("lanes32_crowded", holding(1000, 1000, 1e-4, {10, 6}), lanes32, has_stash);
  // No key repeats in these two, so their ledgers hold elders. Evenly spread digests would need
  // eight times the keys for that, and make large seeds.
  write("lanes16_elders", holding(10'000, 1, 0.03, {1, 4}), lanes16, has_side_list);
  write("lanes32_elders", holding(10'000, 1, 0.001, {1, 4}), lanes32, has_side_list);

  // An array with new entries, and with the shorter ones that a table has left it.
  fast_filter few = holding(100, 1, 0.01);
  for (std::uint64_t number = 4; number < 100; ++number) few.erase(mix(number, {}));
  few = with_counts(few, 7);
  require(test::has_array(few), "array");
  save(few, folder / "array.bloom");

  // Two of the digests in each set share an entry.
  auto set = test::empty_digest_set<fast_filter>(1);
  for (const digest each : {digest{0}, digest{1}, digest{3}}) set.insert(each);
  require(test::has_array(set), "set_array");
  save(set, folder / "set_array.bloom");
  for (std::uint64_t number = 0; number < 1000; ++number) set.insert(mix(number, {}));
  write("set", set, digest_set, [](const table_header& each) { return each.second_slots != 0; });
}

}  // namespace
}  // namespace bloomery::fuzz

int main(int argc, char** argv) {
  bloomery::fuzz::require(argc == 2, "the one argument is a folder");
  bloomery::fuzz::write_seeds(argv[1]);
}

// write_seeds FOLDER: small filters in format 2, for the fuzzers to start from.
#include <filesystem>

#include "bloomery/filter/aliases.hpp"
#include "bloomery/io/file.hpp"
#include "support/keys.hpp"

int main(int argc, char** argv) {
  using namespace bloomery;
  if (argc != 2) return 2;
  const std::filesystem::path folder = argv[1];
  const auto write = [&](const char* name, auto filter, std::size_t count) {
    filter.insert_many(test::sequential_keys(count));
    for (int round = 0; round < 5; ++round) filter.insert_many(test::sequential_keys(count / 4));
    save(filter, folder / name);
  };
  write("compact.bloom", compact_filter<std::uint64_t>(10, 0.01), 400);
  write("compact_wide.bloom", compact_filter<std::uint64_t>(10, 1e-15), 60);
  write("compact_shards.bloom", concurrent_compact_filter<std::uint64_t>(10, 0.1), 100);
  write("expiring.bloom", expiring_filter<std::uint64_t>(10, 0.1), 60);
  write("counting_notes.bloom", scalable_counting_filter<std::uint64_t>(10, 0.5), 600);
}

// Writes a filter for a Java service, and reads one from the middle of a buffer, as from a Parquet
// file. Link bloomery::interop.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <bloomery/interop/guava.hpp>
#include <bloomery/interop/parquet.hpp>

int main() {
  using namespace bloomery;

  guava_filter<std::string> blocked(1'000'000, 0.01);  // Funnels.stringFunnel(UTF_8)
  blocked.insert("mallory@example.com");
  save(blocked, "blocked.guava");  // for BloomFilter.readFrom
  const auto from_java = load<guava_filter<std::string>>("blocked.guava");
  const bool is_blocked = from_java.may_contain("mallory@example.com");

  parquet_filter<std::int64_t> ids(10'000, 0.01);  // an INT64 column
  ids.insert_many({7, 11, 13});
  const std::size_t bloom_filter_offset = 192;
  std::vector<std::byte> file(bloom_filter_offset + saved_size(ids));
  save(ids, std::span(file).subspan(bloom_filter_offset));
  const auto chunk = load<parquet_filter<std::int64_t>>(file, at_offset{bloom_filter_offset});
  const bool skip_chunk = !chunk.may_contain(12);

  std::filesystem::remove("blocked.guava");
  return is_blocked && skip_chunk ? EXIT_SUCCESS : EXIT_FAILURE;
}

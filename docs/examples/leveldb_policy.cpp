// leveldb_policy [FOLDER [KEYS]]: a static filter as LevelDB's FilterPolicy, beside LevelDB's own.
// It fills a new database with each, opens it again, checks every key, and prints sizes and times.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <leveldb/db.h>
#include <leveldb/filter_policy.h>

#include <bloomery/bloomery.hpp>

class static_policy : public leveldb::FilterPolicy {
 public:
  // LevelDB uses a table's filters only if they were written under this name.
  const char* Name() const override { return "bloomery.static.checked"; }

  void CreateFilter(const leveldb::Slice* keys, int count, std::string* table) const override {
    std::vector<std::string_view> texts;
    texts.reserve(static_cast<std::size_t>(count));
    for (int at = 0; at < count; ++at) texts.emplace_back(keys[at].data(), keys[at].size());
    const std::vector<std::byte> bytes = bloomery::bare_bytes(filter(texts, 0.01));
    table->append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    const checksum sum = checksum_of(bytes);
    table->append(reinterpret_cast<const char*>(sum.data()), sum.size());
  }

  bool KeyMayMatch(const leveldb::Slice& key, const leveldb::Slice& stored) const override try {
    // A bare form has no checksum, and LevelDB checks its filters only under `paranoid_checks`.
    const auto all = std::as_bytes(std::span(stored.data(), stored.size()));
    const auto bytes = all.first(all.size() - std::min(all.size(), sizeof(checksum)));
    if (!std::ranges::equal(checksum_of(bytes), all.subspan(bytes.size()))) return true;
    return bloomery::map_bare<filter>(bytes).may_contain(std::string_view(key.data(), key.size()));
  } catch (const bloomery::format_error&) {
    return true;  // LevelDB then reads the block itself.
  }

 private:
  using filter = bloomery::static_filter<std::string>;
  using checksum = std::array<std::byte, 4>;

  static checksum checksum_of(std::span<const std::byte> bytes) {
    const bloomery::digest hashed = bloomery::default_hasher{}(bytes, {});
    return std::bit_cast<checksum>(static_cast<std::uint32_t>(hashed.value));
  }
};

namespace {

/// Counts what another policy does.
struct counting_policy : leveldb::FilterPolicy {
  explicit counting_policy(const leveldb::FilterPolicy& counted) : inner(counted) {}

  const char* Name() const override { return inner.Name(); }

  void CreateFilter(const leveldb::Slice* keys, int count, std::string* table) const override {
    const std::size_t before = table->size();
    inner.CreateFilter(keys, count, table);
    bytes += table->size() - before;
    keys_written += static_cast<std::size_t>(count);
    ++filters;
  }

  bool KeyMayMatch(const leveldb::Slice& key, const leveldb::Slice& stored) const override {
    const bool matches = inner.KeyMayMatch(key, stored);
    ++(matches ? passed : stopped);
    return matches;
  }

  const leveldb::FilterPolicy& inner;
  mutable std::atomic<std::size_t> bytes = 0, keys_written = 0, filters = 0, passed = 0,
                                   stopped = 0;
};

void check(const leveldb::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

std::unique_ptr<leveldb::DB> open(const std::string& folder, const leveldb::Options& options) {
  leveldb::DB* opened = nullptr;
  check(leveldb::DB::Open(options, folder, &opened));
  return std::unique_ptr<leveldb::DB>(opened);
}

/// Sixteen bytes, with no pattern that would trouble LevelDB's hash. The even ones are stored.
std::string key_of(std::size_t number) {
  return std::to_string(bloomery::mix(number, {}).value | std::uint64_t{1} << 63).substr(3, 16);
}

/// Throws if a filter with any one bit flipped would hide a key.
void check_damage_hides_nothing(const leveldb::FilterPolicy& policy) {
  std::vector<std::string> keys;
  while (keys.size() < 100) keys.push_back(key_of(keys.size()));
  const std::vector<leveldb::Slice> slices(keys.begin(), keys.end());
  std::string sound;
  policy.CreateFilter(slices.data(), static_cast<int>(slices.size()), &sound);
  for (std::size_t bit = 0; bit < 8 * sound.size(); ++bit) {
    std::string damaged = sound;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    for (const std::string& key : keys) {
      if (!policy.KeyMayMatch(key, damaged)) throw std::runtime_error("hidden: " + key);
    }
  }
}

/// Asks for all of the even or odd keys, and returns the best nanoseconds for each.
double read_all(leveldb::DB& database, std::size_t count, bool stored) {
  double best = 1e9;
  for (int round = 0; round < 3; ++round) {
    const auto begun = std::chrono::steady_clock::now();
    std::string value;
    for (std::size_t at = 0; at < count; ++at) {
      const std::string key = key_of(2 * at + (stored ? 0 : 1));
      if (database.Get({}, key, &value).ok() != stored) throw std::runtime_error("wrong: " + key);
    }
    const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - begun;
    best = std::min(best, taken.count() / static_cast<double>(count));
  }
  return best;
}

double ratio(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

void measure(const char* name, const leveldb::FilterPolicy& policy, std::size_t block_kib,
             const std::string& folder, std::size_t count) {
  const counting_policy counted(policy);
  leveldb::Options options;
  options.create_if_missing = true;
  options.error_if_exists = true;
  options.filter_policy = &counted;
  options.block_size = block_kib * 1024;
  options.compression = leveldb::kNoCompression;
  std::unique_ptr<leveldb::DB> database = open(folder, options);
  for (std::size_t at = 0; at < count; ++at) {
    check(database->Put({}, key_of(2 * at), std::string(100, 'v')));
  }
  database->CompactRange(nullptr, nullptr);
  database.reset();

  options.error_if_exists = false;
  database = open(folder, options);
  const double miss = read_all(*database, count, false);
  const double rate = ratio(counted.passed, counted.passed + counted.stopped);
  const double hit = read_all(*database, count, true);
  std::printf("| %s | %zu KiB | %.0f | %.1f | %.2f%% | %.0f | %.0f |\n", name, block_kib,
              ratio(counted.keys_written, counted.filters),
              8 * ratio(counted.bytes, counted.keys_written), 100 * rate, miss, hit);
  database.reset();
  check(leveldb::DestroyDB(folder, options));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string folder = argc > 1 ? argv[1] : "leveldb_trial";
  const std::size_t count = argc > 2 ? std::stoul(argv[2]) : 500'000;
  const std::unique_ptr<const leveldb::FilterPolicy> own(leveldb::NewBloomFilterPolicy(10));
  check_damage_hides_nothing(static_policy());
  std::puts(
      "\n### In LevelDB\n\n"
      "| Policy | Block | Keys a filter | Bits a key | False positives | Miss, ns | Hit, ns |\n"
      "|---|---|---|---|---|---|---|");
  for (const std::size_t block_kib : {4U, 16U, 64U}) {
    measure("LevelDB's own", *own, block_kib, folder, count);
    measure("Static", static_policy(), block_kib, folder, count);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "leveldb_policy: %s\n", error.what());
  return 1;
}

// The code of the tutorial, the reference and the page on sizing, and the README's policies.
#include <array>
#include <chrono>
#include <cmath>
#include <concepts>
#include <cstdlib>
#include <iostream>
#include <memory_resource>
#include <sstream>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include <boost/archive/text_iarchive.hpp>
#include <boost/archive/text_oarchive.hpp>

#include <bloomery/bloomery.hpp>

using namespace bloomery;

namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

// The README shows how these four are made of policies.
using standard = basic_filter<int, layout::classic, cell::bit>;
using partitioned = basic_filter<int, layout::partitioned, cell::bit>;
using counting = basic_filter<int, layout::classic, cell::counter>;
using scalable = basic_scalable_filter<int, layout::blocked, cell::bit>;  // A chain of them.

static_assert(std::same_as<standard, standard_filter<int>>);
static_assert(std::same_as<partitioned, partitioned_filter<int>>);
static_assert(std::same_as<counting, counting_filter<int>>);
static_assert(std::same_as<scalable, scalable_filter<int>>);

void through_an_archive() {
  counting ids({1, 2, 3}, 0.01);
  std::stringstream stream;
  boost::archive::text_oarchive(stream) << ids;  // Or any other Boost archive.
  ids.clear();
  boost::archive::text_iarchive(stream) >> ids;
  expect(ids.erase(2) && ids.may_contain(3));
}

void one_key() {
  standard_filter<std::string> seen(1'000'000, 0.01);  // Capacity, and error rate at capacity.
  expect(seen.insert("apple"));                        // True: it was new.
  expect(seen.may_contain("apple"));                   // Always true from now on.
  expect(!seen.may_contain("pear"));                   // False is certain; true only likely.
}

void batches() {
  blocked_filter<std::uint64_t> ids(1'000'000, 0.01);
  ids.insert_many(std::vector<std::uint64_t>{10, 20, 30});  // Any input range.

  const std::array<std::uint64_t, 2> wanted{20, 25};
  const boost::dynamic_bitset<> found = ids.may_contain_many(wanted);
  expect(found[0] && !found[1]);

  std::array<bool, 2> was_new{};
  ids.insert_many(wanted, was_new);  // Answers go into your own array.
  expect(!was_new[0] && was_new[1]);
}

void erasing() {
  compact_filter<std::string> blocked(1'000, 0.001);  // A first capacity: it grows and shrinks.
  blocked.insert_many({"spam.example", "spam.example", "scam.example"});
  blocked.erase("spam.example");  // Undoes one insert.
  expect(blocked.count("spam.example") == 1 && blocked.size() == 2);
  blocked.erase("spam.example");
  expect(!blocked.may_contain("spam.example"));
}

void for_speed() {
  compact_filter<std::string> live(1'000, 0.01, optimize_for::speed);
  live.insert("session 17");
  live.optimize(optimize_for::memory);  // Converts it, without the keys.
  expect(live.optimized_for() == optimize_for::memory && live.may_contain("session 17"));
}

void known_in_advance() {
  const std::vector<std::string> listed{"spam.example", "scam.example"};
  const static_filter<std::string> blocklist(listed, 0.01);
  expect(blocklist.may_contain("spam.example"));

  const std::vector<std::byte> bytes = bare_bytes(blocklist);  // For a file of your own.
  expect(map_bare<static_filter<std::string>>(bytes).may_contain("scam.example"));
}

void among_threads() {
  concurrent_compact_filter<int> rows(1'000, 0.001);
  std::thread other([&] { rows.insert(1); });
  rows.insert(2);
  other.join();
  expect(rows.size() == 2);
}

void growing_and_forgetting() {
  scalable_filter<int> all(1'000, 0.01, growth_options{.max_bytes = 64 << 20});
  window_filter<int> recent(1'000, 1e-6);
  for (int key = 0; key < 50'000; ++key) {
    all.insert(key);
    recent.insert(key);
  }
  expect(all.may_contain(0) && all.estimated_error_rate() < 0.01);
  expect(recent.may_contain(49'000) && !recent.may_contain(0));

  expiring_filter<std::string> today(1'000, 0.001, std::chrono::hours(24));
  today.insert("alert 17");  // Found for 24 hours from now, and gone within 30.
  expect(today.may_contain("alert 17"));
}

void outgrowing() {
  standard_filter<int> guessed(100, 0.01);
  for (int key = 0; key < 150; ++key) guessed.insert(key);
  expect(guessed.stats().overfull);  // `std::cout << guessed` shows this and more.

  scalable_filter<int, layout::classic> roomy(std::move(guessed));  // Or load its file as this.
  for (int key = 150; key < 50'000; ++key) roomy.insert(key);
  expect(roomy.may_contain(0) && roomy.estimated_error_rate() <= roomy.error_rate_bound());
}

void combining() {
  blocked_filter<int> monday(1'000'000, 0.01);
  blocked_filter<int> tuesday(1'000'000, 0.01);
  monday.insert_many({1, 2, 3});
  tuesday.insert_many({3, 4});
  expect(std::lround(monday.estimated_intersection_size(tuesday)) == 1);
  monday.merge(tuesday);
  monday.fold(0.01);  // Far too large for four keys: shrink it.
  expect(monday.may_contain(4) && monday.size_bytes() < 10'000);
}

void splitting() {
  std::vector shards(16, blocked_filter<std::string>(10'000, 0.01));
  const digest hashed = shards[0].digest_of("apple");
  shards[shard_of(hashed, shards.size())].insert(hashed);
  expect(shards[shard_of(hashed, shards.size())].may_contain("apple"));

  blocked_filter<std::uint64_t> checksums(10'000, 0.01);
  const std::uint32_t crc = 0xa92ed050;  // A hash that you already have.
  checksums.insert(crc);
  expect(checksums.may_contain(crc));
}

void storing() {
  scalable_filter<std::string> seen(1'000, 0.01);
  seen.insert("apple");
  save(seen, "fruit.bloom");
  const auto copy = load<scalable_filter<std::string>>("fruit.bloom");
  const auto view = map<scalable_filter<std::string>>("fruit.bloom");  // Read-only, no copy.
  expect(copy == seen && view.may_contain("apple"));

  std::stringstream stream;
  boost::archive::text_oarchive(stream) << seen;
  scalable_filter<std::string> restored;
  boost::archive::text_iarchive(stream) >> restored;
  expect(restored == seen);
}

void any_kind() {
  auto seen = load<any_filter<std::string>>("fruit.bloom");  // Whichever kind was saved.
  if (seen.can_erase()) seen.erase("apple");
  seen.insert("pear");
  save(seen, "fruit.bloom");  // As the kind that it was.
  expect(seen.kind() == "scalable" && seen.may_contain("apple"));
}

void through_a_crash() {
  auto guard = attach<compact_filter<std::string>>("guard.bloom", 1'000, 0.01);
  guard.insert("alice");  // It is in the file now, even if the process is killed.
  guard.sync();           // Now it outlasts a power cut too.
  expect(load<compact_filter<std::string>>("guard.bloom").may_contain("alice"));
}

void among_processes() {
  auto ids = attach<concurrent_filter<int>>("ids.bloom", 1'000'000, 0.01);  // In each process.
  ids.insert(7);                                                            // All see it at once.
  expect(load<blocked_filter<int>>("ids.bloom").may_contain(7));
}

void in_own_memory() {
  std::pmr::unsynchronized_pool_resource pool;
  using pooled = standard_filter<int, default_hasher, std::pmr::polymorphic_allocator<word>>;
  pooled keys(100, 0.01, &pool);
  keys.insert(7);

  std::vector<std::byte> table(100 + saved_size(keys));  // Your own data, with the filter at 100.
  save(keys, std::span(table).subspan(100));
  expect(map<pooled>(table, at_offset{100}).may_contain(7));
}

void planning() {
  const geometry shape = blocked_filter<int>::plan(1'000'000'000, 0.001);  // Allocates nothing.
  std::cout << size_bytes(shape, cell::bit::bits) << " bytes, " << shape.probes << " probes\n"
            << "twice as full: " << layout::blocked::error_rate(shape, 2e9) << '\n';
}

}  // namespace

int main() {
  through_an_archive();
  one_key();
  batches();
  erasing();
  for_speed();
  known_in_advance();
  among_threads();
  growing_and_forgetting();
  outgrowing();
  combining();
  splitting();
  storing();
  any_kind();
  through_a_crash();
  among_processes();
  through_a_crash();
  among_processes();
  in_own_memory();
  planning();
}

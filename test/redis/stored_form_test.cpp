// The keys and values in Redis are a frozen format: these tests write and read them by hand.
#include <utility>

#include "bloomery/detail/redis/lease.hpp"
#include "common.hpp"
#include "support/compact_tables.hpp"

namespace bloomery::test {
namespace {

BOOST_FIXTURE_TEST_SUITE(stored_form, with_server)

std::string little_endian(std::uint64_t value, std::size_t size = 8) {
  return {reinterpret_cast<const char*>(&value), size};
}

/// A manifest as the manual describes it, for a filter of one slice.
std::string manifest_of(const descriptor& description, std::uint32_t version = 1) {
  std::string manifest = "BLOOMRDS" + little_endian(version, 4) + little_endian(1, 4) +
                         little_endian(0x1122334455667788) + little_endian(0x00c0ffee12345678);
  for (const std::byte each : encode(description)) manifest += static_cast<char>(each);
  return manifest + little_endian(detail::xxh3(bytes_of(manifest)));
}

const std::string shard_prefix = "bloomery:f:00c0ffee12345678:";

template <class Local>
std::string cells_of(const Local& local, std::size_t first, std::size_t count) {
  return {reinterpret_cast<const char*>(local.slice_words().at(0).data()) + first, count};
}

/// Stores `local` by hand in shards of the given sizes, and checks that the library reads it, and
/// then writes the same itself.
template <class Local>
void check_stored_form(const Local& local, const std::vector<std::size_t>& sizes,
                       const std::string& trailer, const with_server& fixture) {
  const redis_server& server = fixture.server;
  server.call({"FLUSHALL"});
  server.call({"SET", "bloomery:f", manifest_of(local.describe())});
  std::vector<std::string> shards;
  std::size_t first = 0;
  for (const std::size_t size : sizes) {
    shards.push_back(cells_of(local, std::exchange(first, first + size), size) + trailer);
    server.call({"SET", shard_prefix + std::to_string(shards.size() - 1), shards.back()});
  }
  BOOST_CHECK(redis::pull<Local>(fixture.where) == local);

  redis::push(local, fixture.where);
  const std::vector<std::string> keys = server.shard_keys("f");
  BOOST_REQUIRE_EQUAL(keys.size(), shards.size());
  for (std::size_t at = 0; at < keys.size(); ++at) {
    BOOST_CHECK(server.ask({"GET", keys[at]}) == shards[at]);
    BOOST_CHECK_EQUAL(server.ask({"TTL", keys[at]}), "-1");
  }
  // Only the slice's id, and so the checksum, are new.
  const auto without_id = [](std::string manifest) {
    return manifest.erase(manifest.size() - 8).erase(24, 8);
  };
  BOOST_CHECK(without_id(server.ask({"GET", "bloomery:f"})) ==
              without_id(manifest_of(local.describe())));
}

BOOST_AUTO_TEST_CASE(the_keys_and_values_are_frozen) {
  using namespace std::string_literals;
  const std::string no_room = "\1\0\0\0\0\0\0\0\0"s;
  standard_filter<key> bits(geometry{.cells = 19 * 101, .probes = 3, .regions = 19});
  bits.insert_many(random_keys(300));
  check_stored_form(bits, {101, 101, 38}, no_room, *this);

  counting_filter<key> counters(geometry{.cells = 5 * 101, .probes = 3, .regions = 5});
  counters.insert_many(random_keys(300));
  check_stored_form(counters, {101, 101, 51}, no_room, *this);
  shared_counters::open(where).insert_many(random_keys(60));  // One command for each shard.
  for (const std::string& shard : server.shard_keys("f")) {
    BOOST_CHECK(server.ask({"GETRANGE", shard, "-9", "-1"}) == "\1\xff\xff\xff\xff\0\0\0\0"s);
  }

  scalable_filter<key> chain(1000, 0.01);
  chain.insert(1);
  check_stored_form(chain, {chain.size_bytes()}, "\1\0\0\3\xe7\0\0\0\0"s, *this);
  shared_chain::open(where).insert_many({2, 3});
  BOOST_CHECK(server.ask({"GETRANGE", server.shard_keys("f").at(0), "-9", "-1"}) ==
              "\1\0\0\3\xe5\0\0\0\2"s);
}

BOOST_AUTO_TEST_CASE(version_2_has_a_deadline_after_the_identity) {
  const blocked_filter<key> local(100, 0.01);
  redis::push(local, where, if_exists::replace, std::chrono::hours(1));
  const std::string stored = server.ask({"GET", "bloomery:f"});
  const std::string deadline = server.ask({"PEXPIRETIME", "bloomery:f"});
  std::string expected = manifest_of(local.describe(), 2);
  expected.replace(
      16, 16, stored.substr(16, 8) + little_endian(std::stoull(deadline)) + stored.substr(32, 8));
  expected.resize(expected.size() - 8);
  BOOST_CHECK(stored == expected + little_endian(detail::xxh3(bytes_of(expected))));
  BOOST_CHECK_EQUAL(server.ask({"PEXPIRETIME", server.shard_keys("f").at(0)}), deadline);
  BOOST_CHECK(redis::expire(where, std::nullopt));
  BOOST_CHECK(server.ask({"GET", "bloomery:f"}).starts_with("BLOOMRDS" + little_endian(1, 4)));
}

/// The record of a change by a writer, as the manual describes it.
std::string record_of(std::uint64_t verb, std::uint64_t writer, digest hashed) {
  const std::uint64_t fields = verb | 1 << 8;
  const std::string rest = little_endian(hashed.value);
  return little_endian(detail::xxh3(bytes_of(rest), writer << 24 | fields) << 24 | fields) + rest;
}

/// Checks the manifest, the snapshot and the log of a compact filter that begins as the empty
/// `local`. `parameter` is the last byte of its descriptor.
void check_logged_form(compact_filter<key> local, std::uint32_t version, unsigned parameter,
                       const with_server& fixture) {
  using namespace std::string_literals;
  BOOST_TEST_INFO_SCOPE("parameter " << parameter);
  const redis_server& server = fixture.server;
  const redis::address& where = fixture.where;
  server.call({"FLUSHALL"});
  detail::core_access::of(local).keep_tables();  // As a filter in Redis does.
  BOOST_CHECK_EQUAL(std::to_integer<unsigned>(encode(local.describe()).back()), parameter);
  local.insert_many({1, 2});
  const auto snapshot_of = [&](const std::vector<word>& receipts) {
    descriptor made = local.describe();
    ++made.sections;
    std::vector sections = local.slice_words();
    sections.emplace_back(receipts);
    std::string image;
    write_image(made, sections, [&](std::span<const std::byte> part) {
      image.append(reinterpret_cast<const char*>(part.data()), part.size());
    });
    return image;
  };
  const auto manifest_with = [&](const std::string& image, const std::string& position) {
    descriptor made = local.describe();
    made.sections = 0;
    std::string manifest = "BLOOMRDS" + little_endian(version, 4) + little_endian(2, 4) +
                           little_endian(0x1122334455667788) + little_endian(0) +
                           little_endian(image.size() / 8) + position + little_endian(0xa) +
                           little_endian(0xb);
    for (const std::byte each : encode(made)) manifest += static_cast<char>(each);
    return manifest + little_endian(detail::xxh3(bytes_of(manifest)));
  };
  const std::string trailer = "\1\0\0\0\0\0\0\0\0"s;

  // What a push writes, but for the identity, the IDs and so the checksum.
  redis::push(local, where);
  const auto without_ids = [](std::string manifest) {
    return manifest.erase(manifest.size() - 8).erase(64, 16).erase(16, 8);
  };
  const std::string start = little_endian(0) + little_endian(1) + little_endian(0);
  BOOST_CHECK(without_ids(server.ask({"GET", "bloomery:f"})) ==
              without_ids(manifest_with(snapshot_of({}), start)));
  BOOST_CHECK(server.ask({"GET", server.keys_of_type("string", "f").at(0)}) ==
              snapshot_of({}) + trailer);
  BOOST_CHECK(server.call({"XRANGE", server.keys_of_type("stream", "f").at(0), "-", "+"}) ==
              (std::vector<std::string>{"0-1", "v", "0"}));

  server.call({"FLUSHALL"});
  std::vector<word> receipt{77, 5, 0, 0b11};
  receipt.resize(19);
  const std::string image = snapshot_of(receipt);
  const std::string log = "bloomery:f:000000000000000a:0";
  server.call({"SET", "bloomery:f",
               manifest_with(image, little_endian(5) + little_endian(99) + little_endian(1000))});
  server.call({"SET", "bloomery:f:000000000000000b:0", image + trailer});
  server.call({"XADD", log, "5-99", "v", "77"});
  server.call({"XADD", log, "6-0", "v", record_of(1, 78, local.digest_of(3))});
  server.call({"XADD", log, "6-12", "v", "78"});
  server.call({"XADD", log, "7-13", "v", "0"});
  auto shared = shared_compact::open(where);
  BOOST_CHECK(shared.count_many({1, 2, 3, 4}) == (std::vector<std::uint64_t>{1, 1, 1, 0}));

  BOOST_CHECK(shared.erase(2));
  const std::vector<std::string> added = server.call({"XRANGE", log, "8", "+"});
  BOOST_REQUIRE_EQUAL(added.size(), 6U);
  BOOST_CHECK_EQUAL(added[0], "8-0");
  BOOST_CHECK(added[2] == record_of(2, std::stoull(added[5]), local.digest_of(2)));
  BOOST_CHECK(added[3].starts_with("8-"));

  server.call({"XADD", log, "9-0", "v", record_of(1, 78, local.digest_of(4))});
  server.call({"XADD", log, "9-14", "v", "79"});
  check_throws<format_error>([&] { return shared.may_contain(4); }, {"record 9", "damaged"});
}

BOOST_AUTO_TEST_CASE(versions_3_and_4_have_a_log_and_a_snapshot) {
  check_logged_form({100, 1e-6}, 3, 1, *this);
  check_logged_form({100, 1e-6, optimize_for::speed}, 4, 2, *this);
  check_logged_form(empty_digest_set<compact_filter<key>>(100), 3, 9, *this);
  check_logged_form(empty_digest_set<compact_filter<key>>(100, optimize_for::speed), 4, 10, *this);
}

constexpr const char* printing_queue = "bloomery:f:0000000000000000:printing";

BOOST_AUTO_TEST_CASE(a_lease_writes_its_digests_in_flight_with_a_stamp_before_its_claim) {
  const auto fields = [&] {
    return server.call(
        {"EVAL", "return cmsgpack.unpack(redis.call('GET', KEYS[1]))", "1", printing_queue});
  };
  detail::lease held(where, "printing");
  held.release(std::vector<digest>{{1}, {3}});
  held.take(std::vector<digest>{{5}, {4}}, {});
  // An array of two entries, of which the first is an array of four fields.
  BOOST_CHECK(server.ask({"GET", printing_queue}).starts_with("\x92\x94"));
  const std::vector<std::string> first = fields();
  BOOST_REQUIRE_EQUAL(first.size(), 7U);
  BOOST_CHECK(first[2] == little_endian(1) + little_endian(3));
  BOOST_CHECK(first[6] == little_endian(4) + little_endian(5));
  BOOST_CHECK_EQUAL(first[1], first[5]);
  const std::int64_t seconds_left = std::stoll(first[1]) / 1000 - std::stoll(server.ask({"TIME"}));
  BOOST_CHECK(seconds_left > 0 && seconds_left <= 60);
  wait_until("a new stamp", [&] { return fields().at(3) != first[3]; });
  BOOST_CHECK_EQUAL(fields().at(0), first[0]);
}

BOOST_AUTO_TEST_CASE(a_lease_waits_for_a_stamped_entry_until_its_stamp_changes) {
  server.call({"EVAL", "redis.call('SET', KEYS[1], cmsgpack.pack({{'7', 1e13, ARGV[1], '8'}}))",
               "1", printing_queue, little_endian(9) + little_endian(1)});
  int waits = 0;
  const auto restamp_at_the_third_wait = [&] {
    constexpr const char* restamp = R"(local queue = cmsgpack.unpack(redis.call('GET', KEYS[1]))
        queue[1][4] = '9'
        redis.call('SET', KEYS[1], cmsgpack.pack(queue)))";
    if (++waits == 3) server.call({"EVAL", restamp, "1", printing_queue});
    return waits <= 3;
  };
  detail::lease held(where, "printing");
  const auto grant = held.take(std::vector<digest>{{1}, {2}}, restamp_at_the_third_wait).value();
  BOOST_CHECK_EQUAL(waits, 3);
  BOOST_CHECK(grant.in_flight_elsewhere == std::vector<digest>{{1}});
}

BOOST_AUTO_TEST_CASE(damaged_and_foreign_values_are_refused_and_left_alone) {
  const auto check_refused = [&](const std::string& value, std::string_view part = "/f") {
    server.call({"SET", "bloomery:f", value});
    check_throws<format_error>([&] { return pulled<shared_counters>(where); }, {part});
  };
  descriptor sound = counting_filter<key>(geometry{.cells = 5, .probes = 1}).describe();
  const std::string manifest = manifest_of(sound);
  for (std::size_t at = 0; at < manifest.size(); ++at) {
    check_refused(manifest.substr(0, at));
    std::string flipped = manifest;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    check_refused(flipped);
  }
  check_refused(manifest_of(sound, 5), "version 5");
  server.call({"SET", shard_prefix + '0', std::string("\0\0\x10\1\0\0\0\0\0\0\0\0", 12)});
  check_refused(manifest, "past its last cell");
  sound.slices[0].shape.regions = 0;
  check_refused(manifest_of(sound), "regions");

  check_refused("someone else's");
  check_throws<format_error>([&] { return redis::drop(where); });
  check_throws<format_error>([&] { redis::push(blocked_filter<key>(9, 0.1), where); });
  BOOST_CHECK_EQUAL(server.ask({"GET", "bloomery:f"}), "someone else's");
  server.call({"DEL", "bloomery:f"});
  server.call({"LPUSH", "bloomery:f", "a list"});
  check_throws<format_error>([&] { return redis::read_descriptor(where); }, {"not a filter"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

// What the tests of shared filters have in common.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <valarray>
#include <vector>

#include <boost/test/unit_test.hpp>

#include "bloomery/redis/redis.hpp"
#include "servers.hpp"
#include "support/checks.hpp"
#include "support/keys.hpp"

namespace bloomery::test {

using redis::errc;
using key = std::uint64_t;
using shared_bits = redis::blocked_filter<key>;
using shared_counters = redis::counting_filter<key>;
using shared_chain = redis::scalable_filter<key>;
using shared_compact = redis::compact_filter<key>;
using shared_expiring = redis::expiring_filter<key>;

/// Small regions give a small filter many shards: 20 of bits, or 80 of counters.
inline constexpr geometry many_shards{.cells = 327'680, .probes = 8, .regions = 160};

/// So low that no key of these tests is a false positive.
inline constexpr double exact_rate = 1e-10;

/// A busy machine must not fail a test, and no call may read the manifest unless it has a reason
/// to.
inline constexpr redis::client_options patient{.timeout = std::chrono::minutes(1),
                                               .recheck = std::chrono::hours(1)};

/// For calls that are meant to run into their deadline.
inline constexpr redis::client_options hasty{.timeout = std::chrono::seconds(1),
                                             .recheck = std::chrono::hours(1)};

struct with_server {
  redis_server server;
  redis::address where{server.url("f"), patient};
};

/// Checks that `action` fails with `code`, and returns the message.
template <std::invocable Action>
std::string check_fails(errc code, Action action) {
  try {
    static_cast<void>(action());
    BOOST_ERROR("nothing was thrown; expected: " << make_error_code(code).message());
    return "";
  } catch (const std::system_error& failure) {
    BOOST_CHECK_MESSAGE(failure.code() == code, "another failure: " << failure.what());
    return failure.what();
  }
}

/// The answers that `batch(std::span<bool>)` gives for `count` keys.
template <std::invocable<std::span<bool>> Batch>
std::vector<bool> answers_of(std::size_t count, Batch batch) {
  std::valarray<bool> answers(count);
  batch(std::span(&answers[0], count));
  return std::vector<bool>(std::begin(answers), std::end(answers));
}

template <class Filter>
std::vector<bool> inserted(Filter& filter, std::span<const key> keys) {
  return answers_of(keys.size(), [&](std::span<bool> out) { filter.insert_many(keys, out); });
}

template <class Filter>
std::vector<bool> erased(Filter& filter, std::span<const key> keys) {
  return answers_of(keys.size(), [&](std::span<bool> out) { filter.erase_many(keys, out); });
}

template <class Shared>
typename Shared::local_type pulled(const redis::address& where) {
  return redis::pull<typename Shared::local_type>(where);
}

}  // namespace bloomery::test

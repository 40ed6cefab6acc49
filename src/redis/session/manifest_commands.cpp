// Reads and swaps a manifest, and reads the clock of its server.
#include "manifest_commands.hpp"

#include <string>
#include <utility>

#include "../client/reply.hpp"
#include "bloomery/detail/chain/expiry.hpp"

namespace bloomery::redis {
namespace {

// ARGV: the expected value and the desired one, each empty for none; then the deadline, or zero.
constexpr std::string_view compare_and_swap =
    R"(if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then
  return 0
end
if ARGV[2] == '' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[2]) end
if ARGV[3] ~= '0' then redis.call('PEXPIREAT', KEYS[1], ARGV[3]) end
return 1)";

}  // namespace

std::optional<manifest> find_manifest(router& servers) {
  const reply stored =
      servers.run(command("GET", manifest_key(servers.where().name()), effect::none));
  if (stored->type == REDIS_REPLY_NIL) return std::nullopt;
  try {
    return decode_manifest(text_of(*stored));
  } catch (const format_error& damage) {
    detail::fail<format_error>(to_string(servers.where()), ": ", damage.what());
  }
}

manifest read_manifest(router& servers) {
  std::optional<manifest> found = find_manifest(servers);
  if (const std::string hint = detail::database_hint(servers.where()); !found) {
    fail_with(errc::not_found, to_string(servers.where()), hint.empty() ? "" : " (" + hint + ')');
  }
  return std::move(*found);
}

std::chrono::microseconds server_time(router& servers) {
  const reply now = servers.run(
      command::script("local now = redis.call('TIME') return {tonumber(now[1]), tonumber(now[2])}",
                      manifest_key(servers.where().name()), effect::none));
  const auto parts = elements_of(*now, 2);
  return std::chrono::seconds(integer_of(*parts[0])) +
         std::chrono::microseconds(integer_of(*parts[1]));
}

std::uint64_t deadline_in(router& servers, std::optional<std::chrono::milliseconds> lifetime) {
  if (!lifetime) return 0;
  detail::check_lifetime(*lifetime);
  const auto now = std::chrono::ceil<std::chrono::milliseconds>(server_time(servers));
  return static_cast<std::uint64_t>((now + *lifetime).count());
}

// The command is not retried if its reply is lost. A retry would take its own first success for
// another client's, and its caller would then delete shards that are in use.
bool swap_manifest(router& servers, const std::optional<manifest>& expected,
                   const std::optional<manifest>& desired) {
  const auto encoded = [](const std::optional<manifest>& value) {
    return value ? encode_manifest(*value) : "";
  };
  const std::string key = manifest_key(servers.where().name());
  const reply swapped =
      servers.run(command::script(compare_and_swap, key, effect::non_idempotent)
                      .add(encoded(expected), encoded(desired), desired ? desired->deadline : 0));
  return integer_of(*swapped) == 1;
}

}  // namespace bloomery::redis

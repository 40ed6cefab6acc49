// The Redis commands and scripts behind `shard_set`.
#include "shard_set.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "bloomery/error.hpp"

namespace bloomery::redis {
namespace {

// The most that one pipelined exchange asks for: enough to keep several nodes busy, and little
// enough to meet the default timeout on a slow link.
constexpr std::uint64_t max_exchange_bytes = std::uint64_t{16} << 20;
constexpr std::uint64_t max_exchange_shards = 256;

// Creates an empty shard: writing the trailer makes Redis fill the rest with zeros. Like SET NX it
// leaves an existing shard alone, since a duplicate of the command can arrive late from a broken
// connection. ARGV: the trailer's offset, the trailer, and the seconds to live.
constexpr std::string_view create_empty_script = R"(if redis.call('EXISTS', KEYS[1]) == 0 then
  redis.call('SETRANGE', KEYS[1], ARGV[1], ARGV[2])
  redis.call('EXPIRE', KEYS[1], ARGV[3])
end)";

// Zeroes a shard's quota, and returns the trailer's `added` field. A bare BITFIELD would create a
// missing shard. ARGV: the bit offsets of `quota` and of `added`.
constexpr std::string_view close_script = R"(if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
return redis.call('BITFIELD', KEYS[1], 'SET', 'u32', ARGV[1], 0, 'GET', 'u32', ARGV[2])[2])";

void ignore_reply(std::uint64_t /*shard*/, const redisReply& /*answer*/) {}

}  // namespace

shard_set::shard_set(router& servers, const manifest& filter, std::size_t part)
    : shard_map(servers.where().name(), filter, part),
      servers_(servers),
      part_(part),
      deadline_(deadline_of(filter, part)) {}

void shard_set::for_each(
    cost command_cost, const std::function<command(std::uint64_t)>& command_for,
    const std::function<void(std::uint64_t, const redisReply&)>& on_reply) const {
  if (shard_count() == 0) return;  // A logged filter that was created empty has no snapshot.
  const std::uint64_t group_size =
      command_cost == cost::constant
          ? max_exchange_shards
          : std::clamp<std::uint64_t>(max_exchange_bytes / size_bytes(0), 1, max_exchange_shards);
  for (std::uint64_t shard = 0; shard < shard_count();) {
    const auto command_at = [&command_for, first = shard](std::size_t i) {
      return command_for(first + i);
    };
    const std::uint64_t commands = std::min(group_size, shard_count() - shard);
    for (const reply& answer : servers_.run(commands, command_at)) on_reply(shard++, *answer);
  }
}

std::string_view shard_set::cells_of(std::uint64_t shard, const redisReply& value) const {
  const std::string_view bytes = text_of(value);
  const std::uint64_t cell_bytes = size_bytes(shard);
  if (bytes.size() != cell_bytes + trailer::size || bytes[cell_bytes] != 1) {
    throw missing_shard{shard, part_};
  }
  return bytes.substr(0, cell_bytes);
}

void shard_set::create(std::span<const word> words, std::uint64_t quota,
                       std::uint64_t seconds) const {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  const auto create_shard = [&](std::uint64_t shard) {
    const std::string trailer_bytes = trailer::encode(quota_of(shard, quota));
    const std::uint64_t cell_bytes = size_bytes(shard);
    if (bytes.empty()) {
      return command::script(create_empty_script, redis_key(shard), effect::idempotent)
          .add(cell_bytes, trailer_bytes, seconds);
    }
    command set("SET", redis_key(shard), effect::idempotent);
    set.add(std::string(bytes.substr(first_byte(shard), cell_bytes)) + trailer_bytes, "NX", "EX",
            seconds);
    return set;
  };
  for_each(cost::per_byte, create_shard, ignore_reply);
}

void shard_set::send_to_each(std::string_view command_name, const argument_list& arguments) const {
  const auto command_for = [&](std::uint64_t shard) {
    return command(command_name, redis_key(shard), effect::idempotent).add(arguments);
  };
  for_each(cost::constant, command_for, ignore_reply);
}

void shard_set::keep() const {
  if (deadline_ == 0) return send_to_each("PERSIST", {});
  send_to_each("PEXPIREAT", argument_list().add(deadline_));
}

void shard_set::remove() const { send_to_each("UNLINK", {}); }

std::uint64_t shard_set::close() const {
  std::uint64_t total = 0;
  for_each(
      cost::constant,
      [&](std::uint64_t shard) {
        const std::uint64_t start = trailer_bit(shard);
        return command::script(close_script, redis_key(shard), effect::idempotent)
            .add(start + trailer::quota_bit, start + trailer::added_bit);
      },
      [&](std::uint64_t /*shard*/, const redisReply& added) {
        total += static_cast<std::uint64_t>(integer_of(added));
      });
  return total;
}

std::uint64_t shard_set::added_keys(
    const std::function<void(std::uint64_t, std::uint32_t)>& observe) const {
  std::uint64_t total = 0;
  for_each(
      cost::constant,
      [&](std::uint64_t shard) {
        const std::uint64_t start = trailer_bit(shard);
        return command("BITFIELD_RO", redis_key(shard), effect::none)
            .add("GET", trailer::status_type, start, "GET", "u32", start + trailer::added_bit);
      },
      [&](std::uint64_t shard, const redisReply& answer) {
        const auto fields = elements_of(answer, 2);
        const trailer status = trailer::from_status(integer_of(*fields[0]));
        if (!status.has_marker) throw missing_shard{shard, part_};
        if (observe) observe(shard, status.quota);
        total += static_cast<std::uint32_t>(integer_of(*fields[1]));
      });
  return total;
}

void shard_set::read(std::span<word> words) const {
  const std::span<std::byte> out = std::as_writable_bytes(words);
  const auto get_shard = [this](std::uint64_t shard) { return get(shard); };
  for_each(cost::per_byte, get_shard, [&](std::uint64_t shard, const redisReply& value) {
    const std::string_view bytes = cells_of(shard, value);
    const std::uint64_t bits_in_last_byte =
        shard + 1 == shard_count() ? size().cells * size().cell_bits % 8 : 0;
    if (bits_in_last_byte != 0 &&
        static_cast<unsigned char>(bytes.back()) >> bits_in_last_byte != 0) {
      detail::fail<format_error>("slice ", part_, " has bits set past its last cell");
    }
    std::memcpy(&out[first_byte(shard)], bytes.data(), bytes.size());
  });
}

}  // namespace bloomery::redis

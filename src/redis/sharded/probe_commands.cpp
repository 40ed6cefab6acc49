// The BITFIELD commands and Lua scripts of each `probe_action`.
#include "probe_commands.hpp"

#include <algorithm>
#include <limits>

namespace bloomery::redis {
namespace {

// Both scripts take as ARGV the trailer's bit offset, the number of probes for each filter key, and
// then the bit offset of every probe. They return the shard's status, and then the smallest cell
// that each key had before. Each redis.call covers only one key's cells, since Lua's `unpack` takes
// fewer than 8,000 values.

// Decrements a key's counters if none is zero, except those that are saturated at 15. A counter
// that two probes share is decremented twice, as it was incremented twice. SAT stops it at zero.
constexpr std::string_view erase_script = R"(local shard, probes = KEYS[1], tonumber(ARGV[2])
local out = redis.call('BITFIELD_RO', shard, 'GET', 'u40', ARGV[1])
if math.floor(out[1] / 2^32) ~= 1 then return out end
redis.call('BITFIELD', shard, 'INCRBY', 'u32', ARGV[1] + 8, -1)
for at = 2, #ARGV - 1, probes do
  local get, put, n = {}, {}, 0
  for i = 1, probes do get[3*i-2], get[3*i-1], get[3*i] = 'GET', 'u4', ARGV[at+i] end
  local cells = redis.call('BITFIELD_RO', shard, unpack(get))
  local least = math.min(unpack(cells))
  if least > 0 then
    for i = 1, probes do
      if cells[i] < 15 then
        put[n+1], put[n+2], put[n+3], put[n+4], n = 'INCRBY', 'u4', ARGV[at+i], '-1', n + 4
      end
    end
    redis.call('BITFIELD', shard, 'OVERFLOW', 'SAT', unpack(put))
  end
  out[#out+1] = least
end
return out)";

// Sets a key's bits while the shard has a quota. The result for an absent key is -1 if no quota is
// left. If no key is new, the script writes the trailer's marker again, because WAIT covers only
// what precedes a client's own last write, and the replicas may still lack the bits that other
// clients have set.
constexpr std::string_view insert_within_quota_script =
    R"(local shard, probes = KEYS[1], tonumber(ARGV[2])
local out = redis.call('BITFIELD_RO', shard, 'GET', 'u40', ARGV[1])
if math.floor(out[1] / 2^32) ~= 1 then return out end
local room, added = out[1] % 2^32, 0
for at = 2, #ARGV - 1, probes do
  local ops, least = {}
  if added < room then
    for i = 1, probes do
      ops[4*i-3], ops[4*i-2], ops[4*i-1], ops[4*i] = 'SET', 'u1', ARGV[at+i], '1'
    end
    least = math.min(unpack(redis.call('BITFIELD', shard, unpack(ops))))
    added = added + 1 - least
  else
    for i = 1, probes do ops[3*i-2], ops[3*i-1], ops[3*i] = 'GET', 'u1', ARGV[at+i] end
    least = 2 * math.min(unpack(redis.call('BITFIELD_RO', shard, unpack(ops)))) - 1
  end
  out[#out+1] = least
end
if added > 0 then
  redis.call('BITFIELD', shard, 'INCRBY', 'u32', ARGV[1] + 8, -added,
                                'INCRBY', 'u32', ARGV[1] + 40, added)
else
  redis.call('SETRANGE', shard, ARGV[1] / 8, '\1')
end
return out)";

}  // namespace

// This uses BITFIELD_RO, because a server that is out of memory refuses BITFIELD even if it only
// reads.
command read_status(std::string_view shard_key, std::uint64_t trailer_bit) {
  return command("BITFIELD_RO", shard_key, effect::none)
      .add("GET", trailer::status_type, trailer_bit);
}

trailer status_of(const redisReply& answer) {
  return trailer::from_status(integer_of(*elements_of(answer, 1).front()));
}

// An increment is never safe to retry, so on counters `insert_blindly` becomes `insert`.
probe_syntax::probe_syntax(probe_action action, bool has_counters)
    : action_(has_counters && action == probe_action::insert_blindly ? probe_action::insert
                                                                     : action),
      has_counters_(has_counters) {
  if (uses_script()) return;
  const std::string_view write = has_counters ? "INCRBY" : "SET";
  before_offset_.add(action == probe_action::test ? "GET" : write, has_counters ? "u4" : "u1");
  if (action != probe_action::test) after_offset_.add("1");
}

command probe_syntax::start(std::string_view shard_key, std::uint64_t trailer_bit,
                            std::uint32_t probes) const {
  if (uses_script()) {
    const std::string_view source =
        action_ == probe_action::erase ? erase_script : insert_within_quota_script;
    return command::script(source, shard_key, effect::non_idempotent).add(trailer_bit, probes);
  }
  if (action_ == probe_action::test) return read_status(shard_key, trailer_bit);
  command request("BITFIELD", shard_key,
                  action_ == probe_action::insert ? effect::non_idempotent : effect::idempotent);
  request.add("GET", trailer::status_type, trailer_bit);
  // The quota wraps around, and OVERFLOW SAT makes the counters in the later fields saturate.
  request.add("INCRBY", "u32", trailer_bit + trailer::quota_bit, "-1", "OVERFLOW", "SAT");
  return request;
}

void probe_syntax::parse(const redisReply& answer, std::uint32_t probes,
                         std::span<key_probe* const> keys) const {
  const trailer status = status_of(answer);
  const bool uses_quota = action_ == probe_action::insert_within_quota;
  const std::size_t values_per_key = uses_script() ? 1 : probes;
  // The cells' values come after the status, and after the new quota if the reply has one.
  const std::size_t first_value = creates_redis_key() ? 2 : 1;
  std::uint32_t quota =
      status.quota - (creates_redis_key() || action_ == probe_action::erase ? 1 : 0);
  // INCRBY replies with a cell's new value, and SET with its old one.
  const std::int64_t increment = action_ == probe_action::insert && has_counters_ ? 1 : 0;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    key_probe& key = *keys[i];
    key.count = 0;
    key.shard_missing = !status.has_marker;
    if (key.shard_missing) continue;
    const auto values = elements_of(answer, first_value + keys.size() * values_per_key);
    std::int64_t smallest = std::numeric_limits<std::int64_t>::max();
    for (const redisReply* const value :
         values.subspan(first_value + i * values_per_key, values_per_key)) {
      smallest = std::min(smallest, integer_of(*value));
    }
    if (uses_quota && smallest == 0) --quota;
    key.count = static_cast<unsigned>(std::max(smallest, increment) - increment);
    key.shard_full = uses_quota ? smallest < 0 : status.quota == 0;
    key.quota_before = status.quota;
    key.quota_after = quota;
  }
}

}  // namespace bloomery::redis

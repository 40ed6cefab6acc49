#include "probes.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "bloomery/error.hpp"
#include "bloomery/policy/blocked_layout.hpp"

namespace bloomery::redis {
namespace {

// BITFIELD has no conditions, so these two are Lua. Their ARGV is the trailer's bit, the number of
// probes, and then each probe's bit. They return the shard's status and one number for each key.
// Each redis.call is for one key, since Lua unpacks fewer than 8,000 values.

// A counter that two probes share is lowered twice, as it was raised twice. SAT stops it at zero.
constexpr std::string_view lower_script = R"(local shard, probes = KEYS[1], tonumber(ARGV[2])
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

// A key that is absent and finds no room gets -1. If nothing is new it writes the marker again:
// WAIT goes by a client's own last write, and the replicas may yet lack what others have put there.
constexpr std::string_view admit_script = R"(local shard, probes = KEYS[1], tonumber(ARGV[2])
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

/// A server that is out of memory refuses BITFIELD even when it only reads.
command ask_status(std::string_view key, std::uint64_t trailer_bit) {
  return command("BITFIELD_RO", key, effect::none).add("GET", trailer::status_type, trailer_bit);
}

trailer status_of(const redisReply& answer) {
  return trailer::from_status(integer_of(*elements_of(answer, 1).front()));
}

/// How one action on one kind of cell is put to the server, and how its reply is read.
class dialect {
 public:
  dialect(action what, bool counters)
      : what_(counters && what == action::raise_blindly ? action::raise : what),
        counters_(counters) {
    if (scripted()) return;
    const std::string_view write = counters ? "INCRBY" : "SET";
    before_bit_.add(what == action::test ? "GET" : write, counters ? "u4" : "u1");
    if (what != action::test) after_bit_.add("1");
  }

  [[nodiscard]] bool scripted() const { return what_ == action::lower || what_ == action::admit; }

  /// BITFIELD makes the key that it writes to, if there is none.
  [[nodiscard]] bool creates_key() const { return !scripted() && what_ != action::test; }

  [[nodiscard]] command start(std::string_view key, std::uint64_t trailer_bit,
                              std::uint32_t probes) const {
    if (scripted()) {
      const std::string_view source = what_ == action::lower ? lower_script : admit_script;
      return command::script(source, key, effect::once).add(trailer_bit, probes);
    }
    if (what_ == action::test) return ask_status(key, trailer_bit);
    command result("BITFIELD", key, what_ == action::raise ? effect::once : effect::repeatable);
    result.add("GET", trailer::status_type, trailer_bit);
    result.add("INCRBY", "u32", trailer_bit + trailer::room_bit, "-1", "OVERFLOW", "SAT");
    return result;
  }

  void add_probe(command& request, std::uint64_t bit) const {
    request.add(before_bit_, bit, after_bit_);
  }

  /// Fills in the targets that one command dealt with.
  void read(const redisReply& answer, std::uint32_t probes,
            std::span<target* const> members) const {
    const trailer status = status_of(answer);
    const std::size_t per_key = scripted() ? 1 : probes;
    const std::size_t first = creates_key() ? 2 : 1;
    std::uint32_t room = status.room - (creates_key() || what_ == action::lower ? 1 : 0);
    // INCRBY answers with the new value, and SET with the old.
    const std::int64_t raised_by = what_ == action::raise && counters_ ? 1 : 0;
    for (std::size_t at = 0; at < members.size(); ++at) {
      target& found = *members[at];
      found.least = 0;
      found.missing = !status.intact;
      if (found.missing) continue;
      const auto values = elements_of(answer, first + members.size() * per_key);
      std::int64_t least = std::numeric_limits<std::int64_t>::max();
      for (const redisReply* const value : values.subspan(first + at * per_key, per_key)) {
        least = std::min(least, integer_of(*value));
      }
      if (what_ == action::admit && least == 0) --room;
      found.least = static_cast<unsigned>(std::max(least, raised_by) - raised_by);
      found.full = what_ == action::admit ? least < 0 : status.room == 0;
      found.room_before = status.room;
      found.room_after = room;
    }
  }

 private:
  action what_;
  bool counters_;
  argument_list before_bit_;
  argument_list after_bit_;
};

/// Targets in one shard.
struct group {
  const shard_map& map;
  std::uint64_t shard;
  std::uint32_t probes;
  std::vector<target*> members{};
  std::vector<std::uint64_t> cells{};  ///< Those of each member in turn.
};

/// The keys for one command. With short ones the client writes one and reads another while the
/// server runs a third, and other clients get their turns in between.
std::size_t keys_per_command(std::uint32_t probes) {
  constexpr std::size_t opening_arguments = 16;
  constexpr std::size_t probe_arguments = 4;
  return std::clamp<std::size_t>((most_arguments - opening_arguments) / probe_arguments / probes, 1,
                                 64);
}

/// Targets of one shard stay in order. With `in_commands`, a group is no more than a command takes.
std::vector<group> group_by_shard(const descriptor& filter, const layout_functions& layout,
                                  std::span<const shard_map> maps, std::span<target> targets,
                                  bool in_commands) {
  std::vector<group> groups;
  std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> latest;  // By slice and shard.
  std::vector<std::uint64_t> cells;
  for (target& key : targets) {
    const shard_map& map = maps[key.slice];
    const geometry& shape = filter.slices[key.slice].shape;
    cells.clear();
    layout.locate(shape, key.hashed, cells);
    const auto [low, high] = std::minmax_element(cells.begin(), cells.end());
    if (cells.size() != shape.probes || map.shard_of(*low) != map.shard_of(*high)) {
      detail::fail<std::invalid_argument>("the layout ", filter.layout,
                                          " does not give a key its probes within one region");
    }
    key.shard = map.shard_of(*low);
    std::size_t& index = latest.try_emplace({key.slice, key.shard}, groups.size()).first->second;
    if (index == groups.size() ||
        (in_commands && groups[index].members.size() == keys_per_command(shape.probes))) {
      index = groups.size();
      groups.push_back({map, key.shard, shape.probes});
    }
    groups[index].members.push_back(&key);
    groups[index].cells.insert(groups[index].cells.end(), cells.begin(), cells.end());
  }
  return groups;
}

/// Sends one command for each group.
void probe_cells(router& servers, const dialect& speech, std::span<const group> groups) {
  const std::vector<reply> replies = servers.run(groups.size(), [&](std::size_t index) {
    const auto& [map, shard, probes, members, cells] = groups[index];
    command request = speech.start(map.key(shard), map.trailer_bit(shard), probes);
    for (const std::uint64_t cell : cells) speech.add_probe(request, map.bit_of(cell));
    return request;
  });
  std::vector<std::string> strays;  // Keys that a write to a missing shard has made.
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const auto& [map, shard, probes, members, cells] = groups[index];
    speech.read(*replies[index], probes, members);
    if (speech.creates_key() && members.front()->missing) strays.push_back(map.key(shard));
  }
  servers.run(strays.size(),
              [&](std::size_t at) { return command("UNLINK", strays[at], effect::none); });
}

/// Tests keys of the blocked layout by fetching their blocks, which costs both sides less than a
/// field for each cell. The status is read after the blocks, to show that they were a sound
/// shard's. In a chain it is also read before them: only a shard that was full then cannot have
/// gained the key.
void test_blocks(router& servers, const descriptor& filter, std::span<const group> groups) {
  constexpr std::size_t lanes = layout::blocked::lanes;
  constexpr std::uint64_t block_bytes = lanes * sizeof(word);
  const std::size_t statuses_before = grows(filter) ? 1 : 0;
  std::vector<command> commands;
  for (const auto& [map, shard, probes, members, cells] : groups) {
    const command status = ask_status(map.key(shard), map.trailer_bit(shard));
    const command range("GETRANGE", map.key(shard), effect::none);
    commands.insert(commands.end(), statuses_before, status);
    for (std::size_t at = 0; at < cells.size(); at += lanes) {
      const std::uint64_t first = map.bit_of(cells[at]) / 8 / block_bytes * block_bytes;
      commands.emplace_back(range).add(first, first + block_bytes - 1);
    }
    commands.push_back(status);
  }
  const std::vector<reply> replies =
      servers.run(commands.size(), [&](std::size_t at) { return std::move(commands[at]); });

  const unsigned full_cell = (1U << filter.cell_bits) - 1;
  const reply* next = replies.data();
  for (const auto& [map, shard, probes, members, cells] : groups) {
    const std::span blocks(next + statuses_before, cells.size() / lanes);
    const reply* const last = blocks.data() + blocks.size();
    const trailer before = status_of(statuses_before == 0 ? **last : **next);
    const trailer after = status_of(**last);
    next = last + 1;
    for (std::size_t index = 0; index < members.size(); ++index) {
      target& found = *members[index];
      found = {found.hashed, found.position, found.slice, before.room == 0, !after.intact,
               full_cell,    shard,          before.room, after.room};
      for (std::size_t at = index * probes; at < (index + 1) * probes && found.least != 0; ++at) {
        const std::string_view block = text_of(*blocks[at / lanes]);
        found.missing = found.missing || block.size() != block_bytes;
        if (found.missing) break;
        const std::uint64_t bit = cells[at] * filter.cell_bits % (8 * block_bytes);
        const unsigned byte = static_cast<unsigned char>(block[bit / 8]);
        found.least = std::min(found.least, (byte >> bit % 8) & full_cell);
      }
    }
  }
}

}  // namespace

void probe(router& servers, const manifest& filter, const layout_functions& layout, action what,
           std::span<target> targets) {
  const descriptor& made = filter.description;
  std::vector<shard_map> maps;
  for (std::size_t at = 0; at < made.slices.size(); ++at) {
    maps.emplace_back(servers.where().name(), filter, at);
  }
  const bool by_blocks = what == action::test && made.layout == layout::blocked::name;
  const std::vector<group> groups = group_by_shard(made, layout, maps, targets, !by_blocks);
  if (by_blocks) return test_blocks(servers, made, groups);
  probe_cells(servers, {what, detail::has_counters(made)}, groups);
}

}  // namespace bloomery::redis

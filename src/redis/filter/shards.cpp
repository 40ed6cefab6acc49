#include "shards.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string>

#include "bloomery/error.hpp"
#include "bloomery/policy/cell.hpp"

namespace bloomery::redis {
namespace {

// What one exchange may ask for: enough to keep several nodes busy, and little enough to fit the
// default deadline on a slow link.
constexpr std::uint64_t window_bytes = std::uint64_t{16} << 20;
constexpr std::uint64_t window_shards = 256;

// Writing the trailer allocates the whole shard. Like SET NX it spares a shard that exists, since a
// copy of the command from a broken connection can arrive late. ARGV: offset, trailer, seconds.
constexpr std::string_view make_empty = R"(if redis.call('EXISTS', KEYS[1]) == 0 then
  redis.call('SETRANGE', KEYS[1], ARGV[1], ARGV[2])
  redis.call('EXPIRE', KEYS[1], ARGV[3])
end)";

// BITFIELD would make a shard that is missing. ARGV: the bits of the room and of the added keys.
constexpr std::string_view take_room = R"(if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
return redis.call('BITFIELD', KEYS[1], 'SET', 'u32', ARGV[1], 0, 'GET', 'u32', ARGV[2])[2])";

void ignore(std::uint64_t /*shard*/, const redisReply& /*answer*/) {}

std::uint64_t occupied_in(std::string_view bytes, unsigned cell_bits) {
  std::uint64_t total = 0;
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(word)) {
    word cells = 0;
    std::memcpy(&cells, &bytes[at], std::min(sizeof cells, bytes.size() - at));
    if (cell_bits != 1) cells = cell::counter::occupied(cells);
    total += static_cast<unsigned>(std::popcount(cells));
  }
  return total;
}

}  // namespace

slice_shards::slice_shards(router& servers, const manifest& filter, std::size_t slice)
    : shard_map(servers.where().name(), filter, slice),
      servers_(servers),
      slice_(slice),
      cell_bits_(filter.description.cell_bits),
      shape_(is_logged(filter.description) ? geometry{} : filter.description.slices[slice].shape),
      deadline_(deadline_of(filter, slice)) {}

template <std::invocable<std::uint64_t> Request,
          std::invocable<std::uint64_t, const redisReply&> Use>
void slice_shards::for_each(cost each, Request request, Use use) const {
  if (count() == 0) return;  // The snapshot of a filter that has had no keys.
  const std::uint64_t window =
      each == cost::constant
          ? window_shards
          : std::clamp<std::uint64_t>(window_bytes / size_bytes(0), 1, window_shards);
  for (std::uint64_t shard = 0; shard < count();) {
    const auto make = [&request, first = shard](std::size_t at) { return request(first + at); };
    const std::uint64_t now = std::min(window, count() - shard);
    for (const reply& answer : servers_.run(now, make)) use(shard++, *answer);
  }
}

std::string_view slice_shards::cells_in(std::uint64_t shard, const redisReply& stored) const {
  const std::string_view bytes = text_of(stored);
  const std::uint64_t size = size_bytes(shard);
  if (bytes.size() != size + trailer::size || bytes[size] != 1) throw missing_shard{shard, slice_};
  return bytes.substr(0, size);
}

void slice_shards::make(std::span<const word> words, std::uint64_t room,
                        std::uint64_t seconds) const {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  const auto request = [&](std::uint64_t shard) {
    const std::string end = trailer::bytes(share(room, shard));
    const std::uint64_t size = size_bytes(shard);
    if (bytes.empty()) {
      return command::script(make_empty, key(shard), effect::repeatable).add(size, end, seconds);
    }
    command set("SET", key(shard), effect::repeatable);
    set.add(std::string(bytes.substr(first_byte(shard), size)) + end, "NX", "EX", seconds);
    return set;
  };
  for_each(cost::per_byte, request, ignore);
}

void slice_shards::send_to_each(std::string_view verb, const argument_list& more) const {
  const auto request = [&](std::uint64_t shard) {
    return command(verb, key(shard), effect::repeatable).add(more);
  };
  for_each(cost::constant, request, ignore);
}

void slice_shards::keep() const {
  if (deadline_ == 0) return send_to_each("PERSIST", {});
  send_to_each("PEXPIREAT", argument_list().add(deadline_));
}

std::uint64_t slice_shards::seal() const {
  std::uint64_t total = 0;
  for_each(
      cost::constant,
      [&](std::uint64_t shard) {
        const std::uint64_t first = trailer_bit(shard);
        return command::script(take_room, key(shard), effect::repeatable)
            .add(first + trailer::room_bit, first + trailer::added_bit);
      },
      [&](std::uint64_t, const redisReply& added) {
        total += static_cast<std::uint64_t>(integer_of(added));
      });
  return total;
}

std::uint64_t slice_shards::added_keys(
    const std::function<void(std::uint64_t, std::uint32_t)>& seen) const {
  std::uint64_t total = 0;
  for_each(
      cost::constant,
      [&](std::uint64_t shard) {
        const std::uint64_t first = trailer_bit(shard);
        return command("BITFIELD_RO", key(shard), effect::none)
            .add("GET", trailer::status_type, first, "GET", "u32", first + trailer::added_bit);
      },
      [&](std::uint64_t shard, const redisReply& answer) {
        const auto fields = elements_of(answer, 2);
        const trailer status = trailer::from_status(integer_of(*fields[0]));
        if (!status.intact) throw missing_shard{shard, slice_};
        if (seen) seen(shard, status.room);
        total += static_cast<std::uint32_t>(integer_of(*fields[1]));
      });
  return total;
}

std::vector<std::uint64_t> slice_shards::occupied_cells() const {
  std::vector<std::uint64_t> counts;
  for_each(
      cost::per_byte,
      [&](std::uint64_t shard) {
        if (cell_bits_ != 1) return fetch(shard);
        return command("BITCOUNT", key(shard), effect::none).add("0", size_bytes(shard) - 1);
      },
      [&](std::uint64_t shard, const redisReply& answer) {
        counts.push_back(cell_bits_ != 1 ? occupied_in(cells_in(shard, answer), cell_bits_)
                                         : static_cast<std::uint64_t>(integer_of(answer)));
      });
  return counts;
}

// Digests that crowd are as dense in the fullest shard as anywhere, so it alone is fetched.
detail::occupancy_stats slice_shards::occupancy(detail::error_model model) const {
  const std::vector<std::uint64_t> counts = occupied_cells();
  std::uint64_t total = 0;
  std::uint64_t fullest = 0;
  for (std::uint64_t at = 0; at < counts.size(); ++at) {
    total += counts[at];
    if (counts[at] * cells(fullest) > counts[fullest] * cells(at)) fullest = at;
  }
  geometry part = shape_;
  part.cells = cells(fullest);
  part.regions = static_cast<std::uint32_t>(part.cells / (shape_.cells / shape_.regions));
  const reply stored = servers_.run(fetch(fullest));
  const std::string_view bytes = cells_in(fullest, *stored);
  const auto occupied = [&](std::size_t first, std::size_t words) {
    return occupied_in(bytes.substr(first * sizeof(word), words * sizeof(word)), cell_bits_);
  };
  detail::occupancy_stats there = detail::occupancy_stats_of(part, counts[fullest], model);
  const double if_even = there.estimated_error_rate;
  detail::allow_for_crowding(there, part, cell_bits_, occupied, model);

  const detail::occupancy_stats whole = detail::occupancy_stats_of(shape_, total, model);
  // Keys fall in a shard as Poisson has it, and chance stays within seven standard deviations.
  const double even_share = double(total) * double(part.cells) / double(shape_.cells);
  const bool stands_out =
      double(counts[fullest]) > even_share + 7 * std::sqrt(even_share * part.probes);
  if (!stands_out && there.estimated_error_rate == if_even) return whole;
  return {total, whole.estimated_size, there.estimated_error_rate, there.crowd};
}

void slice_shards::read(std::span<word> words) const {
  const std::span<std::byte> out = std::as_writable_bytes(words);
  const auto request = [this](std::uint64_t shard) { return fetch(shard); };
  for_each(cost::per_byte, request, [&](std::uint64_t shard, const redisReply& answer) {
    const std::string_view bytes = cells_in(shard, answer);
    const std::uint64_t odd_bits = shard + 1 == count() ? shape_.cells * cell_bits_ % 8 : 0;
    if (odd_bits != 0 && static_cast<unsigned char>(bytes.back()) >> odd_bits != 0) {
      detail::fail<format_error>("slice ", slice_, " has bits set past its last cell");
    }
    std::memcpy(&out[first_byte(shard)], bytes.data(), bytes.size());
  });
}

}  // namespace bloomery::redis

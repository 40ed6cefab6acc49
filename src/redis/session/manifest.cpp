// The manifest's encoding and versions, and the sizes and deadlines that follow from a manifest.
#include "manifest.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <stdexcept>

#include <boost/algorithm/hex.hpp>

#include "bloomery/detail/chain/expiry.hpp"
#include "bloomery/detail/compact/compact_settings.hpp"
#include "bloomery/detail/fields.hpp"
#include "bloomery/error.hpp"
#include "bloomery/policy/cell.hpp"
#include "shard_map.hpp"

namespace bloomery::redis {
namespace {

using detail::fail;

constexpr std::string_view magic = "BLOOMRDS";
constexpr std::uint32_t newest_version = 4;

/// Sixteen times the shards of the largest slice. Only a geometry with tiny regions has more.
constexpr std::uint64_t max_shards = std::uint64_t{1} << 20;
/// Redis's limit on a string, which only a user's own layout can reach.
constexpr std::uint64_t max_shard_bytes = std::uint64_t{1} << 29;

/// With its `trailer` and Redis's own header, a shard of a snapshot just fits an allocation of 1
/// MiB.
constexpr std::uint64_t snapshot_shard_words = (std::uint64_t{1} << 17) - 8;

/// A shard holds whole *regions*, the equal ranges of a slice within one of which all of a key's
/// cells lie. It has eight regions of bits or two of counters, which is the fewest that always end
/// on a byte, and about 4 MiB.
std::uint64_t cells_per_shard(const geometry& shape, unsigned cell_bits) {
  return std::min(shape.cells, shape.cells / shape.regions * (8 / cell_bits));
}

/// Returns the oldest version whose clients can safely use the filter. A client of version 1 would
/// add shards that never expire to a filter that expires. A client of version 2 knows no logged
/// filter, and a client of version 3 cannot replay the log of a filter that is optimized for speed.
std::uint32_t version_of(const manifest& filter) {
  if (is_logged(filter.description)) {
    return detail::compact_settings::of(filter.description).goal == optimize_for::speed ? 4 : 3;
  }
  return filter.deadline != 0 || detail::lifetime_of(filter.description) ? 2 : 1;
}

}  // namespace

bool is_logged(const descriptor& description) { return description.own_kind == "compact"; }

bool is_chain(const descriptor& description) { return description.kind != filter_kind::fixed; }

std::string manifest_key(std::string_view name) { return std::string("bloomery:").append(name); }

std::string part_prefix(std::string_view name, std::uint64_t id) {
  std::string prefix = manifest_key(name) + ':';
  boost::algorithm::hex_lower(&id, &id + 1, std::back_inserter(prefix));
  return prefix + ':';
}

std::string encode_manifest(const manifest& filter) {
  const std::uint32_t version = version_of(filter);
  std::vector<std::byte> bytes;
  for (const char letter : magic) detail::append_field(bytes, letter);
  detail::append_field(bytes, version);
  detail::append_field(bytes, static_cast<std::uint32_t>(filter.part_ids.size()));
  detail::append_field(bytes, filter.identity);
  if (version != 1) detail::append_field(bytes, filter.deadline);
  if (version >= 3) {
    const log_position& position = filter.snapshot;
    for (const std::uint64_t field :
         {filter.snapshot_words, position.sequence, position.tag, position.log_bytes}) {
      detail::append_field(bytes, field);
    }
  }
  for (const std::uint64_t id : filter.part_ids) detail::append_field(bytes, id);
  for (const std::byte encoded : encode(filter.description)) bytes.push_back(encoded);
  detail::append_field(bytes, detail::xxh3(bytes));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

manifest decode_manifest(std::string_view stored) {
  if (!stored.starts_with(magic)) fail<format_error>("the value is not a Bloomery filter");
  const std::span<const std::byte> bytes = std::as_bytes(std::span(stored));
  const std::span<const std::byte> body = bytes.first(bytes.size() - sizeof(std::uint64_t));
  detail::field_reader reader(body);
  reader.take_bytes(magic.size());
  const auto version = reader.take<std::uint32_t>();
  if (version == 0 || version > newest_version) {
    fail<format_error>("the filter has version ", version, ", and this library reads up to ",
                       newest_version);
  }
  if (detail::field_reader(bytes.subspan(body.size())).take<std::uint64_t>() !=
      detail::xxh3(body)) {
    fail<format_error>("the filter's manifest fails its checksum");
  }

  manifest filter;
  const auto parts = reader.take<std::uint32_t>();
  filter.identity = reader.take<std::uint64_t>();
  if (version != 1) filter.deadline = reader.take<std::uint64_t>();
  if (version >= 3) {
    filter.snapshot_words = reader.take<std::uint64_t>();
    filter.snapshot = {reader.take<word>(), reader.take<word>(), reader.take<word>()};
  }
  while (filter.part_ids.size() < parts) filter.part_ids.push_back(reader.take<std::uint64_t>());
  filter.description = decode_descriptor(reader.rest());
  if (parts != part_count(filter.description)) {
    fail<format_error>(parts, " ids for ", part_count(filter.description), " slices");
  }
  if (filter.snapshot_words / snapshot_shard_words > max_shards) {
    fail<format_error>("a snapshot of ", filter.snapshot_words, " words is too large");
  }
  if (version != version_of(filter)) {
    fail<format_error>("the manifest is not one of version ", version);
  }
  try {
    check_shareable(filter.description);
  } catch (const std::logic_error& refusal) {
    fail<format_error>(refusal.what());
  }
  return filter;
}

std::size_t part_count(const descriptor& description) {
  return is_logged(description) ? snapshot_part + 1 : description.slices.size();
}

part_size size_of_part(const manifest& filter, std::size_t part) {
  if (is_logged(filter.description)) {
    // The log is one Redis key. Counting it as one cell makes it a part with one shard, so that the
    // code for shards also names it, sets its expiry and deletes it.
    const std::uint64_t bits = part == log_part ? 1 : filter.snapshot_words * word_bits;
    return {bits, 1, snapshot_shard_words * word_bits};
  }
  const geometry& shape = filter.description.slices[part].shape;
  const unsigned cell_bits = filter.description.cell_bits;
  return {shape.cells, cell_bits, cells_per_shard(shape, cell_bits)};
}

std::uint64_t deadline_of(const manifest& filter, std::size_t part) {
  if (!detail::lifetime_of(filter.description)) return filter.deadline;
  const detail::expiry times = detail::expiry::of(filter.description);
  // A shard outlives its slice's keys a little, in case the clock of its node is ahead.
  const auto margin =
      std::min<std::chrono::milliseconds>(times.lifetime / 20, std::chrono::minutes(1));
  const auto end =
      static_cast<std::uint64_t>((times.latest_expiry_of(times.periods[part]) + margin).count()) +
      1;
  return filter.deadline == 0 ? end : std::min(end, filter.deadline);
}

void check_shareable(const descriptor& description) {
  if (is_logged(description) && description.slices.empty()) return;
  const bool expires = detail::lifetime_of(description).has_value();
  const bool kind_fits =
      !is_chain(description) || description.kind == filter_kind::scalable || expires;
  const bool cell_fits = description.cell_bits == cell::bit::bits ||
                         (!is_chain(description) && description.cell_bits == cell::counter::bits);
  if (!kind_fits || !cell_fits) {
    fail<std::invalid_argument>(detail::with_article(kind_name(description)),
                                " filter cannot be kept in Redis");
  }
  if (description.slices.empty() && !expires) {
    fail<std::invalid_argument>("a filter that has no cells yet cannot be shared");
  }
  for (const slice_descriptor& slice : description.slices) {
    const geometry& shape = slice.shape;
    if (shape.regions == 0 || shape.cells % shape.regions != 0) {
      fail<std::invalid_argument>(shape.cells, " cells do not make ", shape.regions,
                                  " equal regions");
    }
    const std::uint64_t shard_cells = cells_per_shard(shape, description.cell_bits);
    if (detail::divide_up(shape.cells, shard_cells) > max_shards ||
        shard_cells * description.cell_bits / 8 + trailer::size >= max_shard_bytes) {
      fail<std::length_error>(shape.cells, " cells in ", shape.regions,
                              " regions make shards that are too many or too large");
    }
  }
}

}  // namespace bloomery::redis

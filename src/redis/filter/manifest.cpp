#include "manifest.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <span>
#include <stdexcept>

#include <boost/algorithm/hex.hpp>
#include <boost/endian/conversion.hpp>

#include "bloomery/detail/chain/expiry.hpp"
#include "bloomery/detail/chain/growth.hpp"
#include "bloomery/detail/compact/compact_core.hpp"
#include "bloomery/detail/fields.hpp"
#include "bloomery/error.hpp"
#include "bloomery/policy/cell.hpp"

namespace bloomery::redis {
namespace {

using detail::fail;

constexpr std::string_view magic = "BLOOMRDS";
constexpr std::uint32_t newest_version = 4;

/// Sixteen times what the largest slice has. Only a geometry with very small regions has more.
constexpr std::uint64_t max_shards = std::uint64_t{1} << 20;
/// Redis's limit on a string, which only a user's own layout can meet.
constexpr std::uint64_t max_shard_bytes = std::uint64_t{1} << 29;

/// With its trailer and Redis's own header, a piece of a snapshot just fits an allocation of 1 MiB.
constexpr std::uint64_t piece_words = (std::uint64_t{1} << 17) - 8;

std::uint64_t shard_cells_of(const geometry& shape, unsigned cell_bits) {
  return std::min(shape.cells, shape.cells / shape.regions * (8 / cell_bits));
}

/// A client of version 1 must not open what expires: it would grow it by keys that do not. One of
/// version 3 cannot replay the log of a filter that is optimized for speed.
std::uint32_t version_of(const manifest& filter) {
  if (goal_of(filter.description) == optimize_for::speed) return 4;
  if (is_logged(filter.description)) return 3;
  return filter.deadline != 0 || detail::lifetime_of(filter.description) ? 2 : 1;
}

}  // namespace

std::string manifest_key(std::string_view name) { return std::string("bloomery:").append(name); }

std::string slice_prefix(std::string_view name, std::uint64_t id) {
  std::string prefix = manifest_key(name) + ':';
  boost::algorithm::hex_lower(&id, &id + 1, std::back_inserter(prefix));
  return prefix + ':';
}

std::string encode_manifest(const manifest& filter) {
  std::vector<std::byte> bytes;
  for (const char each : magic) detail::append_field(bytes, each);
  detail::append_field(bytes, version_of(filter));
  detail::append_field(bytes, static_cast<std::uint32_t>(filter.slice_ids.size()));
  detail::append_field(bytes, filter.identity);
  if (version_of(filter) != 1) detail::append_field(bytes, filter.deadline);
  if (version_of(filter) >= 3) {
    const log_position& at = filter.snapshot;
    for (const std::uint64_t each : {filter.snapshot_words, at.place, at.mark, at.weight}) {
      detail::append_field(bytes, each);
    }
  }
  for (const std::uint64_t id : filter.slice_ids) detail::append_field(bytes, id);
  for (const std::byte each : encode(filter.description)) bytes.push_back(each);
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
  const auto slices = reader.take<std::uint32_t>();
  filter.identity = reader.take<std::uint64_t>();
  if (version != 1) filter.deadline = reader.take<std::uint64_t>();
  if (version >= 3) {
    filter.snapshot_words = reader.take<std::uint64_t>();
    filter.snapshot = {reader.take<word>(), reader.take<word>(), reader.take<word>()};
  }
  while (filter.slice_ids.size() < slices) filter.slice_ids.push_back(reader.take<std::uint64_t>());
  filter.description = decode_descriptor(reader.rest());
  if (slices != slice_count(filter.description)) {
    fail<format_error>(slices, " ids for ", slice_count(filter.description), " slices");
  }
  if (filter.snapshot_words / piece_words > max_shards) {
    fail<format_error>("a snapshot of ", filter.snapshot_words, " words is too large");
  }
  if (version != version_of(filter))
    fail<format_error>("the manifest is not one of version ", version);
  try {
    check_shareable(filter.description);
  } catch (const std::logic_error& unfit) {
    fail<format_error>(unfit.what());
  }
  return filter;
}

std::uint64_t deadline_of(const manifest& filter, std::size_t slice) {
  if (!detail::lifetime_of(filter.description)) return filter.deadline;
  const detail::expiry times = detail::expiry::of(filter.description);
  // A shard stays a little longer than it counts, in case its node's clock is ahead.
  const auto spare =
      std::min<std::chrono::milliseconds>(times.lifetime / 20, std::chrono::minutes(1));
  const auto end =
      static_cast<std::uint64_t>((times.end_of(times.periods[slice]) + spare).count()) + 1;
  return filter.deadline == 0 ? end : std::min(end, filter.deadline);
}

manifest living_part(manifest filter, std::uint64_t period) {
  detail::expiry times = detail::expiry::of(filter.description);
  const auto drop_dead = [dead = std::ptrdiff_t(times.dead_in(period))](auto& list) {
    list.erase(list.begin(), list.begin() + dead);
  };
  drop_dead(filter.slice_ids);
  drop_dead(filter.description.slices);
  drop_dead(times.periods);
  times.describe(filter.description);
  return filter;
}

std::size_t slice_count(const descriptor& description) {
  return is_logged(description) ? snapshot_slice + 1 : description.slices.size();
}

optimize_for goal_of(const descriptor& description) {
  return is_logged(description) ? detail::compact_settings::of(description).goal
                                : optimize_for::memory;
}

bool grows(const descriptor& description) { return description.kind != filter_kind::fixed; }

void check_shareable(const descriptor& description) {
  if (is_logged(description) && description.slices.empty()) return;
  const bool is_chain =
      description.kind == filter_kind::scalable || detail::lifetime_of(description);
  const bool counts = !grows(description) && description.cell_bits == cell::counter::bits;
  if ((grows(description) && !is_chain) || (description.cell_bits != 1 && !counts)) {
    fail<std::invalid_argument>(detail::with_article(kind_name(description)),
                                " filter cannot be kept in Redis");
  }
  if (description.slices.empty() && !detail::lifetime_of(description)) {
    fail<std::invalid_argument>("a filter that has no cells yet cannot be shared");
  }
  for (const slice_descriptor& slice : description.slices) {
    const geometry& shape = slice.shape;
    if (shape.regions == 0 || shape.cells % shape.regions != 0) {
      fail<std::invalid_argument>(shape.cells, " cells do not make ", shape.regions,
                                  " equal regions");
    }
    const std::uint64_t shard_cells = shard_cells_of(shape, description.cell_bits);
    if (detail::divide_up(shape.cells, shard_cells) > max_shards ||
        shard_cells * description.cell_bits / 8 + trailer::size >= max_shard_bytes) {
      fail<std::length_error>(shape.cells, " cells in ", shape.regions,
                              " regions make shards that are too many or too large");
    }
  }
}

std::string trailer::bytes(std::uint32_t room) {
  std::string result(size, '\0');
  result[0] = 1;
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&result[1]), room);
  return result;
}

shard_map::shard_map(std::string_view name, const manifest& filter, std::size_t slice)
    : prefix_(slice_prefix(name, filter.slice_ids[slice])) {
  if (is_logged(filter.description)) {
    cells_ = slice == log_slice ? 1 : filter.snapshot_words * word_bits;
    shard_cells_ = piece_words * word_bits;
  } else {
    cells_ = filter.description.slices[slice].shape.cells;
    cell_bits_ = filter.description.cell_bits;
    shard_cells_ = shard_cells_of(filter.description.slices[slice].shape, cell_bits_);
  }
}

std::uint32_t shard_map::share(std::uint64_t keys, std::uint64_t shard) const noexcept {
  const auto before = [&](std::uint64_t index) {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(keys) * first_cell(index) / cells_);
  };
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(
      before(shard + 1) - before(shard), std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace bloomery::redis

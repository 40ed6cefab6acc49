// The slices of a sharded filter: creating, growing, expiring, measuring and downloading them.
// chain/expiry.hpp defines an expiring filter's periods and generations.
#include "sharded_session.hpp"

#include <algorithm>

#include "../session/manifest_commands.hpp"
#include "bloomery/detail/chain/expiry.hpp"
#include "bloomery/detail/chain/growth.hpp"
#include "bloomery/detail/fixed/stored_full_counts.hpp"
#include "slice_occupancy.hpp"

namespace bloomery::redis {
namespace {

/// A call fails if more than this many periods of an expiring filter begin before it can finish.
constexpr unsigned max_periods_in_call = 200;

/// Returns an expiring filter's manifest without the slices that have expired by `period`.
manifest without_expired_slices(manifest filter, std::uint64_t period) {
  detail::expiry times = detail::expiry::of(filter.description);
  const auto drop_expired = [expired = std::ptrdiff_t(times.expired_slices_in(period))](
                                auto& list) { list.erase(list.begin(), list.begin() + expired); };
  drop_expired(filter.part_ids);
  drop_expired(filter.description.slices);
  drop_expired(times.periods);
  times.describe(filter.description);
  return filter;
}

/// In Redis an expiring filter starts without slices, since a slice's shards get their expiry time
/// from the period of its first insert. Any other descriptor is returned as it is.
descriptor without_unused_generation(descriptor description) {
  if (const auto lifetime = detail::lifetime_of(description)) {
    description.slices.clear();
    detail::expiry{*lifetime}.describe(description);
  }
  return description;
}

}  // namespace

// Counters in Redis stick at 15, so the counts past 15 that a local filter has are left out.
sharded_session::sharded_session(const address& where, const detail::remote_type& type,
                                 const descriptor& expected)
    : session(where, type, detail::stored_full_counts::removed_from(expected)),
      layout_(type.layout) {}

void sharded_session::create(if_taken taken, std::optional<std::chrono::milliseconds> expires_in,
                             sections words) {
  const descriptor initial = words.empty() ? without_unused_generation(expected()) : expected();
  publish_new({0, {}, initial}, taken, expires_in, words);
}

void sharded_session::clear() {
  const std::unique_lock call = begin_call();
  reload();
  descriptor empty = without_unused_generation(description());
  if (empty.kind == filter_kind::scalable) {
    empty.slices.clear();
    empty.slices.push_back(detail::next_slice(empty, layout_.plan));
  }
  publish_empty(std::move(empty));
}

descriptor sharded_session::describe() const {
  const std::unique_lock call = begin_call();
  return read_consistently([this] { return describe_with_loads(); });
}

std::uint64_t sharded_session::size_bytes() const { return bloomery::size_bytes(describe()); }

std::vector<slice_fill> sharded_session::fill() const {
  const std::unique_lock call = begin_call();
  return read_consistently([this] {
    std::vector<slice_fill> slices;
    for (std::size_t slice = 0; slice < description().slices.size(); ++slice) {
      const geometry& shape = description().slices[slice].shape;
      const shard_set shards = shards_of(slice);
      const detail::occupancy_stats stats =
          measure_occupancy(servers(), shards, shape, layout_.error_rate);
      // A missing shard would have counted as empty. If all exist now, all existed then.
      static_cast<void>(added_keys(slice));
      slices.push_back({stats, shape, shards.shard_count()});
    }
    return slices;
  });
}

detail::filter_occupancy sharded_session::occupancy() const {
  const std::vector<slice_fill> slices = fill();
  return {stats_of(describe(), detail::combined(slices)), {slices.begin(), slices.end()}};
}

descriptor sharded_session::download(const section_allocator& allocate) const {
  const std::unique_lock call = begin_call();
  return read_consistently([&] {
    // This checks that the shards exist, so that a forged manifest cannot make us allocate.
    const descriptor before = describe_with_loads();
    for (std::size_t slice = 0; slice < before.slices.size(); ++slice) {
      shards_of(slice).read(allocate(slice, before.slices[slice].shape.cells * before.cell_bits));
    }
    // The loads are read again after the cells, so that they count every key in the copied cells.
    return describe_with_loads();
  });
}

bool sharded_session::on_manifest(const manifest& next) const {
  for (const slice_descriptor& slice : next.description.slices) layout_.check_stored(slice.shape);
  const std::uint64_t previous_period = period_;
  manifest live = next;
  if (detail::lifetime_of(next.description)) {
    detail::expiry times = detail::expiry::of(next.description);
    const std::uint64_t now = times.period_at(server_time(servers()));
    clock_set_back_ = times.is_set_back(now);
    period_ = times.follow_clock(now);
    times.describe(live.description);
    live = without_expired_slices(std::move(live), period_);
  }

  // After a restart, a manifest that lacks our slices is harmless only if those have all expired.
  const lineage relation = lineage_of(next);
  const auto ours_have_expired = [this] {
    return is_expiring() && without_expired_slices(live_, period_).part_ids.empty();
  };
  check_no_rollback(relation == lineage::earlier ||
                    (relation == lineage::unknown && !ours_have_expired()));

  const bool new_period = period_ != previous_period;
  if (new_period && ++periods_in_call_ > max_periods_in_call) {
    fail_with(errc::unreachable, to_string(where()), ": its lifetime is shorter than a call takes");
  }
  if (next.part_ids != cached_manifest().part_ids) {
    std::erase_if(quotas_, [&next](const auto& entry) {
      return std::ranges::count(next.part_ids, entry.first.first) == 0;
    });
  }
  live_ = std::move(live);
  return new_period;
}

void sharded_session::check_same_options(const descriptor& existing,
                                         const descriptor& requested) const {
  check_same_setting("growth factor", existing.growth.growth_factor,
                     requested.growth.growth_factor);
  check_same_setting("tightening ratio", existing.growth.tightening_ratio,
                     requested.growth.tightening_ratio);
  check_same_setting("memory cap", existing.growth.max_bytes, requested.growth.max_bytes);
  const auto lifetime_ms = [](const descriptor& filter) {
    return detail::lifetime_of(filter).value_or(std::chrono::milliseconds()).count();
  };
  check_same_setting("lifetime in ms", lifetime_ms(existing), lifetime_ms(requested));
  // Only a geometry that the user gave has to match. Two releases may plan different geometries for
  // the same capacity.
  if (requested.capacity == 0)
    check_same(existing.slices.front().shape, requested.slices.front().shape);
}

part_writer sharded_session::make_part_writer(sections words) {
  const auto create_slices = [this, words](const manifest& draft, std::size_t first_new) {
    const std::vector<slice_descriptor>& slices = draft.description.slices;
    for (std::size_t slice = first_new; slice < slices.size(); ++slice) {
      // A client takes a shard with a quota as proof that no later slice holds the key. So only a
      // chain's newest slice gets a quota.
      const bool takes_keys = is_chain(draft.description) && slice + 1 == slices.size();
      const std::uint64_t quota = takes_keys ? slices[slice].capacity - slices[slice].load : 0;
      shard_set(servers(), draft, slice)
          .create(words.empty() ? std::span<const word>() : words[slice], quota, draft_seconds);
    }
  };
  // A shard may have been evicted while it had a time to live. A shard with a deadline is not
  // checked, since it may rightly have expired by now.
  const auto needs_check = [](const manifest& draft, std::size_t slice) {
    return deadline_of(draft, slice) == 0;
  };
  return {create_slices, needs_check};
}

std::unique_lock<std::mutex> sharded_session::begin_call() const {
  std::unique_lock call = lock();
  periods_in_call_ = 0;
  return call;
}

std::unique_lock<std::mutex> sharded_session::begin_key_call() const {
  std::unique_lock call = begin_call();
  check_no_rollback();
  if (is_expiring() || manifest_is_stale()) reload();
  return call;
}

descriptor sharded_session::describe_with_loads() const {
  descriptor result = description();
  for (std::size_t slice = 0; slice < result.slices.size(); ++slice) {
    result.slices[slice].load += added_keys(slice);
  }
  validate(result);
  return result;
}

std::uint64_t sharded_session::added_keys(std::size_t slice) const {
  return shards_of(slice).added_keys([&](std::uint64_t shard, std::uint32_t quota) {
    check_no_rollback(!observe_quota(slice, shard, quota));
  });
}

std::size_t sharded_session::closed_slices() const {
  return is_expiring() ? detail::expiry::of(description()).slices_before(period_) : 0;
}

void sharded_session::grow() {
  change_exclusively([] { return true; }, [this] { publish_successor(with_next_slice()); });
}

manifest sharded_session::with_next_slice() {
  manifest longer = live_;
  std::vector<slice_descriptor>& slices = longer.description.slices;
  if (!is_expiring()) {
    slices.push_back(detail::next_slice(description(), layout_.plan));
    return longer;
  }

  // The previous generation is closed before a new one begins. Otherwise a client that is late
  // could insert a key there while another inserts it in the new one, and both would be told that
  // it is new.
  detail::expiry times = detail::expiry::of(description());
  descriptor with_loads = description();
  if (!slices.empty() && times.periods.back() != period_) {
    for (std::size_t slice = times.slices_before(times.periods.back()); slice < slices.size();
         ++slice) {
      with_loads.slices[slice].load += shards_of(slice).close();
    }
  }
  slices.push_back(detail::next_expiring_slice(with_loads, period_, layout_.plan));
  times.periods.push_back(period_);
  times.describe(longer.description);
  return longer;
}

void sharded_session::publish_clock_setback() {
  if (!clock_set_back_) return;
  for (std::size_t slice = 0; slice < description().slices.size(); ++slice) shards_of(slice).keep();
  publish_successor(live_);
}

}  // namespace bloomery::redis

#include "session.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>

#include "bloomery/detail/chain/expiry.hpp"
#include "bloomery/detail/chain/growth.hpp"
#include "bloomery/detail/redis/lease.hpp"

namespace bloomery::redis {
namespace {

// Of clients that race to make or grow a filter, one allocates and the others wait. That only saves
// memory: the swap of manifests alone keeps a filter sound.
constexpr std::string_view allocating = "allocating";
constexpr std::array<digest, 1> whole_filter{};

/// Whether a shard had the room `first` before it had `second`. The room of a fixed-size filter
/// wraps, so this looks back a sixteenth of the way round: 268 million commands, or hours of a
/// server's work.
bool precedes(std::uint32_t first, std::uint32_t second) {
  return first != second && first - second < std::uint32_t{1} << 28;
}

void check_made_alike(const address& where, const descriptor& stored, const descriptor& wanted) {
  const auto check = [&](std::string_view field, auto theirs, auto ours) {
    if (theirs == ours) return;
    detail::fail<std::invalid_argument>(to_string(where), " exists with the ", field, ' ', theirs,
                                        ", not ", ours);
  };
  check("capacity", stored.capacity, wanted.capacity);
  check("error rate", stored.error_rate, wanted.error_rate);
  check("seed", stored.hash_seed.value, wanted.hash_seed.value);
  check("growth factor", stored.growth.growth_factor, wanted.growth.growth_factor);
  check("tightening ratio", stored.growth.tightening_ratio, wanted.growth.tightening_ratio);
  const auto cap = [](const descriptor& made) {
    return (is_logged(made) ? detail::compact_settings::of(made).growth : made.growth).max_bytes;
  };
  check("memory cap", cap(stored), cap(wanted));
  check("optimization for", detail::name_of(goal_of(stored)), detail::name_of(goal_of(wanted)));
  const auto lifetime = [](const descriptor& made) {
    return detail::lifetime_of(made).value_or(std::chrono::milliseconds()).count();
  };
  check("lifetime in ms", lifetime(stored), lifetime(wanted));
  // A geometry that was planned may differ between releases, and serves as well.
  if (wanted.capacity == 0) check_same(stored.slices.front().shape, wanted.slices.front().shape);
}

}  // namespace

session::session(const address& where, const layout_functions& layout, descriptor wanted)
    : servers_(where), layout_(layout), wanted_(std::move(wanted)) {}

void session::make(if_taken taken, std::span<const std::span<const word>> words,
                   std::optional<std::chrono::milliseconds> expires_in) {
  check_shareable(wanted_);
  if (expires_in) detail::check_lifetime(*expires_in);
  const auto is_free = [this] { return !find_manifest(servers_); };
  std::optional<detail::lease> work;
  if (taken != if_taken::replace && is_free()) {
    work.emplace(servers_, allocating).take(whole_filter, is_free);
  }
  bool made = false;
  const auto allowed = [&](const std::optional<manifest>& current) {
    return made = !current || taken == if_taken::replace;
  };
  manifest draft{0, {}, wanted_, deadline_in(servers_, expires_in)};
  draft.description.sections = 0;  // A snapshot counts its own.
  if (is_logged(wanted_) && !words.empty()) draft.snapshot_words = words[0].size();
  manifest result = publish(servers_, draft, allowed, words).value();
  if (!made && taken == if_taken::refuse) fail_with(errc::exists, to_string(servers_.where()));
  adopt(std::move(result));
  check_made_alike(servers_.where(), description(), wanted_);
}

void session::probe(action what, std::span<target> targets) {
  redis::probe(servers_, manifest_, layout_, what, targets);
  // Commands of one exchange can overtake each other, so all are held to the exchanges before.
  for (const target& key : targets) {
    const auto seen = rooms_.find({manifest_.slice_ids[key.slice], key.shard});
    check_time(!key.missing && seen != rooms_.end() && precedes(key.room_before, seen->second));
  }
  for (const target& key : targets) {
    if (!key.missing) note_room(key.slice, key.shard, key.room_after);
  }
}

std::uint64_t session::added_keys(std::size_t slice) {
  return shards(slice).added_keys(
      [&](std::uint64_t shard, std::uint32_t room) { check_time(!note_room(slice, shard, room)); });
}

/// False if the shard has been seen in a later state.
bool session::note_room(std::size_t slice, std::uint64_t shard, std::uint32_t room) {
  std::uint32_t& seen = rooms_.try_emplace({manifest_.slice_ids[slice], shard}, room).first->second;
  if (!precedes(room, seen)) seen = room;
  return seen == room;
}

void session::check_time(bool has_gone_back) {
  gone_back_ = gone_back_ || has_gone_back;
  if (!gone_back_) return;
  fail_with(errc::lost, to_string(servers_.where()),
            " has gone back to an earlier state, as after a restart from a snapshot or a failover; "
            "open it again to go on without the latest changes");
}

/// A manifest that lacks a slice which still counts was either put in place of ours or came before
/// it. On another run of the server, there is no telling which.
bool session::is_earlier(const manifest& current) {
  const std::vector<std::uint64_t>& ours = stored_.slice_ids;
  const std::vector<std::uint64_t>& theirs = current.slice_ids;
  if (ours.empty() || std::ranges::count(theirs, ours.back()) != 0) return false;
  if (is_logged(description()) && theirs[log_slice] == ours[log_slice]) return false;
  if (!theirs.empty() && std::ranges::count(ours, theirs.back()) != 0) return true;
  if (servers_.run_at(manifest_key(servers_.where().name())) == run_) return false;
  return period_ == 0 || !living_part(manifest_, period_).slice_ids.empty();
}

bool session::reload() { return follow(find_manifest(servers_)); }

void session::recheck() {
  check_time(false);
  turns_ = 0;
  if (period_ != 0 || clock::now() - checked_ >= servers_.where().options().recheck) reload();
}

std::size_t session::closed_slices() const {
  return period_ == 0 ? 0 : detail::expiry::of(description()).older_than(period_);
}

void session::record_setback() {
  if (!clock_set_back_) return;
  for (std::size_t at = 0; at < description().slices.size(); ++at) shards(at).keep();
  put_in_place(manifest_);
}

void session::recover(const missing_shard& gap) {
  if (reload()) return;
  fail_with(errc::lost, to_string(servers_.where()), ": shard ", gap.shard, " of slice ", gap.slice,
            " was deleted or evicted");
}

void session::grow() {
  change_alone([] { return true; }, [this] { put_in_place(with_next_slice()); });
}

void session::change_alone(const std::function<bool()>& waits,
                           const std::function<void()>& change) {
  if (reload()) return;
  detail::lease work(servers_, allocating);
  if (work.take(whole_filter, [&] { return !reload() && waits(); }) && !reload()) change();
}

void session::put_in_place(const manifest& next, std::span<const std::span<const word>> words) {
  const auto is_same = [this](const std::optional<manifest>& current) {
    return current == stored_;
  };
  follow(publish(servers_, next, is_same, words));
}

manifest session::with_next_slice() {
  manifest longer = manifest_;
  std::vector<slice_descriptor>& slices = longer.description.slices;
  if (period_ == 0) {
    slices.push_back(detail::next_slice(description(), layout_.plan));
    return longer;
  }

  // Before a generation begins, the last one is sealed. So a client that is late cannot put a key
  // there while another, who did not see it, is told in the new one that it is the first.
  detail::expiry times = detail::expiry::of(description());
  descriptor with_loads = description();
  if (!slices.empty() && times.periods.back() != period_) {
    for (std::size_t at = times.older_than(times.periods.back()); at < slices.size(); ++at) {
      with_loads.slices[at].load += shards(at).seal();
    }
  }
  slices.push_back(detail::next_expiring_slice(with_loads, period_, layout_.plan));
  times.periods.push_back(period_);
  times.describe(longer.description);
  return longer;
}

void session::clear() {
  const std::unique_lock turn = take_turn();
  turns_ = 0;
  reload();
  descriptor empty = description();
  if (grows(empty)) empty.slices.clear();
  if (const auto lifetime = detail::lifetime_of(description())) {
    detail::expiry{*lifetime}.describe(empty);
  } else if (empty.kind == filter_kind::scalable) {
    empty.slices.push_back(detail::next_slice(empty, layout_.plan));
  }
  follow(publish(servers_, {0, {}, std::move(empty), stored_.deadline},
                 [this](const std::optional<manifest>& current) { return is_successor(current); }));
}

bool session::is_successor(const std::optional<manifest>& current) const {
  if (!current || current->identity != manifest_.identity) return false;
  try {
    check_opens_as(current->description, wanted_);
    detail::check_combines(current->description, description());
  } catch (const format_error&) {
    return false;
  }
  return current->description.hash_seed == description().hash_seed;
}

bool session::follow(std::optional<manifest> current) {
  if (!is_successor(current)) {
    const bool replaced = current && current->identity == manifest_.identity;
    fail_with(errc::lost, to_string(servers_.where()),
              replaced ? " was replaced by a filter of another type or seed"
                       : " was dropped or has expired");
  }
  const bool changed = *current != stored_;
  const std::uint64_t period_before = period_;
  adopt(std::move(*current));
  constexpr unsigned most_turns = 200;
  if (period_ != period_before && ++turns_ > most_turns) {
    fail_with(errc::unreachable, to_string(servers_.where()),
              ": its lifetime is shorter than a call takes");
  }
  return changed || period_ != period_before;
}

void session::adopt(manifest current) {
  check_opens_as(current.description, wanted_);
  for (const slice_descriptor& each : current.description.slices) layout_.check_stored(each.shape);
  manifest present = current;
  if (detail::lifetime_of(current.description)) {
    detail::expiry times = detail::expiry::of(current.description);
    const std::uint64_t now = times.period_at(server_time(servers_));
    clock_set_back_ = times.is_set_back(now);
    period_ = times.follow_clock(now);
    times.describe(present.description);
    present = living_part(std::move(present), period_);
  }
  check_time(is_earlier(current));
  run_ = servers_.run_at(manifest_key(servers_.where().name()));
  if (current.slice_ids != stored_.slice_ids) {
    std::erase_if(rooms_, [&current](const auto& each) {
      return std::ranges::count(current.slice_ids, each.first.first) == 0;
    });
  }
  manifest_ = std::move(present);
  stored_ = std::move(current);
  checked_ = clock::now();
}

}  // namespace bloomery::redis

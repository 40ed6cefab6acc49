// Opens, creates and replaces a filter's manifest, and notices when a server has lost it.
#include "session.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "bloomery/detail/chain/expiry.hpp"
#include "bloomery/detail/redis/lease.hpp"
#include "manifest_commands.hpp"
#include "strays.hpp"

namespace bloomery::redis {
namespace {

// If clients race to create or grow a filter, the one with this lease allocates and the others
// wait. That only saves the servers' memory. The compare-and-swap of the manifest keeps the filter
// correct.
constexpr std::string_view allocation_lease = "allocating";
constexpr std::array<digest, 1> whole_filter{};

// A client that dies with the lease stalls the others for this long. A live one renews it however
// long it works, and a lease that lapses too soon costs only a second allocation.
constexpr std::chrono::milliseconds allocation_lifetime(500);

}  // namespace

session::session(const address& where, const detail::remote_type& type, descriptor expected)
    : remote_filter(type.kind, type.can), expected_(std::move(expected)), servers_(where) {}

void session::open() { adopt(read_manifest(servers_)); }

bool session::reload() const { return follow(find_manifest(servers_)); }

bool session::manifest_is_stale() const {
  return clock::now() - read_at_ >= where().options().recheck;
}

void session::recover(const missing_shard& gap) const {
  if (reload()) return;
  fail_with(errc::lost, to_string(where()), ": shard ", gap.shard, " of slice ", gap.part,
            " was deleted or evicted");
}

void session::check_no_rollback(bool detected) const {
  rolled_back_ = rolled_back_ || detected;
  if (!rolled_back_) return;
  fail_with(errc::lost, to_string(where()),
            " has gone back to an earlier state, as after a restart from a snapshot or a failover; "
            "open it again to go on without the latest changes");
}

session::lineage session::lineage_of(const manifest& next) const {
  const std::vector<std::uint64_t>& ours = manifest_.part_ids;
  const std::vector<std::uint64_t>& theirs = next.part_ids;
  if (ours.empty() || std::ranges::count(theirs, ours.back()) != 0) return lineage::same_or_later;
  if (!theirs.empty() && std::ranges::count(ours, theirs.back()) != 0) return lineage::earlier;
  // A client that does not wait for replicas may be moved from one of them to another at any time.
  const bool same_history = !where().options().wait_for_replicas ||
                            servers_.history_of(manifest_key(where().name())).continues(history_);
  return same_history ? lineage::same_or_later : lineage::unknown;
}

void session::publish_new(manifest draft, if_taken taken,
                          std::optional<std::chrono::milliseconds> expires_in, sections words) {
  check_shareable(draft.description);
  if (expires_in) detail::check_lifetime(*expires_in);
  const auto name_is_free = [this] { return !find_manifest(servers_); };
  std::optional<detail::lease> allocation;
  if (taken == if_taken::replace) {
    if (name_is_free()) remove_strays(servers_, find_orphans(servers_));
  } else if (name_is_free()) {
    allocation.emplace(servers_, allocation_lease, allocation_lifetime)
        .take(whole_filter, name_is_free);
    if (name_is_free() && !find_orphans(servers_).empty()) {
      fail_with(errc::lost, to_string(where()),
                ": its name was evicted, was deleted or has expired, and its shards remain; "
                "drop it to start anew");
    }
  }
  bool created = false;
  const auto allowed = [&](const std::optional<manifest>& current) {
    return created = !current || taken == if_taken::replace;
  };
  draft.deadline = deadline_in(servers_, expires_in);
  manifest result = publish(servers_, draft, allowed, make_part_writer(words)).value();
  if (!created && taken == if_taken::refuse) fail_with(errc::exists, to_string(where()));
  adopt(std::move(result));

  const descriptor& existing = manifest_.description;
  check_same_setting("capacity", existing.capacity, expected_.capacity);
  check_same_setting("error rate", existing.error_rate, expected_.error_rate);
  check_same_setting("seed", existing.hash_seed.value, expected_.hash_seed.value);
  check_same_options(existing, expected_);
}

void session::publish_successor(const manifest& next, sections words) {
  const auto is_unchanged = [this](const std::optional<manifest>& current) {
    return current == manifest_;
  };
  follow(publish(servers_, next, is_unchanged, make_part_writer(words)));
}

void session::publish_empty(descriptor empty) {
  const auto is_followable = [this](const std::optional<manifest>& current) {
    return can_follow(current);
  };
  follow(publish(servers_, {0, {}, std::move(empty), manifest_.deadline}, is_followable,
                 make_part_writer({})));
}

void session::change_exclusively(const std::function<bool()>& keep_waiting,
                                 const std::function<void()>& change) {
  if (reload()) return;
  detail::lease allocation(servers_, allocation_lease, allocation_lifetime);
  const auto still_needed = [&] { return !reload() && keep_waiting(); };
  if (allocation.take(whole_filter, still_needed) && !reload()) change();
}

bool session::can_follow(const std::optional<manifest>& candidate) const {
  if (!candidate || candidate->identity != manifest_.identity) return false;
  try {
    check_opens_as(candidate->description, expected_);
    detail::check_can_combine(candidate->description, manifest_.description);
  } catch (const format_error&) {
    return false;
  }
  return candidate->description.hash_seed == manifest_.description.hash_seed;
}

bool session::follow(std::optional<manifest> next) const {
  if (!can_follow(next)) {
    const bool replaced = next && next->identity == manifest_.identity;
    fail_with(errc::lost, to_string(where()),
              replaced ? " was replaced by a filter of another type or seed"
                       : " was dropped or has expired");
  }
  return adopt(std::move(*next));
}

/// Makes `next` the cached manifest, and returns whether the filter has changed.
bool session::adopt(manifest next) const {
  check_opens_as(next.description, expected_);
  const bool changed = on_manifest(next) || next != manifest_;
  history_ = servers_.history_of(manifest_key(where().name()));
  manifest_ = std::move(next);
  read_at_ = clock::now();
  return changed;
}

}  // namespace bloomery::redis

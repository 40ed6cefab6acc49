// A lease is up to two entries in a queue on the server, which a background thread keeps from
// expiring: a *claim* on the digests that were taken, and the digests that are in flight.
#include "bloomery/detail/redis/lease.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "../client/process.hpp"
#include "../client/router.hpp"
#include "manifest.hpp"

namespace bloomery::detail {
namespace {

// One Redis key holds a first-in, first-out queue of entries, each an id, an expiry time and the
// digests. A claim waits only for the entries ahead of it, so none starves or deadlocks. The
// clients compare the digests, since Lua would take a microsecond for each.
//
// An entry of digests in flight goes to the front, and has a fourth field: a *stamp* that changes
// with each renewal. A client of release 1.2 keeps that field but ignores it, and so waits for the
// entry as for any claim.
//
// The script adds, renews or removes one client's two entries. It returns whether the claim was in
// the queue already, and then the digests and the stamp of each other entry ahead of the claim.
// ARGV: the lifetime in milliseconds; the claim's id and digests; the id, digests and stamp of the
// entry in flight; and the id of the previous claim. That one is removed, as is an entry without
// digests.
constexpr std::string_view queue_script = R"(local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local stored, queue, place = redis.call('GET', KEYS[1]), {}, nil
if ARGV[5] ~= '' then queue[1] = {ARGV[4], now + ARGV[1], ARGV[5], ARGV[6]} end
for _, entry in ipairs(stored and cmsgpack.unpack(stored) or {}) do
  if entry[1] == ARGV[2] then
    place = #queue + 1
  elseif entry[1] ~= ARGV[4] and entry[1] ~= ARGV[7] and entry[2] > now then
    queue[#queue + 1] = entry
  end
end
local out = {place and 1 or 0}
if ARGV[3] ~= '' then
  place = place or #queue + 1
  table.insert(queue, place, {ARGV[2], now + ARGV[1], ARGV[3]})
  for i = 1, place - 1 do
    if queue[i][1] ~= ARGV[4] then out[#out + 1] = {queue[i][3], queue[i][4] or ''} end
  end
end
local last = now
for _, entry in ipairs(queue) do last = math.max(last, entry[2]) end
if last == now then
  redis.call('DEL', KEYS[1])
else
  redis.call('SET', KEYS[1], cmsgpack.pack(queue), 'PX', last - now)
end
return out)";

/// The longest pause between two looks at the queue, and the shortest between two renewals.
constexpr std::chrono::milliseconds queue_poll_interval(50);

/// How long a release may wait to be sent together with the next claim, if there were no rivals.
constexpr std::chrono::milliseconds max_release_delay(5);

/// Another client's entry, ahead of our claim.
struct rival_entry {
  std::vector<digest> common;  ///< The digests that our claim has too.
  std::string stamp;           ///< Is empty unless the digests are in flight.
};

std::string_view packed(std::span<const digest> digests) {
  return {reinterpret_cast<const char*>(digests.data()), digests.size_bytes()};
}

/// Returns the digests in `bytes`, at eight bytes each, that are in `sorted` too.
std::vector<digest> common_digests(std::span<const digest> sorted, std::string_view bytes) {
  std::vector<digest> common;
  for (digest each{}; bytes.size() >= sizeof each; bytes.remove_prefix(sizeof each)) {
    std::memcpy(&each, bytes.data(), sizeof each);
    if (std::ranges::binary_search(sorted, each)) common.push_back(each);
  }
  return common;
}

/// Returns no value if the claim still has to wait. `first_stamps` are the stamps that the queue
/// had when the claim joined it, so any other stamp shows that its client has been alive since.
std::optional<lease_grant> grant_if_clear(std::span<const rival_entry> ahead,
                                          const std::set<std::string>& first_stamps) {
  lease_grant grant{.in_flight_elsewhere = {}, .has_rivals = !first_stamps.empty()};
  std::vector<digest>& left = grant.in_flight_elsewhere;
  for (const auto& [common, stamp] : ahead) {
    if (!common.empty() && (stamp.empty() || first_stamps.contains(stamp))) return std::nullopt;
    left.insert(left.end(), common.begin(), common.end());
  }
  std::ranges::sort(left);
  return grant;
}

}  // namespace

struct lease::state {
  state(const redis::router& known, std::string_view purpose, std::chrono::milliseconds lapse)
      : servers(known),
        queue_key(redis::part_prefix(known.where().name(), 0).append(purpose)),
        lifetime(lapse) {}

  /// Makes our entries in the queue match `claimed` and `in_flight`, and renews them. Returns the
  /// entries of other clients that are ahead of our claim.
  std::vector<rival_entry> update_queue() {
    const redis::clock::time_point sent_at = redis::clock::now();
    release_due.reset();
    const redis::reply answer = servers.run(
        redis::command::script(queue_script, queue_key, redis::effect::none)
            .add(static_cast<std::uint64_t>(lifetime.count()), claim_id, packed(claimed),
                 in_flight_id, packed(in_flight), ++latest_stamp, previous_claim_id));
    const auto fields = redis::elements_of(*answer, 1);
    // A claim that had dropped out of the queue has been added anew, behind any later ones.
    if (redis::integer_of(*fields.front()) == 0) is_granted = false;
    renewed_at = sent_at;
    update_duration = redis::clock::now() - sent_at;

    std::vector<rival_entry> ahead;
    for (const redisReply* const entry : fields.subspan(1)) {
      const auto digests_and_stamp = redis::elements_of(*entry, 2);
      ahead.push_back({common_digests(claimed, redis::text_of(*digests_and_stamp[0])),
                       std::string(redis::text_of(*digests_and_stamp[1]))});
    }
    return ahead;
  }

  void release(std::vector<digest> now_in_flight) {
    is_granted = false;
    if (claimed.empty() && now_in_flight == in_flight) return;
    claimed.clear();
    in_flight = std::move(now_in_flight);
    changed.notify_one();
    if (has_rivals) {
      update_queue();
    } else if (!release_due) {
      release_due = redis::clock::now() + max_release_delay;
    }
  }

  /// Other clients may be waiting for the next stamp of the digests in flight. So those are renewed
  /// often, though for no more than a twentieth of the time, which keeps many clients from swamping
  /// the server.
  [[nodiscard]] redis::clock::duration renewal_interval() const {
    const redis::clock::duration longest = redis::clock::duration(lifetime) / 4;
    if (in_flight.empty()) return longest;
    return std::min(longest,
                    std::max<redis::clock::duration>(queue_poll_interval, 20 * update_duration));
  }

  void renew_until_closed() {
    std::unique_lock lock(mutex);
    redis::clock::time_point tried_at;
    while (!closed) {
      const auto due = release_due.value_or(std::max(renewed_at, tried_at) + renewal_interval());
      if (redis::clock::now() < due) {
        changed.wait_until(lock, due);
        continue;
      }
      try {
        if (release_due || !claimed.empty() || !in_flight.empty()) update_queue();
      } catch (const std::exception&) {
        // The error is dropped here: `is_held` shows if the lease lapses, and the holder's next
        // call throws its own error if the server is still failing.
      }
      tried_at = redis::clock::now();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;  ///< Wakes the renewer if it has to end, or to renew sooner.
  bool closed = false;
  redis::router servers;
  std::string queue_key;
  std::chrono::milliseconds lifetime;

  std::uint64_t claim_id = 0;   ///< Random, and new for each `take`.
  std::vector<digest> claimed;  ///< Sorted.
  std::uint64_t previous_claim_id = 0;
  bool is_granted = false;
  bool has_rivals = false;
  /// When the renewer has to send a release that the server does not have yet.
  std::optional<redis::clock::time_point> release_due;

  std::uint64_t in_flight_id = random_seed().value;
  std::vector<digest> in_flight;
  std::uint64_t latest_stamp = random_seed().value;

  /// When the latest update that succeeded was sent. Its entries last for `lifetime` from then.
  redis::clock::time_point renewed_at = redis::clock::now();
  redis::clock::duration update_duration{};
  /// This thread blocks all signals, since they are meant to interrupt the holder's own thread.
  std::thread renewer = redis::start_thread_without_signals([this] { renew_until_closed(); });
};

lease::lease(const redis::address& where, std::string_view purpose)
    : lease(redis::router(where), purpose, where.options().timeout) {
  // Discovers the cluster while the URL's node is up.
  const std::lock_guard lock(state_->mutex);
  static_cast<void>(state_->servers.slot_of_each_primary());
}

lease::lease(const redis::router& known, std::string_view purpose,
             std::chrono::milliseconds lifetime)
    : state_(std::make_unique<state>(known, purpose, lifetime)) {}

lease::~lease() {
  std::unique_lock lock(state_->mutex);
  try {
    state_->release({});
    if (state_->release_due) state_->update_queue();
  } catch (const std::exception&) {
    // The lease then lapses by itself.
  }
  state_->closed = true;
  lock.unlock();
  state_->changed.notify_one();
  state_->renewer.join();
}

std::optional<lease_grant> lease::take(std::span<const digest> digests,
                                       const std::function<bool()>& still_wanted) {
  const std::lock_guard lock(state_->mutex);
  if (!state_->claimed.empty()) state_->release(state_->in_flight);
  state_->is_granted = digests.empty();
  if (digests.empty())
    return lease_grant{.in_flight_elsewhere = {}, .has_rivals = state_->has_rivals};
  state_->previous_claim_id = std::exchange(state_->claim_id, random_seed().value);
  state_->claimed.assign(digests.begin(), digests.end());
  std::ranges::sort(state_->claimed);

  std::vector<rival_entry> ahead = state_->update_queue();
  state_->has_rivals = !ahead.empty();
  std::set<std::string> first_stamps;
  for (const rival_entry& entry : ahead) first_stamps.insert(entry.stamp);
  const std::chrono::microseconds max_pause =
      std::min<std::chrono::microseconds>(queue_poll_interval, state_->lifetime / 4);
  for (std::chrono::microseconds pause(500);; pause = std::min(pause * 3 / 2, max_pause)) {
    std::optional<lease_grant> grant = grant_if_clear(ahead, first_stamps);
    state_->is_granted = grant.has_value();
    if (grant || !still_wanted()) return grant;
    std::this_thread::sleep_for(pause);
    ahead = state_->update_queue();
  }
}

bool lease::is_held() {
  const std::lock_guard lock(state_->mutex);
  return state_->is_granted &&
         (state_->claimed.empty() || redis::clock::now() < state_->renewed_at + state_->lifetime);
}

void lease::release(std::span<const digest> in_flight) {
  const std::lock_guard lock(state_->mutex);
  state_->release({in_flight.begin(), in_flight.end()});
}

}  // namespace bloomery::detail

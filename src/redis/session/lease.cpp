// A lease is an entry in a queue on the server, which a background thread keeps from expiring.
#include "bloomery/detail/redis/lease.hpp"

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "../client/process.hpp"
#include "../client/router.hpp"
#include "manifest.hpp"

namespace bloomery::detail {
namespace {

// One Redis key holds a first-in, first-out queue of leases, each a holder's id, an expiry time and
// the digests. A lease waits only for those ahead of it, so none starves or deadlocks. The clients
// compare the digests, since Lua would take a microsecond for each.
//
// The script adds, renews or removes one lease, and returns the digests of the leases ahead of it.
// ARGV: the holder's id, the lifetime in milliseconds, and the digests, or none to remove the
// lease.
constexpr std::string_view queue_script = R"(local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local stored, queue, ahead, place = redis.call('GET', KEYS[1]), {}, {}, nil
for _, lease in ipairs(stored and cmsgpack.unpack(stored) or {}) do
  if lease[1] == ARGV[1] then place = #queue + 1 elseif lease[2] > now then queue[#queue+1] = lease end
end
if ARGV[3] ~= '' then
  place = place or #queue + 1
  table.insert(queue, place, {ARGV[1], now + ARGV[2], ARGV[3]})
  for i = 1, place - 1 do ahead[i] = queue[i][3] end
end
local last = now
for _, lease in ipairs(queue) do last = math.max(last, lease[2]) end
if last == now then
  redis.call('DEL', KEYS[1])
else
  redis.call('SET', KEYS[1], cmsgpack.pack(queue), 'PX', last - now)
end
return ahead)";

/// Tells whether any digest in `packed`, at eight bytes each, is in `sorted`.
bool overlap(std::span<const std::uint64_t> sorted, std::string_view packed) {
  std::uint64_t value = 0;
  for (; packed.size() >= sizeof value; packed.remove_prefix(sizeof value)) {
    std::memcpy(&value, packed.data(), sizeof value);
    if (std::ranges::binary_search(sorted, value)) return true;
  }
  return false;
}

}  // namespace

struct lease::state {
  state(const redis::router& known, std::string_view purpose, std::chrono::milliseconds lapse)
      : servers(known),
        queue_key(redis::part_prefix(known.where().name(), 0).append(purpose)),
        lifetime(lapse) {}

  /// Adds or renews our entry in the queue, or removes it if we have no digests. Returns true if a
  /// lease ahead of ours has any of them.
  bool update_queue() {
    const std::string_view packed(reinterpret_cast<const char*>(leased.data()),
                                  leased.size() * sizeof(std::uint64_t));
    const redis::reply ahead =
        servers.run(redis::command::script(queue_script, queue_key, redis::effect::none)
                        .add(holder, static_cast<std::uint64_t>(lifetime.count()), packed));
    return std::ranges::any_of(redis::elements_of(*ahead), [&](const redisReply* other) {
      return overlap(leased, redis::text_of(*other));
    });
  }

  void renew_until_closed() {
    std::unique_lock lock(mutex);
    while (!closing.wait_for(lock, lifetime / 4, [&] { return closed; })) {
      try {
        if (!leased.empty()) update_queue();
      } catch (const std::exception&) {
        // If the lease lapses, a filter's key may be acted on twice. The error is dropped here: the
        // holder's next call throws its own if the server is still failing.
      }
    }
  }

  std::mutex mutex;
  std::condition_variable closing;
  bool closed = false;
  redis::router servers;
  std::string queue_key;
  std::chrono::milliseconds lifetime;
  std::uint64_t holder = 0;           ///< A random id, new for each `take`.
  std::vector<std::uint64_t> leased;  ///< The digests, sorted.
  /// This thread blocks all signals, since they are meant to interrupt the holder's own thread.
  std::thread renewer = redis::start_thread_without_signals([this] { renew_until_closed(); });
};

lease::lease(const redis::address& where, std::string_view purpose)
    : lease(redis::router(where), purpose, where.options().timeout) {
  // Discovers the cluster while the URL's node is up.
  static_cast<void>(state_->servers.slot_of_each_primary());
}

lease::lease(const redis::router& known, std::string_view purpose,
             std::chrono::milliseconds lifetime)
    : state_(std::make_unique<state>(known, purpose, lifetime)) {}

lease::~lease() {
  try {
    take({}, {});
  } catch (const std::exception&) {
    // The lease then lapses by itself.
  }
  std::unique_lock lock(state_->mutex);
  state_->closed = true;
  lock.unlock();
  state_->closing.notify_one();
  state_->renewer.join();
}

bool lease::take(std::span<const digest> digests, const std::function<bool()>& still_wanted) {
  const std::lock_guard lock(state_->mutex);
  if (!std::exchange(state_->leased, {}).empty()) state_->update_queue();
  if (digests.empty()) return true;
  state_->holder = random_seed().value;
  for (const digest hashed : digests) state_->leased.push_back(hashed.value);
  std::ranges::sort(state_->leased);
  const std::chrono::microseconds max_pause =
      std::min<std::chrono::microseconds>(std::chrono::milliseconds(50), state_->lifetime / 4);
  for (std::chrono::microseconds pause(500); state_->update_queue();
       pause = std::min(pause * 3 / 2, max_pause)) {
    if (!still_wanted()) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace bloomery::detail

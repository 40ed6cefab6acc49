#include "bloomery/detail/redis/lease.hpp"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "../client/router.hpp"
#include "manifest.hpp"

namespace bloomery::detail {
namespace {

// The key holds a queue of leases, each a holder, an end and the digests. A lease waits only for
// those ahead of it, so none starves or deadlocks. The clients compare the digests, since Lua would
// take a microsecond for each. ARGV: the holder, the lifetime, and the digests, or none to leave.
// It returns the digests of the leases ahead.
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

/// `sorted` and `packed` have a digest in common.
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
  state(const redis::router& known, std::string_view purpose)
      : servers(known), key(redis::slice_prefix(known.where().name(), 0).append(purpose)) {}

  /// Joins the queue with `held`, stays in it, or leaves it. True if a lease is in the way.
  bool report() {
    const std::string_view packed(reinterpret_cast<const char*>(held.data()),
                                  held.size() * sizeof(std::uint64_t));
    const redis::reply ahead = servers.run(
        redis::command::script(queue_script, key, redis::effect::none)
            .add(holder, static_cast<std::uint64_t>(servers.where().options().timeout.count()),
                 packed));
    return std::ranges::any_of(redis::elements_of(*ahead), [&](const redisReply* each) {
      return overlap(held, redis::text_of(*each));
    });
  }

  void renew_until_closed() {
    sigset_t all;  // Signals are meant to interrupt the holder's own thread.
    sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::unique_lock turn(mutex);
    while (!closing.wait_for(turn, servers.where().options().timeout / 4, [&] { return closed; })) {
      try {
        if (!held.empty()) report();
      } catch (const std::exception&) {
        // If the lease lapses, a key may be acted on twice. The holder's next call meets the cause.
      }
    }
  }

  std::mutex mutex;
  std::condition_variable closing;
  bool closed = false;
  redis::router servers;
  std::string key;
  std::uint64_t holder = 0;
  std::vector<std::uint64_t> held;
  std::thread renewer{[this] { renew_until_closed(); }};
};

lease::lease(const redis::address& where, std::string_view purpose)
    : lease(redis::router(where), purpose) {
  static_cast<void>(state_->servers.slot_of_each_primary());  // While the URL's node can tell.
}

lease::lease(const redis::router& known, std::string_view purpose)
    : state_(std::make_unique<state>(known, purpose)) {}

lease::~lease() {
  try {
    take({}, {});
  } catch (const std::exception&) {
    // It lapses.
  }
  std::unique_lock turn(state_->mutex);
  state_->closed = true;
  turn.unlock();
  state_->closing.notify_one();
  state_->renewer.join();
}

bool lease::take(std::span<const digest> digests, const std::function<bool()>& still_wanted) {
  const std::lock_guard turn(state_->mutex);
  if (!std::exchange(state_->held, {}).empty()) state_->report();
  if (digests.empty()) return true;
  state_->holder = random_seed().value;
  for (const digest each : digests) state_->held.push_back(each.value);
  std::ranges::sort(state_->held);
  const std::chrono::microseconds longest = std::min<std::chrono::microseconds>(
      std::chrono::milliseconds(50), state_->servers.where().options().timeout / 4);
  for (std::chrono::microseconds pause(500); state_->report();
       pause = std::min(pause * 3 / 2, longest)) {
    if (!still_wanted()) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace bloomery::detail

// A lease: a distributed lock on some digests of a filter in Redis, which lapses if its holder
// dies.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "bloomery/digest.hpp"
#include "bloomery/redis/address.hpp"

namespace bloomery::redis {
class router;
}

namespace bloomery::detail {

/// What a worker learns of the others when it takes a lease.
struct lease_grant {
  /// The requested digests that other workers have in flight, sorted. The caller must neither act
  /// on them nor insert them.
  std::vector<digest> in_flight_elsewhere;
  /// Whether any other worker had a lease, on whichever digests.
  bool has_rivals = false;
};

/// No filter can undo an insert. So a worker that must act once on each new key takes a lease on
/// the keys, tests them, acts on the absent ones, and inserts those once its action has taken
/// effect. A failure at any step leaves each key absent or acted on.
///
/// Between the action and the insert, a key is *in flight*. That may last long, so other workers do
/// not wait for such a key, but leave it to its worker. If that worker fails, its work has to be
/// run again. The second run must not leave keys to the dead worker, so a key is left only to a
/// worker that has renewed its lease since the key was requested.
///
/// This interface lets the command use a lease without linking the Redis library.
class digest_lease {
 public:
  virtual ~digest_lease() = default;

  /// Takes `digests`, in place of any that were taken before. Returns once each earlier lease on
  /// any of them has ended or has them in flight. While it waits it polls `still_wanted`, and
  /// returns no value as soon as that returns false. Keys in flight stay so.
  virtual std::optional<lease_grant> take(std::span<const digest> digests,
                                          const std::function<bool()>& still_wanted) = 0;

  /// Returns whether the digests of the latest `take` are still this worker's alone. They are not
  /// after `release`, or if the lease has lapsed at any time since, as while the process was
  /// suspended.
  [[nodiscard]] virtual bool is_held() = 0;

  /// Gives up the digests that were taken, and makes `in_flight` the keys that are in flight.
  /// Other workers see that within a few milliseconds.
  virtual void release(std::span<const digest> in_flight) = 0;
};

/// A lease has its own connections, and a thread that renews it. The lease lapses within one
/// `client_options::timeout` after its process has died or has lost the server. Failures throw the
/// same exceptions as in `remote_filter`.
class lease final : public digest_lease {
 public:
  /// Leases with different `purpose`s never block each other.
  lease(const redis::address& where, std::string_view purpose);
  /// Starts from the nodes that `known` has discovered, since the one in the URL may have died.
  /// This lease lapses within `lifetime`, in place of the timeout.
  lease(const redis::router& known, std::string_view purpose, std::chrono::milliseconds lifetime);
  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;
  ~lease() override;

  std::optional<lease_grant> take(std::span<const digest> digests,
                                  const std::function<bool()>& still_wanted) override;
  [[nodiscard]] bool is_held() override;
  void release(std::span<const digest> in_flight) override;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace bloomery::detail

// A lease: a distributed lock on some digests of a filter in Redis, which lapses if its holder
// dies.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "bloomery/digest.hpp"
#include "bloomery/redis/address.hpp"

namespace bloomery::redis {
class router;
}

namespace bloomery::detail {

/// No filter can undo an insert. So a worker that must act once on each new key takes a lease on
/// the keys that tested absent, tests them again, acts, inserts them, and releases the lease. No
/// other worker acts on them while the lease holds, and a failure at any step leaves each key
/// absent or acted on.
///
/// A lease has its own connections, and a thread that renews it. The lease lapses within one
/// `client_options::timeout` after its process has died or has lost the server. Failures throw the
/// same exceptions as in `remote_filter`.
class lease {
 public:
  /// Leases with different `purpose`s never block each other.
  lease(const redis::address& where, std::string_view purpose);
  /// Starts from the nodes that `known` has discovered, since the one in the URL may have died.
  /// This lease lapses within `lifetime`, in place of the timeout.
  lease(const redis::router& known, std::string_view purpose, std::chrono::milliseconds lifetime);
  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;
  ~lease();

  /// Releases any digests that this lease holds, and takes `digests`, which may be none. Returns
  /// true once every earlier lease on any of them has ended. While it waits it polls
  /// `still_wanted`, and gives up and returns false as soon as `still_wanted` returns false.
  bool take(std::span<const digest> digests, const std::function<bool()>& still_wanted);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace bloomery::detail

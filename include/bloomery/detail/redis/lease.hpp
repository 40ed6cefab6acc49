// Exclusive use of some keys of a shared filter, for as long as its holder lives.
#pragma once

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

/// No filter can take an insert back. So a worker that must act on each new key takes a lease on
/// the keys that tested absent, tests them again, acts, inserts, and releases. No other worker acts
/// on them meanwhile, and a failure at any step leaves them absent or acted on.
///
/// A lease has connections of its own, and a thread that renews it. It lapses one
/// `client_options::timeout` after its process has died or lost the server. Calls throw as a
/// store's.
class lease {
 public:
  /// Leases of different purposes have nothing to do with each other.
  lease(const redis::address& where, std::string_view purpose);
  /// Begins with what `known` has learnt of a cluster, whose first node may have died since.
  lease(const redis::router& known, std::string_view purpose);
  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;
  ~lease();

  /// Takes the place of the lease that was held before, and waits until all earlier leases on any
  /// of the digests have ended. Meanwhile it asks `still_wanted` now and again, and returns false
  /// if not.
  /// To take none is to release it.
  bool take(std::span<const digest> digests, const std::function<bool()>& still_wanted);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace bloomery::detail

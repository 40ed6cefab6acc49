// A lease: a distributed lock on some digests of a filter in Redis, which lapses if its holder
// dies.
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

/// No filter can undo an insert. So a worker that must act once on each new key takes a lease on
/// the keys that tested absent, tests them again, acts, inserts them, and releases the lease. No
/// other worker acts on them meanwhile, and a failure at any step leaves each key absent or acted
/// on.
///
/// A lease has its own connections, and a thread that renews it. It lapses one
/// `client_options::timeout` after its process has died or has lost the server. Failures throw as
/// those of a `remote_filter` do.
class lease {
 public:
  /// Leases with different `purpose`s never block each other.
  lease(const redis::address& where, std::string_view purpose);
  /// Starts from the nodes that `known` has discovered, since the one in the URL may have died.
  lease(const redis::router& known, std::string_view purpose);
  lease(const lease&) = delete;
  lease& operator=(const lease&) = delete;
  ~lease();

  /// Releases any digests that it holds, and takes `digests`, which may be none. It waits until
  /// every earlier lease on any of them has ended. While it waits it polls `still_wanted`, and
  /// returns false as soon as that does.
  bool take(std::span<const digest> digests, const std::function<bool()>& still_wanted);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace bloomery::detail

// Keeps a failover from losing acknowledged writes, and reads from being stale: a reply counts only
// if it came from a primary, and a write only once that primary's online replicas have it.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <system_error>
#include <vector>

#include "connection.hpp"
#include "server_info.hpp"

namespace bloomery::redis {

/// Implements `client_options::wait_for_replicas`. Every pipeline of the commands that `router`
/// runs for its caller ends with `INFO replication`, because replicas come and go, and a proxy can
/// keep a client on a server that has been demoted. Only a write to a primary that has replicas
/// costs a further round trip, for WAIT. If the primary answers WAIT with an error, the replicas'
/// offsets in INFO take its place.
class replication_monitor {
 public:
  /// Appends `INFO replication`, which must be the last command of the node's pipeline.
  static void enqueue_info(connection& node);

  /// Reads the INFO reply of each of `nodes`, and waits for the replicas of those that are also in
  /// `written_nodes`. A node whose replies cannot be relied on discards them, so that its commands
  /// count as unanswered.
  ///
  /// If a node is a replica or its write was not acknowledged, returns the error that the caller is
  /// to throw if no retry succeeds by the deadline. Throws `errc::unknown_outcome` if the ACL
  /// forbids WAIT.
  [[nodiscard]] std::optional<std::system_error> confirm(std::span<connection* const> nodes,
                                                         std::span<connection* const> written_nodes,
                                                         clock::time_point deadline);

  /// Throws `errc::refused` if the latest INFO was refused, since a write could then not be
  /// confirmed.
  void check_can_confirm_writes() const;

  /// Returns whether any node had an online replica at its latest INFO.
  [[nodiscard]] bool any_replicas() const;

  /// Returns the node's history as of its latest INFO.
  [[nodiscard]] server_history history_of(const connection& node) const;

 private:
  /// Makes `status` the latest of `node`.
  void record(connection& node, replication_status status, clock::time_point deadline);

  /// Sends WAIT to `primaries`. Returns those whose online replicas did not all acknowledge.
  [[nodiscard]] std::vector<connection*> wait_for_replicas(std::vector<connection*> primaries,
                                                           clock::time_point deadline);

  std::map<const connection*, server_history> histories_;
  bool info_is_refused_ = false;
};

}  // namespace bloomery::redis

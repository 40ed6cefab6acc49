// What a server says of itself in its replies to INFO.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bloomery::redis {

/// The fields of `INFO server`. Each is empty if the server does not report it.
struct server_identity {
  std::string version;
  /// A random text that each start of the server draws.
  std::string run_id;

  [[nodiscard]] static server_identity parse(std::string_view info);

  /// Tells whether the version is known to be before 6.2.7. Such a server lets scripts write in
  /// spite of `min-replicas-to-write`.
  [[nodiscard]] bool is_too_old() const;
};

/// A point in a primary's replication stream.
struct replication_point {
  std::string id;
  std::uint64_t offset = 0;
};

/// The fields of `INFO replication`.
struct replication_status {
  bool is_replica = false;
  /// The end of the server's stream, if it reports one.
  std::optional<replication_point> latest;
  /// If the server was promoted from a replica, the end of what it got of its primary's stream.
  std::optional<replication_point> inherited;
  /// The offset that each online replica has acknowledged, or zero if that is not reported. A
  /// replica that is still in its initial sync is left out, as it is by WAIT.
  std::vector<std::uint64_t> replica_offsets;

  [[nodiscard]] static replication_status parse(std::string_view info);
};

/// What a server reported at one moment about where its data comes from.
struct server_history {
  std::string run_id;
  replication_status replication{};

  /// Tells whether this server is known to have all that the server of `earlier` had then. After a
  /// restart it may well have, but nothing shows it.
  [[nodiscard]] bool continues(const server_history& earlier) const;
};

}  // namespace bloomery::redis

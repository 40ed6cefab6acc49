// The Redis client as the filters see it. It sends each command to the server that has its key,
// whether a single server or a node of a cluster, follows MOVED and ASK redirects, and retries.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "bloomery/redis/address.hpp"
#include "command.hpp"
#include "connection.hpp"
#include "replication.hpp"
#include "reply.hpp"
#include "tls.hpp"

namespace bloomery::redis {

/// Keeps a connection to each known node, and the map from hash slots to nodes. Not thread-safe.
class router {
 public:
  /// Does not connect yet. Throws `std::invalid_argument` if a file for TLS cannot be used.
  explicit router(const address& url);
  /// The copy knows the same nodes and slot map, but opens connections of its own.
  router(const router& other);
  router& operator=(const router&) = delete;
  ~router() = default;

  /// Builds command number `index`. It is called once for each of 0, 1, ... in order, while the
  /// servers may already be running the earlier commands.
  using command_source = std::function<command(std::size_t index)>;

  /// Runs `count` commands as one *exchange*: pipelines them to all of their nodes at once, and
  /// retries those that it safely can until `client_options::timeout` has passed. Returns their
  /// replies in order, none of which is an error.
  ///
  /// A command of `effect::none` sees every earlier command of the exchange for its hash slot. With
  /// `client_options::wait_for_replicas`, every reply is from a primary, and that primary's online
  /// replicas have every write whose effect is not `effect::none`. A server that refuses INFO gets
  /// no such write, and its replies to reads are trusted.
  ///
  /// Throws `errc::unreachable`, `errc::unknown_outcome` or `errc::refused`, and `format_error` if
  /// a key holds a value of the wrong type. Any of the commands may have run by then.
  std::vector<reply> run(std::size_t count, const command_source& make_command);

  /// Runs one command as an exchange.
  reply run(const command& request);

  /// Returns one hash slot of each primary in the slot map, so that a command without a key can be
  /// sent to all.
  [[nodiscard]] std::vector<std::size_t> slot_of_each_primary();

  [[nodiscard]] const address& where() const noexcept { return url_; }

  /// Returns whether any node had an online replica when it last replied. Always false without
  /// `client_options::wait_for_replicas`.
  [[nodiscard]] bool any_replicas() const { return replication_.any_replicas(); }

  /// Returns the history that the node with `key` last reported. Without
  /// `client_options::wait_for_replicas` it has only the run id.
  [[nodiscard]] server_history history_of(std::string_view key);

 private:
  /// One try at running a command.
  struct attempt {
    std::size_t command_index;
    /// The target of a redirect. If null, `send_round` sets it to the owner of the command's slot.
    connection* node = nullptr;
    /// After an ASK redirect, the command has to follow an ASKING.
    bool needs_asking = false;
    /// The command's position in the pipeline of `node`.
    std::size_t position = 0;
  };

  /// The state of one call of `run`.
  struct exchange_state;

  void send_round(exchange_state& exchange);
  void collect_replies(exchange_state& exchange);
  void schedule_retries(exchange_state& exchange);
  [[nodiscard]] attempt next_attempt(const attempt& failed, const redisReply* error,
                                     std::size_t slot);

  void refresh_slot_map(clock::time_point deadline);
  [[nodiscard]] connection& next_slot_map_source();
  [[nodiscard]] connection& owner_of(std::size_t slot);
  [[nodiscard]] connection& find_or_add_node(detail::endpoint server, const connection& named_by);
  [[nodiscard]] bool is_cluster() const noexcept { return !slot_owners_.empty(); }

  address url_;
  tls_context tls_;
  /// The URL's server comes first. A deque keeps pointers to its elements valid as it grows.
  std::deque<connection> nodes_;
  std::vector<connection*> slot_owners_;  ///< The slot map. Empty unless this is a cluster.
  bool slot_map_is_stale_ = true;
  std::size_t slot_map_source_ = 0;  ///< The index of the node that was last asked for the map.
  bool any_node_has_replied_ = false;
  std::string last_failure_;  ///< Why the latest attempt failed, with the node's address.
  /// What this exchange throws at its deadline, in place of `errc::unreachable`: an error such as
  /// READONLY, which is retried in case a failover is under way, but may well be permanent.
  std::optional<std::system_error> error_at_deadline_;
  replication_monitor replication_;
};

}  // namespace bloomery::redis

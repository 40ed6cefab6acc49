// Gets each command to the server that has its key: one server, or the nodes of a cluster.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "bloomery/redis/address.hpp"
#include "command.hpp"
#include "connection.hpp"
#include "replication.hpp"
#include "reply.hpp"

namespace bloomery::redis {

class router {
 public:
  explicit router(const address& where);
  /// A copy knows the same servers, and has connections of its own.
  router(const router& other);
  router& operator=(const router&) = delete;
  ~router() = default;

  /// Is asked for commands 0, 1, ... in turn, while the servers work on the earlier ones.
  using command_source = std::function<command(std::size_t index)>;

  /// One exchange: the commands go to all of their nodes at once, and those that were not run are
  /// sent again until the deadline. Returns a reply for each, none of which is an error. Unless
  /// `client_options::wait_for_replicas` is off, each is final: see `replication`. No command of
  /// `effect::none` is answered from before an earlier command for its slot.
  std::vector<reply> run(std::size_t count, const command_source& make);
  reply run(const command& only);

  /// For commands that have no key, and are meant for all nodes.
  [[nodiscard]] std::vector<std::size_t> slot_of_each_primary();

  [[nodiscard]] const address& where() const noexcept { return where_; }
  [[nodiscard]] bool any_replicas() const { return replication_.any_replicas(); }

  /// Changes when the server that has the key is restarted or replaced, if it tells.
  [[nodiscard]] std::string run_at(std::string_view key) {
    return replication_.run_of(owner_of(slot_of(key)));
  }

 private:
  /// A command that has not been run yet.
  struct job {
    std::size_t index;
    connection* node = nullptr;  ///< Null for the owner of the command's slot.
    bool asking = false;
    std::size_t ticket = 0;
  };

  [[nodiscard]] connection& owner_of(std::size_t slot) {
    return owners_.empty() ? nodes_[0] : *owners_[slot];
  }
  void send(std::span<job> jobs, const std::function<const command&(std::size_t)>& command_at,
            clock::time_point deadline);
  [[nodiscard]] job retry_of(const job& failed, const redisReply* error, std::size_t slot);
  void learn_slots(clock::time_point deadline);
  [[nodiscard]] connection& next_informant();
  [[nodiscard]] connection& node_at(endpoint server, const connection& named_by);

  address where_;
  tls_context tls_;
  std::deque<connection> nodes_;     ///< The server of the URL comes first.
  std::vector<connection*> owners_;  ///< For each slot; empty unless this is a cluster.
  std::size_t informant_ = 0;
  bool slots_stale_ = true;
  bool ever_answered_ = false;
  std::string trouble_;  ///< Why the latest command had to wait.
  /// An error of this exchange that is waited out, but may well last.
  std::optional<std::system_error> lasting_;
  replication replication_;
};

}  // namespace bloomery::redis

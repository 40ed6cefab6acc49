// Checks each node's `INFO replication`, and waits for its replicas.
#include "replication.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "command.hpp"
#include "reply.hpp"

namespace bloomery::redis {
namespace {

constexpr std::string_view cannot_wait_message =
    "to wait for replicas, the server must have INFO and the user the ACL permissions +info and "
    "+wait; ?wait_for_replicas=0 skips the wait, and a failover can then lose changes";

/// Extends the node's pipeline by an INFO. Returns its text, which is empty if no reply comes.
std::string ask_info(connection& node, std::string_view section, clock::time_point deadline) {
  node.enqueue(argument_list().add("INFO", section));
  connection::await_replies(std::array{&node}, deadline);
  const reply info = node.take_last_reply();
  return std::string(info ? text_of(*info) : "");
}

/// Polls INFO until as many replicas as `written` had online have acknowledged the end of its
/// stream. Returns false if they do not by the deadline. Only WAIT makes replicas acknowledge at
/// once. Unasked, they do so once a second.
bool follow_offsets(connection& node, const replication_status& written,
                    clock::time_point deadline) {
  constexpr std::chrono::milliseconds poll_interval(10);
  if (!written.latest) return false;
  const auto has_write = [end = written.latest->offset](std::uint64_t offset) {
    return offset >= end;
  };
  for (;; std::this_thread::sleep_for(poll_interval)) {
    const auto now = replication_status::parse(ask_info(node, "replication", deadline));
    if (now.is_replica || !now.latest || now.latest->id != written.latest->id) return false;
    if (std::ranges::count_if(now.replica_offsets, has_write) >=
        std::ssize(written.replica_offsets)) {
      return true;
    }
  }
}

}  // namespace

void replication_monitor::enqueue_info(connection& node) {
  node.enqueue(argument_list().add("INFO", "replication"));
}

std::optional<std::system_error> replication_monitor::confirm(
    std::span<connection* const> nodes, std::span<connection* const> written_nodes,
    clock::time_point deadline) {
  std::optional<std::system_error> error;
  const auto reject_replies = [&error](connection& node, errc code, const std::string& reason) {
    node.discard_replies(reason);
    error.emplace(code, to_string(node.server()) + ": " + reason);
  };
  const auto was_written = [written_nodes](const connection* node) {
    return std::ranges::count(written_nodes, node) != 0;
  };

  std::vector<connection*> needing_wait;
  std::vector<connection*> with_lost_replica;
  for (connection* const node : nodes) {
    const reply info_reply = node->take_last_reply();
    if (!info_reply || is_transient_error(*info_reply)) {
      node->discard_replies(info_reply ? printable_error(*info_reply) : node->failure());
      continue;
    }
    info_is_refused_ = is_error_reply(*info_reply);
    // An error reply that is not transient has none of INFO's fields, so the node counts as a
    // primary without replicas.
    const replication_status& status = histories_[node].replication;
    const std::size_t previous_replicas = status.replica_offsets.size();
    record(*node, replication_status::parse(text_of(*info_reply)), deadline);
    if (status.replica_offsets.size() < previous_replicas) with_lost_replica.push_back(node);
    if (status.is_replica) {
      reject_replies(
          *node, errc::refused,
          "it is a replica, whose answers can be out of date; ?wait_for_replicas=0 accepts them");
    } else if (!status.replica_offsets.empty() && was_written(node)) {
      needing_wait.push_back(node);
    }
  }

  for (connection* const node : wait_for_replicas(std::move(needing_wait), deadline)) {
    reject_replies(*node, errc::unknown_outcome,
                   "not all of its replicas have confirmed the change");
  }
  // A replica that has left may have been promoted, and the node's address may now lead to it. So
  // reconnect, and repeat a pipeline that only read.
  for (connection* const node : with_lost_replica) {
    if (!was_written(node)) node->discard_replies("it has lost a replica");
    node->disconnect();
  }
  return error;
}

// A proxy can move a connection to another server, so the run id of the login is not trusted once
// the replication id changes.
void replication_monitor::record(connection& node, replication_status status,
                                 clock::time_point deadline) {
  server_history& history = histories_[&node];
  const std::optional<replication_point>& previous = history.replication.latest;
  if (!previous || !status.latest) {
    history.run_id = node.identity().run_id;
  } else if (status.latest->id != previous->id) {
    history.run_id = server_identity::parse(ask_info(node, "server", deadline)).run_id;
  }
  history.replication = std::move(status);
}

// Valkey leaves a client blocked in WAIT when a failover demotes the server, but refuses the next
// WAIT. So this sends a series of short WAITs, and not one that lasts until the deadline. Their
// timeouts double, because each one waits for a later replication offset.
std::vector<connection*> replication_monitor::wait_for_replicas(std::vector<connection*> primaries,
                                                                clock::time_point deadline) {
  using std::chrono::milliseconds;
  std::vector<connection*> unacknowledged;
  for (milliseconds wait_timeout(500); !primaries.empty(); wait_timeout *= 2) {
    const milliseconds time_left = std::chrono::ceil<milliseconds>(deadline - clock::now());
    // At least 1 ms, since WAIT takes 0 to mean for ever.
    const std::string timeout_argument =
        std::to_string(std::clamp(time_left, milliseconds(1), wait_timeout).count());
    for (connection* const node : primaries) {
      const std::size_t replica_count = histories_[node].replication.replica_offsets.size();
      node->enqueue(argument_list().add("WAIT", replica_count, timeout_argument));
    }
    connection::await_replies(primaries, deadline);
    for (connection* const node : std::exchange(primaries, {})) {
      const reply wait_reply = node->take_last_reply();
      const replication_status& written = histories_[node].replication;
      if (!wait_reply) {
        unacknowledged.push_back(node);
      } else if (error_prefix(*wait_reply) == "NOPERM") {
        fail_with(errc::unknown_outcome, cannot_wait_message);
      } else if (is_error_reply(*wait_reply)) {
        if (!follow_offsets(*node, written, deadline)) unacknowledged.push_back(node);
      } else if (integer_of(*wait_reply) < std::ssize(written.replica_offsets)) {
        (wait_timeout < time_left ? primaries : unacknowledged).push_back(node);
      }
    }
  }
  return unacknowledged;
}

void replication_monitor::check_can_confirm_writes() const {
  if (info_is_refused_) fail_with(errc::refused, cannot_wait_message);
}

bool replication_monitor::any_replicas() const {
  return std::ranges::any_of(histories_, [](const auto& entry) {
    return !entry.second.replication.replica_offsets.empty();
  });
}

server_history replication_monitor::history_of(const connection& node) const {
  const auto entry = histories_.find(&node);
  return entry == histories_.end() ? server_history{node.identity().run_id} : entry->second;
}

}  // namespace bloomery::redis

// Parses `INFO replication`, and waits for replicas with WAIT.
#include "replication.hpp"

#include <algorithm>
#include <chrono>
#include <string_view>
#include <utility>

#include "command.hpp"
#include "reply.hpp"

namespace bloomery::redis {
namespace {

constexpr std::string_view missing_acl_message =
    "to wait for replicas, the user needs the ACL permissions +info and +wait; "
    "?wait_for_replicas=0 skips the wait, and a failover can then lose changes";

/// Returns the rest of the line of `info` after `label`, or empty text if there is no such line.
std::string_view info_field(std::string_view info, std::string_view label) {
  const std::size_t start = info.find(label);
  if (start == std::string_view::npos) return {};
  info.remove_prefix(start + label.size());
  return info.substr(0, info.find('\r'));
}

/// Leaves out any replica that is still in its initial sync, since WAIT does not count those.
std::size_t count_online_replicas(std::string_view info) {
  constexpr std::string_view marker = ",state=online,";
  std::size_t count = 0;
  for (std::size_t position = info.find(marker); position != std::string_view::npos;
       position = info.find(marker, position + 1)) {
    ++count;
  }
  return count;
}

/// Returns whether a reply to WAIT lets the write count as done: `replica_count` replicas have
/// acknowledged it, or the server has no WAIT command.
bool wait_succeeded(const redisReply& wait_reply, std::size_t replica_count) {
  if (!is_error_reply(wait_reply)) {
    return std::cmp_greater_equal(integer_of(wait_reply), replica_count);
  }
  const std::string_view prefix = error_prefix(wait_reply);
  if (prefix == "NOPERM") fail_with(errc::unknown_outcome, missing_acl_message);
  // A server without WAIT replies ERR, with a text that varies. A demoted primary replies ERR too.
  const bool was_demoted =
      text_of(wait_reply).find("with replica instances") != std::string_view::npos;
  return prefix == "ERR" && !was_demoted;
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
    info_is_forbidden_ = error_prefix(*info_reply) == "NOPERM";
    // An error reply that is not transient has none of INFO's fields, so the node counts as a
    // primary without replicas.
    const std::string_view info = text_of(*info_reply);
    node_state& state = states_[node];
    const std::size_t previous_replicas =
        std::exchange(state.online_replicas, count_online_replicas(info));
    state.replication_id = info_field(info, "\nmaster_replid:");
    if (state.online_replicas < previous_replicas) with_lost_replica.push_back(node);
    if (info_field(info, "\nrole:") == "slave") {
      reject_replies(
          *node, errc::refused,
          "it is a replica, whose answers can be out of date; ?wait_for_replicas=0 accepts them");
    } else if (state.online_replicas != 0 && was_written(node)) {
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
      node->enqueue(argument_list().add("WAIT", states_[node].online_replicas, timeout_argument));
    }
    connection::await_replies(primaries, deadline);
    for (connection* const node : std::exchange(primaries, {})) {
      const reply wait_reply = node->take_last_reply();
      if (wait_reply && wait_succeeded(*wait_reply, states_[node].online_replicas)) continue;
      const bool can_retry = wait_reply && !is_error_reply(*wait_reply) && wait_timeout < time_left;
      (can_retry ? primaries : unacknowledged).push_back(node);
    }
  }
  return unacknowledged;
}

void replication_monitor::check_can_confirm_writes() const {
  if (info_is_forbidden_) fail_with(errc::refused, missing_acl_message);
}

bool replication_monitor::any_replicas() const {
  return std::ranges::any_of(states_,
                             [](const auto& entry) { return entry.second.online_replicas != 0; });
}

std::string replication_monitor::replication_id(const connection& node) const {
  const auto entry = states_.find(&node);
  return entry == states_.end() ? std::string() : entry->second.replication_id;
}

}  // namespace bloomery::redis

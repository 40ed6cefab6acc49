// The client's retry loop, and Redis Cluster's slot map and redirects.
//
// An exchange goes in rounds. Each round sends one pipeline to every node that has commands left,
// and the commands that fail or are redirected go into the next round.
#include "router.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <thread>
#include <utility>

namespace bloomery::redis {
namespace {

/// Sleeps before round number `round`, counted from 0, but not past `deadline`. The first three
/// rounds go at once, since a MOVED and then an ASK are normal. Then the delay doubles from 1 ms to
/// 128 ms.
void back_off_before_round(unsigned round, clock::time_point deadline) {
  constexpr unsigned immediate_rounds = 3;
  constexpr unsigned max_doublings = 7;
  if (round < immediate_rounds) return;
  const std::chrono::milliseconds delay(1 << std::min(round - immediate_rounds, max_doublings));
  std::this_thread::sleep_until(std::min(deadline, clock::now() + delay));
}

}  // namespace

struct router::exchange_state {
  exchange_state(std::size_t count, const command_source& source, clock::time_point end)
      : make_command(source), deadline(end), replies(count) {
    commands.reserve(count);
    for (std::size_t index = 0; index < count; ++index) pending.push_back({index});
  }

  /// Returns command number `index`, and builds it in the first round.
  const command& command_at(std::size_t index) {
    if (index == commands.size()) commands.push_back(make_command(index));
    return commands[index];
  }

  const command_source& make_command;
  clock::time_point deadline;
  std::vector<command> commands;
  std::vector<reply> replies;    ///< The latest reply to each command, or null.
  std::vector<attempt> pending;  ///< The attempts of this round, in the order of their commands.
};

router::router(const address& url) : url_(url), tls_(make_tls_context(url.options())) {
  nodes_.emplace_back(url.server(), url_, tls_);
}

router::router(const router& other)
    : url_(other.url_),
      tls_(other.tls_),
      slot_map_is_stale_(other.slot_map_is_stale_),
      any_node_has_replied_(other.any_node_has_replied_) {
  std::map<const connection*, connection*> copy_of;
  for (const connection& node : other.nodes_) {
    copy_of[&node] = &nodes_.emplace_back(node.server(), url_, tls_);
  }
  for (const connection* const owner : other.slot_owners_) slot_owners_.push_back(copy_of[owner]);
}

std::vector<reply> router::run(std::size_t count, const command_source& make_command) {
  const clock::time_point deadline = clock::now() + url_.options().timeout;
  exchange_state exchange(count, make_command, deadline);
  error_at_deadline_.reset();
  for (unsigned round = 0; !exchange.pending.empty(); ++round) {
    back_off_before_round(round, deadline);
    // If no server has ever replied, the URL is more likely mistyped than the server restarting.
    if (round != 0 && (clock::now() >= deadline || !any_node_has_replied_)) {
      throw error_at_deadline_.value_or(std::system_error(errc::unreachable, last_failure_));
    }
    // The refresh gets only half of the remaining time, in case the node that it asks hangs.
    if (slot_map_is_stale_) refresh_slot_map(deadline - (deadline - clock::now()) / 2);
    send_round(exchange);
    collect_replies(exchange);
    schedule_retries(exchange);
  }
  return std::move(exchange.replies);
}

reply router::run(const command& request) {
  return std::move(run(1, [&request](std::size_t) { return request; }).front());
}

std::vector<std::size_t> router::slot_of_each_primary() {
  if (slot_map_is_stale_) refresh_slot_map(clock::now() + url_.options().timeout);
  std::vector<std::size_t> slots{0};
  for (std::size_t slot = 1; slot < slot_owners_.size(); ++slot) {
    const auto has_same_owner = [&](std::size_t other) {
      return slot_owners_[other] == slot_owners_[slot];
    };
    if (std::none_of(slots.begin(), slots.end(), has_same_owner)) slots.push_back(slot);
  }
  return slots;
}

server_history router::history_of(std::string_view key) {
  return replication_.history_of(owner_of(hash_slot_of(key)));
}

/// Pipelines the pending commands and waits for the replies. Afterwards each attempt's node holds
/// its reply, if one came and can be relied on.
void router::send_round(exchange_state& exchange) {
  std::vector<connection*> used_nodes;
  std::vector<connection*> written_nodes;
  for (attempt& current : exchange.pending) {
    const command& request = exchange.command_at(current.command_index);
    if (current.node == nullptr) current.node = &owner_of(request.slot());
    if (request.side_effect() != effect::none) {
      replication_.check_can_confirm_writes();
      written_nodes.push_back(current.node);
    }
    if (std::ranges::count(used_nodes, current.node) == 0) {
      used_nodes.push_back(current.node);
      current.node->begin_pipeline();
    }
    if (current.needs_asking) current.node->enqueue(argument_list().add("ASKING"));
    current.position = current.node->enqueue(request.arguments(), request.side_effect());
  }

  const bool waits_for_replicas = url_.options().wait_for_replicas;
  if (waits_for_replicas) {
    for (connection* const node : used_nodes) replication_monitor::enqueue_info(*node);
  }
  connection::await_replies(used_nodes, exchange.deadline);
  if (std::ranges::any_of(used_nodes, &connection::has_replied)) any_node_has_replied_ = true;
  if (!waits_for_replicas) return;
  if (const auto error = replication_.confirm(used_nodes, written_nodes, exchange.deadline)) {
    error_at_deadline_ = error;
  }
}

/// Moves the round's replies from the nodes into `exchange`. Throws `errc::unknown_outcome` if a
/// non-idempotent write was sent and has no reply. That is checked before any error reply is looked
/// at, because it is the one failure after which the caller must not simply try again.
void router::collect_replies(exchange_state& exchange) {
  for (const attempt& sent : exchange.pending) {
    reply& received = exchange.replies[sent.command_index];
    received = sent.node->take_reply(sent.position);
    if (received) continue;
    if (is_cluster()) slot_map_is_stale_ = true;  // A replica may take over from the node.
    if (sent.node->was_sent(sent.position) &&
        exchange.commands[sent.command_index].side_effect() == effect::non_idempotent) {
      fail_with(errc::unknown_outcome, to_string(sent.node->server()), ": ", sent.node->failure());
    }
  }
}

/// Replaces the pending attempts with those of the next round. A command that failed is retried. So
/// is any later successful read in the same hash slot, since that read must see the failed
/// command's effect.
void router::schedule_retries(exchange_state& exchange) {
  std::map<std::size_t, attempt> retry_by_slot;
  for (const attempt& sent : std::exchange(exchange.pending, {})) {
    const redisReply* const received = exchange.replies[sent.command_index].get();
    const command& request = exchange.commands[sent.command_index];
    if (received == nullptr || is_error_reply(*received)) {
      exchange.pending.push_back(next_attempt(sent, received, request.slot()));
      retry_by_slot.insert_or_assign(request.slot(), exchange.pending.back());
    } else if (request.side_effect() == effect::none && retry_by_slot.contains(request.slot())) {
      attempt repeated_read = retry_by_slot.at(request.slot());  // Follows the same redirect.
      repeated_read.command_index = sent.command_index;
      exchange.pending.push_back(repeated_read);
    }
  }
}

/// Returns how to retry a command for `slot` that got the reply `error`. A null `error` means that
/// no reply came. Throws if no retry can help.
router::attempt router::next_attempt(const attempt& failed, const redisReply* error,
                                     std::size_t slot) {
  connection& node = *failed.node;
  const attempt at_slot_owner{failed.command_index};
  last_failure_ = to_string(node.server()) + ": " +
                  (error == nullptr ? node.failure() : printable_error(*error));
  if (error == nullptr) {
    if (node.was_refused()) fail_with(errc::refused, last_failure_);
    return at_slot_owner;
  }
  if (is_transient_error(*error)) return at_slot_owner;

  const std::string_view prefix = error_prefix(*error);
  // After a failover, the same host name soon leads to the new primary, which soon has replicas.
  if (prefix == "READONLY" || prefix == "NOREPLICAS") {
    error_at_deadline_.emplace(errc::refused, last_failure_);
    slot_map_is_stale_ = is_cluster();
    node.disconnect();
    return at_slot_owner;
  }
  // If ASKING itself was refused, as by an ACL, the command can still run once the slot has moved.
  const reply asking_reply = failed.needs_asking ? node.take_reply(failed.position - 1) : nullptr;
  if (asking_reply && is_error_reply(*asking_reply)) {
    error_at_deadline_.emplace(errc::refused, to_string(node.server()) +
                                                  ": a slot is moving, and ASKING got " +
                                                  printable_error(*asking_reply));
  }
  if (prefix == "WRONGTYPE") {
    detail::fail<format_error>(to_string(url_), " holds something that is not a filter");
  }

  // A redirect reads "MOVED SLOT HOST:PORT" or "ASK SLOT HOST:PORT". Only MOVED is permanent.
  const std::string_view text = text_of(*error);
  const std::optional<detail::endpoint> target =
      detail::parse_endpoint(text.substr(text.rfind(' ') + 1));
  if (!target || (prefix != "MOVED" && prefix != "ASK")) fail_with(errc::refused, last_failure_);
  connection& target_node = find_or_add_node(*target, node);
  if (prefix == "MOVED") {
    slot_owners_.resize(hash_slot_count, &nodes_[0]);
    slot_owners_[slot] = &target_node;
    slot_map_is_stale_ = true;  // Slots seldom move alone.
  }
  return {failed.command_index, &target_node, prefix == "ASK"};
}

/// Asks one node for CLUSTER SLOTS. The map stays stale if no reply comes.
void router::refresh_slot_map(clock::time_point deadline) {
  connection* const source = &next_slot_map_source();
  source->begin_pipeline();
  source->enqueue(argument_list().add("CLUSTER", "SLOTS"));
  connection::await_replies({&source, 1}, deadline);
  const reply ranges = source->take_last_reply();
  if (!ranges) return;
  any_node_has_replied_ = true;
  slot_map_is_stale_ = false;
  // The server is not in a cluster, or the ACL forbids the command. In that case MOVED redirects
  // fill in the map, one slot at a time.
  if (is_error_reply(*ranges)) return;

  slot_owners_.resize(hash_slot_count, &nodes_[0]);
  for (const redisReply* const range : elements_of(*ranges)) {
    // A range is its first slot, its last slot, its primary, and then its replicas. Those are added
    // as nodes too, so that they can be asked for the map if the primary dies.
    const auto fields = elements_of(*range, 3);
    connection* primary = nullptr;
    for (const redisReply* const member : fields.subspan(2)) {
      const auto host_and_port = elements_of(*member, 2);
      const auto port = static_cast<std::uint16_t>(integer_of(*host_and_port[1]));
      connection& node = find_or_add_node({std::string(text_of(*host_and_port[0])), port}, *source);
      if (primary == nullptr) primary = &node;
    }
    const auto first = static_cast<std::size_t>(integer_of(*fields[0]));
    const auto last =
        std::min(static_cast<std::size_t>(integer_of(*fields[1])), hash_slot_count - 1);
    for (std::size_t slot = first; slot <= last; ++slot) slot_owners_[slot] = primary;
  }
}

/// Picks nodes round-robin, since any one may be partitioned and have an old map. Skips those whose
/// last pipeline failed, unless that is all of them.
connection& router::next_slot_map_source() {
  for (std::size_t tried = 0; tried <= nodes_.size(); ++tried) {
    slot_map_source_ = (slot_map_source_ + 1) % nodes_.size();
    if (nodes_[slot_map_source_].failure().empty()) break;
  }
  return nodes_[slot_map_source_];
}

connection& router::owner_of(std::size_t slot) {
  return is_cluster() ? *slot_owners_[slot] : nodes_[0];
}

/// Returns the connection to `server`, an address in a reply from the node `named_by`.
connection& router::find_or_add_node(detail::endpoint server, const connection& named_by) {
  // In Redis Cluster, an empty host stands for the host of the node that replied.
  if (server.host.empty()) server.host = named_by.server().host;
  for (connection& node : nodes_) {
    if (node.server() == server) return node;
  }
  return nodes_.emplace_back(std::move(server), url_, tls_);
}

}  // namespace bloomery::redis

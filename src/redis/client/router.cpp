#include "router.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <thread>
#include <utility>

namespace bloomery::redis {
namespace {

/// A MOVED and then an ASK are normal, and need no pause.
constexpr unsigned prompt_rounds = 3;
/// Pauses double from 1 ms to 128 ms.
constexpr unsigned most_doublings = 7;

}  // namespace

router::router(const address& where) : where_(where), tls_(make_tls_context(where.options())) {
  nodes_.emplace_back(where.server(), where_, tls_);
}

router::router(const router& other)
    : where_(other.where_),
      tls_(other.tls_),
      slots_stale_(other.slots_stale_),
      ever_answered_(other.ever_answered_) {
  std::map<const connection*, connection*> own;
  for (const connection& node : other.nodes_) {
    own[&node] = &nodes_.emplace_back(node.server(), where_, tls_);
  }
  for (const connection* const owner : other.owners_) owners_.push_back(own[owner]);
}

std::vector<reply> router::run(std::size_t count, const command_source& make) {
  const clock::time_point deadline = clock::now() + where_.options().timeout;
  std::vector<reply> replies(count);
  std::vector<command> commands;
  std::vector<job> jobs;
  for (std::size_t index = 0; index < count; ++index) jobs.push_back({index});

  commands.reserve(count);
  const auto command_at = [&](std::size_t index) -> const command& {
    if (index == commands.size()) commands.push_back(make(index));
    return commands[index];
  };

  lasting_.reset();
  for (unsigned round = 0; !jobs.empty(); ++round) {
    if (round >= prompt_rounds) {
      const std::chrono::milliseconds pause(1 << std::min(round - prompt_rounds, most_doublings));
      std::this_thread::sleep_until(std::min(deadline, clock::now() + pause));
    }
    // A server that has never answered is more likely mistyped than restarting.
    if (round != 0 && (clock::now() >= deadline || !ever_answered_)) {
      throw lasting_.value_or(std::system_error(errc::unreachable, trouble_));
    }
    // Half of the time is kept back, in case the node that is asked has gone silent.
    if (slots_stale_) learn_slots(deadline - (deadline - clock::now()) / 2);
    send(jobs, command_at, deadline);

    // Doubt is reported before any other failure, since the caller must not just try again.
    for (const job& each : jobs) {
      replies[each.index] = each.node->take(each.ticket);
      if (replies[each.index]) continue;
      if (!owners_.empty()) slots_stale_ = true;  // A replica may take over.
      if (each.node->was_sent(each.ticket) && commands[each.index].does() == effect::once) {
        fail_with(errc::unknown_outcome, to_string(each.node->server()), ": ",
                  each.node->failure());
      }
    }
    std::map<std::size_t, job> put_off;  // By slot.
    for (const job& each : std::exchange(jobs, {})) {
      const redisReply* const answer = replies[each.index].get();
      const command& request = commands[each.index];
      if (answer == nullptr || !error_word(*answer).empty()) {
        jobs.push_back(retry_of(each, answer, request.slot()));
        put_off.insert_or_assign(request.slot(), jobs.back());
      } else if (request.does() == effect::none && put_off.contains(request.slot())) {
        jobs.emplace_back(put_off.at(request.slot())).index = each.index;
      }
    }
  }
  return replies;
}

reply router::run(const command& only) {
  return std::move(run(1, [&only](std::size_t) { return only; }).front());
}

std::vector<std::size_t> router::slot_of_each_primary() {
  if (slots_stale_) learn_slots(clock::now() + where_.options().timeout);
  std::vector<std::size_t> slots{0};
  for (std::size_t slot = 1; slot < owners_.size(); ++slot) {
    const auto has_same_owner = [&](std::size_t other) { return owners_[other] == owners_[slot]; };
    if (std::none_of(slots.begin(), slots.end(), has_same_owner)) slots.push_back(slot);
  }
  return slots;
}

/// One round. Afterwards each job's node has its reply, if one came and can be relied on.
void router::send(std::span<job> jobs, const std::function<const command&(std::size_t)>& command_at,
                  clock::time_point deadline) {
  std::vector<connection*> used;
  std::vector<connection*> changed;
  for (job& each : jobs) {
    const command& request = command_at(each.index);
    if (each.node == nullptr) each.node = &owner_of(request.slot());
    if (request.does() != effect::none) {
      replication_.check_may_change();
      changed.push_back(each.node);
    }
    if (std::ranges::count(used, each.node) == 0) {
      used.push_back(each.node);
      each.node->begin();
    }
    if (each.asking) each.node->enqueue(argument_list().add("ASKING"));
    each.ticket = each.node->enqueue(request.arguments());
  }
  const bool confirms = where_.options().wait_for_replicas;
  for (connection* const node : used) {
    if (confirms) replication::ask(*node);
  }
  connection::converse(used, deadline);
  ever_answered_ = ever_answered_ || std::ranges::any_of(used, &connection::answered);
  if (!confirms) return;
  if (const auto doubt = replication_.confirm(used, changed, deadline)) lasting_ = doubt;
}

/// How to go on after an `error`, or after no reply if that is null. Throws if there is no way.
router::job router::retry_of(const job& failed, const redisReply* error, std::size_t slot) {
  connection& node = *failed.node;
  trouble_ = to_string(node.server()) + ": " + (error == nullptr ? node.failure() : shown(*error));
  if (error == nullptr) {
    if (node.refused()) fail_with(errc::refused, trouble_);
    return {failed.index};
  }
  const std::string_view word = error_word(*error);
  if (is_temporary(word)) return {failed.index};
  // After a failover, the same name soon leads to the new primary, which soon has its replicas.
  if (word == "READONLY" || word == "NOREPLICAS") {
    lasting_.emplace(errc::refused, trouble_);
    slots_stale_ = !owners_.empty();
    node.hang_up();
    return {failed.index};
  }
  if (const reply asked = failed.asking ? node.take(failed.ticket - 1) : nullptr;
      asked && !error_word(*asked).empty()) {  // It can still work once the slot has moved.
    lasting_.emplace(errc::refused, to_string(node.server()) +
                                        ": a slot is moving, and ASKING got " + shown(*asked));
  }
  if (word == "WRONGTYPE") {
    detail::fail<format_error>(to_string(where_), " holds something that is not a filter");
  }
  const std::string_view text = text_of(*error);
  const std::optional<endpoint> target = detail::parse_endpoint(text.substr(text.rfind(' ') + 1));
  if (!target || (word != "MOVED" && word != "ASK")) fail_with(errc::refused, trouble_);

  connection& next = node_at(*target, node);
  if (word == "MOVED") {
    owners_.resize(slot_count, &nodes_[0]);
    owners_[slot] = &next;
    slots_stale_ = true;  // Slots seldom move alone.
  }
  return {failed.index, &next, word == "ASK"};
}

void router::learn_slots(clock::time_point deadline) {
  connection* const informant = &next_informant();
  informant->begin();
  const std::size_t ticket = informant->enqueue(argument_list().add("CLUSTER", "SLOTS"));
  connection::converse({&informant, 1}, deadline);
  const reply ranges = informant->take(ticket);
  if (!ranges) return;
  ever_answered_ = true;
  slots_stale_ = false;
  // This is no cluster, or the user may not ask: redirections then tell the slots one by one.
  if (!error_word(*ranges).empty()) return;

  owners_.resize(slot_count, &nodes_[0]);
  for (const redisReply* const range : elements_of(*ranges)) {
    // The first and the last slot, their primary, and its replicas, which can be asked if it dies.
    const auto fields = elements_of(*range, 3);
    connection* primary = nullptr;
    for (const redisReply* const member : fields.subspan(2)) {
      const auto host_and_port = elements_of(*member, 2);
      const auto port = static_cast<std::uint16_t>(integer_of(*host_and_port[1]));
      connection& node = node_at({std::string(text_of(*host_and_port[0])), port}, *informant);
      if (primary == nullptr) primary = &node;
    }
    const auto last = std::min(static_cast<std::size_t>(integer_of(*fields[1])), slot_count - 1);
    for (auto slot = static_cast<std::size_t>(integer_of(*fields[0])); slot <= last; ++slot) {
      owners_[slot] = primary;
    }
  }
}

/// The nodes take turns, since any one may be cut off from the news. Those that failed come last.
connection& router::next_informant() {
  for (std::size_t tried = 0; tried <= nodes_.size(); ++tried) {
    informant_ = (informant_ + 1) % nodes_.size();
    if (nodes_[informant_].failure().empty()) break;
  }
  return nodes_[informant_];
}

connection& router::node_at(endpoint server, const connection& named_by) {
  // That is how a node says "the host that you reached me by".
  if (server.host.empty()) server.host = named_by.server().host;
  for (connection& node : nodes_) {
    if (node.server() == server) return node;
  }
  return nodes_.emplace_back(std::move(server), where_, tls_);
}

}  // namespace bloomery::redis

// What makes a reply final: it came from a primary, whose replicas have any change that it reports.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "connection.hpp"
#include "reply.hpp"

namespace bloomery::redis {

/// Each round ends with INFO, since a proxy can keep a client on a server that has been demoted,
/// and replicas come and go. Only a change to a primary with replicas costs another round trip.
class replication {
 public:
  /// Ends the node's round.
  static void ask(connection& node) { node.enqueue(argument_list().add("INFO", "replication")); }

  /// Waits for the replicas of the `changed` ones among the nodes that were `asked`. A node whose
  /// replies are not final is made to withdraw them. Returns what to throw if that goes on.
  [[nodiscard]] std::optional<std::system_error> confirm(std::span<connection* const> asked,
                                                         std::span<connection* const> changed,
                                                         clock::time_point deadline) {
    std::optional<std::system_error> lasting;
    const auto reject = [&lasting](connection& node, errc code, const std::string& reason) {
      node.withdraw(reason);
      lasting.emplace(code, to_string(node.server()) + ": " + reason);
    };
    std::vector<connection*> waiting;
    std::vector<connection*> deserted;
    for (connection* const node : asked) {
      const reply answer = node->take_last();
      if (!answer || is_temporary(error_word(*answer))) {
        node->withdraw(answer ? shown(*answer) : node->failure());
        continue;
      }
      forbidden_ = error_word(*answer) == "NOPERM";
      const std::string_view info = text_of(*answer);  // An error has none of the fields.
      standing& known = standings_[node];
      const std::size_t before = std::exchange(known.replicas, online_replicas(info));
      known.run = field(info, "\nmaster_replid:");
      if (known.replicas < before) deserted.push_back(node);
      if (field(info, "\nrole:") == "slave") {
        reject(
            *node, errc::refused,
            "it is a replica, whose answers can be out of date; ?wait_for_replicas=0 takes them");
      } else if (known.replicas != 0 && std::ranges::count(changed, node) != 0) {
        waiting.push_back(node);
      }
    }
    for (connection* const node : unconfirmed(std::move(waiting), deadline)) {
      reject(*node, errc::unknown_outcome, "not all of its replicas have confirmed the change");
    }
    // The replica that has left may have been promoted, and the address then leads there.
    for (connection* const node : deserted) {
      if (std::ranges::count(changed, node) == 0) node->withdraw("it has lost a replica");
      node->hang_up();
    }
    return lasting;
  }

  /// Throws `errc::refused` if the user may not ask about the replicas.
  void check_may_change() const {
    if (forbidden_) fail_with(errc::refused, permit);
  }

  [[nodiscard]] bool any_replicas() const {
    return std::ranges::any_of(standings_,
                               [](const auto& each) { return each.second.replicas != 0; });
  }

  /// Differs after a restart or a failover. Empty if the server does not tell.
  [[nodiscard]] std::string run_of(const connection& node) { return standings_[&node].run; }

 private:
  static constexpr std::size_t nowhere = std::string_view::npos;
  static constexpr std::string_view permit =
      "to wait for replicas, the user needs the ACL permissions +info and +wait; "
      "?wait_for_replicas=0 does without, and a failover can then lose changes";

  /// Valkey leaves a client blocked in WAIT when a failover demotes the server, but refuses the
  /// next WAIT. So the time is spent in spans, which double because each aims at a later offset.
  [[nodiscard]] std::vector<connection*> unconfirmed(std::vector<connection*> waiting,
                                                     clock::time_point deadline) {
    using std::chrono::milliseconds;
    std::vector<connection*> failed;
    for (milliseconds span(500); !waiting.empty(); span *= 2) {
      const milliseconds left = std::chrono::ceil<milliseconds>(deadline - clock::now());
      const std::string limit = std::to_string(std::clamp(left, milliseconds(1), span).count());
      for (connection* const node : waiting) {
        node->enqueue(argument_list().add("WAIT", standings_[node].replicas, limit));
      }
      connection::converse(waiting, deadline);
      for (connection* const node : std::exchange(waiting, {})) {
        const reply waited = node->take_last();
        if (waited && is_confirmation(*waited, standings_[node].replicas)) continue;
        const bool may_yet = waited && error_word(*waited).empty() && span < left;
        (may_yet ? waiting : failed).push_back(node);
      }
    }
    return failed;
  }

  /// The value on the line of INFO that begins with `name`.
  static std::string_view field(std::string_view info, std::string_view name) {
    const std::size_t at = info.find(name);
    if (at == nowhere) return {};
    info.remove_prefix(at + name.size());
    return info.substr(0, info.find('\r'));
  }

  /// WAIT does not count a replica that is still getting its first copy.
  static std::size_t online_replicas(std::string_view info) {
    constexpr std::string_view online = ",state=online,";
    std::size_t count = 0;
    for (std::size_t at = info.find(online); at != nowhere; at = info.find(online, at + 1)) ++count;
    return count;
  }

  /// A server that lacks WAIT says ERR, in words of its own. So does one that has become a replica.
  static bool is_confirmation(const redisReply& waited, std::size_t replicas) {
    if (error_word(waited).empty()) return std::cmp_greater_equal(integer_of(waited), replicas);
    if (error_word(waited) == "NOPERM") fail_with(errc::unknown_outcome, permit);
    return error_word(waited) == "ERR" && text_of(waited).find("with replica instances") == nowhere;
  }

  struct standing {
    std::size_t replicas = 0;
    std::string run;
  };

  std::map<const connection*, standing> standings_;
  bool forbidden_ = false;
};

}  // namespace bloomery::redis

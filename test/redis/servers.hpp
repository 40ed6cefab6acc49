// Real Redis servers for tests and benchmarks: on loopback, on free ports, and gone afterwards.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"

namespace bloomery::test {

[[nodiscard]] inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// A forked process that ends with this object, or with its parent.
class child_process {
 public:
  /// The child exits with 0 after `work`, or with 1 if that throws.
  explicit child_process(const std::function<void()>& work);
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;
  ~child_process() { kill(); }

  void signal(int number) const;
  void kill();

  /// True if it exited with 0.
  bool wait();

 private:
  pid_t id_ = 0;
};

/// Whether redis-server is on the PATH.
[[nodiscard]] bool redis_server_installed();

/// Polls until `condition` holds. Throws, naming `what`, after a minute.
void wait_until(std::string_view what, const std::function<bool()>& condition);

/// A folder with ca.pem, and the certificates and keys that it signed: server.pem for 127.0.0.1,
/// named.pem for localhost, stranger.pem for another host, and client.pem. edwards.key is a key
/// of another type. They are made on first use.
[[nodiscard]] const std::filesystem::path& certificates();

class redis_server {
 public:
  enum class mode { single, cluster_node };

  enum class tls : bool { no, also };

  /// With TLS it has a second port, which is the one that a cluster's nodes announce.
  explicit redis_server(mode role = mode::single, tls secure = tls::no,
                        std::vector<std::string> settings = {});

  /// Starts it again on the same port, with what it last saved.
  void restart();
  [[nodiscard]] child_process& process() { return *process_; }

  [[nodiscard]] const std::string& port() const { return port_; }
  [[nodiscard]] std::string url(std::string_view name, std::string_view login = "") const;
  [[nodiscard]] const std::string& tls_port() const { return tls_port_; }
  /// With the test's authority as its `cacert`.
  [[nodiscard]] std::string tls_url(std::string_view name) const;

  /// Runs a command on a connection of its own. The reply's strings and numbers come in one flat
  /// list, and an error is thrown.
  std::vector<std::string> call(const std::vector<std::string>& arguments) const;
  [[nodiscard]] std::string ask(const std::vector<std::string>& arguments) const {
    return call(arguments).at(0);
  }

  /// The number after `field` in the output of INFO; zero if there is none.
  [[nodiscard]] double statistic(const std::string& field) const;

  /// The keys of the shards that this server has of a filter, in order.
  [[nodiscard]] std::vector<std::string> shard_keys(const std::string& name) const;

  /// Those of them that are a "string" or a "stream".
  [[nodiscard]] std::vector<std::string> keys_of_type(std::string_view type,
                                                      const std::string& name) const;

  /// Becomes a replica, and returns once it has loaded its copy.
  void follow(const redis_server& primary) const;

  /// Joins the cluster of `members`, which may include this server.
  void meet(const std::deque<redis_server>& members) const;

 private:
  [[nodiscard]] bool start();

  scratch_directory directory_;
  mode role_;
  std::vector<std::string> settings_;
  std::string port_;
  std::string bus_port_;
  std::string tls_port_;
  std::optional<child_process> process_;
};

/// Three primaries with a third of the slots each.
struct redis_cluster {
  explicit redis_cluster(redis_server::tls secure = redis_server::tls::no);

  /// A further node, which has no slots and is known to all the others.
  redis_server& add_node();

  /// Waits until every node knows all the others and serves requests.
  void settle() const;

  /// Moves the slot of a key, and calls `midway` once the key has moved but the slot has not.
  void migrate(const std::string& stored_key, const redis_server& from, const redis_server& to,
               const std::function<void()>& midway) const;

  std::deque<redis_server> nodes;
};

}  // namespace bloomery::test

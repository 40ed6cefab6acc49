#include "servers.hpp"

#include <arpa/inet.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <thread>
#include <utility>

#include <hiredis.h>

namespace bloomery::test {
namespace {

constexpr const char* loopback = "127.0.0.1";

std::string free_port() {
  const int probe = ::socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in place{};
  place.sin_family = AF_INET;
  ::inet_pton(AF_INET, loopback, &place.sin_addr);
  socklen_t size = sizeof place;
  auto* const generic = reinterpret_cast<sockaddr*>(&place);
  const bool found = ::bind(probe, generic, size) == 0 && ::getsockname(probe, generic, &size) == 0;
  ::close(probe);
  if (!found) throw std::runtime_error("no port is free");
  return std::to_string(ntohs(place.sin_port));
}

/// Turns this process into redis-server.
void become_server(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "redis-server");
  std::vector<char*> pointers(arguments.size() + 1);
  std::transform(arguments.begin(), arguments.end(), pointers.begin(),
                 [](std::string& each) { return each.data(); });
  ::execvp(pointers[0], pointers.data());
  throw std::system_error(errno, std::generic_category(), pointers[0]);
}

void flatten(const redisReply& part, std::vector<std::string>& out) {
  if (part.type == REDIS_REPLY_ERROR) throw std::runtime_error(part.str);
  if (part.type == REDIS_REPLY_INTEGER) out.push_back(std::to_string(part.integer));
  if (part.str != nullptr) out.emplace_back(part.str, part.len);
  for (std::size_t at = 0; at < part.elements; ++at) flatten(*part.element[at], out);
}

}  // namespace

child_process::child_process(const std::function<void()>& work) {
  std::fflush(nullptr);  // Or the child would print what is buffered a second time.
  id_ = ::fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ != 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    work();
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "child process: %s\n", failure.what());
    ::_exit(1);
  }
  ::_exit(0);
}

void child_process::signal(int number) const {
  if (id_ != 0) ::kill(id_, number);
}

void child_process::kill() {
  signal(SIGKILL);
  wait();
}

bool child_process::wait() {
  int status = -1;
  if (id_ != 0) ::waitpid(std::exchange(id_, 0), &status, 0);
  return status == 0;
}

bool redis_server_installed() {
  const auto ask_version = [] {
    if (std::freopen("/dev/null", "w", stdout) != nullptr) become_server({"--version"});
  };
  return child_process(ask_version).wait();
}

void wait_until(std::string_view what, const std::function<bool()>& condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) {
      throw std::runtime_error("gave up waiting for " + std::string(what));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

const std::filesystem::path& certificates() {
  static const scratch_directory folder;
  if (std::filesystem::exists(folder / "ca.pem")) return folder.path();
  const std::string script = "cd '" + folder.path().string() + R"sh(' &&
    make() { name=$1 && shift && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
      -days 2 -subj "/CN=$name" -keyout "$name.key" -out "$name.pem" "$@" 2>/dev/null; } &&
    leaf() { make "$1" -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext "subjectAltName=$2"; } &&
    make ca && leaf server IP:127.0.0.1 && leaf stranger DNS:other.example && leaf client DNS:client &&
    leaf named DNS:localhost && openssl genpkey -algorithm ed25519 -out edwards.key)sh";
  if (std::system(script.c_str()) != 0) throw std::runtime_error("openssl made no certificates");
  return folder.path();
}

redis_server::redis_server(mode role, tls secure, std::vector<std::string> settings)
    : role_(role), settings_(std::move(settings)) {
  // Another program can take a port between its choice and its use.
  wait_until("a free port", [&] {
    port_ = free_port();
    if (secure == tls::also) tls_port_ = free_port();
    bus_port_ = free_port();
    return start();
  });
}

void redis_server::restart() {
  wait_until("the former port", [this] { return start(); });
}

/// Judges by the log, so that nothing is sent to a port before it is known to be this server's.
bool redis_server::start() {
  process_.reset();
  const std::string log = directory_ / "log";
  set_contents(log, "");
  std::vector<std::string> arguments{"--bind",          loopback, "--port", port_,       "--dir",
                                     directory_.path(), "--save", "",       "--logfile", log};
  arguments.insert(arguments.end(), {"--repl-diskless-sync", "no"});
  arguments.insert(arguments.end(), settings_.begin(), settings_.end());
  if (role_ == mode::cluster_node) {
    arguments.insert(arguments.end(), {"--cluster-enabled", "yes", "--cluster-port", bus_port_});
  }
  if (!tls_port_.empty()) {
    arguments.insert(
        arguments.end(),
        {"--tls-port", tls_port_, "--tls-cluster", "yes", "--tls-auth-clients", "no",
         "--tls-cert-file", certificates() / "server.pem", "--tls-key-file",
         certificates() / "server.key", "--tls-ca-cert-file", certificates() / "ca.pem"});
  }
  process_.emplace([&] { become_server(arguments); });
  bool ready = false;
  wait_until("redis-server to start", [&] {
    const std::string lines = contents_of(log);
    ready = has(lines, "Ready to accept");
    return ready || has(lines, "already in use");
  });
  return ready;
}

std::string redis_server::url(std::string_view name, std::string_view login) const {
  return "redis://" + std::string(login) + loopback + ':' + port_ + '/' + std::string(name);
}

std::string redis_server::tls_url(std::string_view name) const {
  return std::string("rediss://") + loopback + ':' + tls_port_ + '/' + std::string(name) +
         "?cacert=" + (certificates() / "ca.pem").string();
}

std::vector<std::string> redis_server::call(const std::vector<std::string>& arguments) const {
  std::vector<const char*> pointers;
  std::vector<std::size_t> sizes;
  for (const std::string& each : arguments) {
    pointers.push_back(each.data());
    sizes.push_back(each.size());
  }
  const std::unique_ptr<redisContext, void (*)(redisContext*)> link(
      redisConnect(loopback, std::stoi(port_)), redisFree);
  const std::unique_ptr<void, void (*)(void*)> answer(
      redisCommandArgv(link.get(), static_cast<int>(sizes.size()), pointers.data(), sizes.data()),
      freeReplyObject);
  if (!answer) throw std::runtime_error(link->errstr);
  std::vector<std::string> flat;
  flatten(*static_cast<const redisReply*>(answer.get()), flat);
  return flat;
}

double redis_server::statistic(const std::string& field) const {
  const std::string all = ask({"INFO", "everything"});
  const std::size_t at = all.find('\n' + field);
  return at == std::string::npos ? 0 : std::stod(all.substr(at + field.size() + 2));
}

std::vector<std::string> redis_server::shard_keys(const std::string& name) const {
  std::vector<std::string> keys = call({"KEYS", "bloomery:" + name + ":*[0-9]"});
  std::sort(keys.begin(), keys.end());
  return keys;
}

std::vector<std::string> redis_server::keys_of_type(std::string_view type,
                                                    const std::string& name) const {
  std::vector<std::string> keys = shard_keys(name);
  std::erase_if(keys, [&](const std::string& each) { return ask({"TYPE", each}) != type; });
  return keys;
}

void redis_server::follow(const redis_server& primary) const {
  call({"REPLICAOF", loopback, primary.port_});
  // A primary may send nothing more before the replica's first report.
  primary.call({"SET", "followed by", port_});
  wait_until("the copy", [&] { return has(ask({"INFO", "replication"}), "link_status:up"); });
  primary.call({"DEL", "followed by"});
  wait_until("the stream", [&] { return ask({"EXISTS", "followed by"}) == "0"; });
}

void redis_server::meet(const std::deque<redis_server>& members) const {
  for (const redis_server& other : members) {
    if (&other != this) call({"CLUSTER", "MEET", loopback, other.port_, other.bus_port_});
  }
}

redis_cluster::redis_cluster(redis_server::tls secure) {
  constexpr int slots = 16384;
  constexpr int primaries = 3;
  for (int index = 0; index < primaries; ++index) {
    const redis_server& node = nodes.emplace_back(redis_server::mode::cluster_node, secure);
    node.call({"CLUSTER", "SET-CONFIG-EPOCH", std::to_string(index + 1)});
    node.call({"CLUSTER", "ADDSLOTSRANGE", std::to_string(slots * index / primaries),
               std::to_string(slots * (index + 1) / primaries - 1)});
    node.meet(nodes);
  }
  settle();
}

redis_server& redis_cluster::add_node() {
  redis_server& added = nodes.emplace_back(redis_server::mode::cluster_node);
  added.meet(nodes);
  settle();
  return added;
}

void redis_cluster::migrate(const std::string& stored_key, const redis_server& from,
                            const redis_server& to, const std::function<void()>& midway) const {
  const std::string slot = from.ask({"CLUSTER", "KEYSLOT", stored_key});
  const std::string target = to.ask({"CLUSTER", "MYID"});
  to.call({"CLUSTER", "SETSLOT", slot, "IMPORTING", from.ask({"CLUSTER", "MYID"})});
  from.call({"CLUSTER", "SETSLOT", slot, "MIGRATING", target});
  for (const std::string& each : from.call({"CLUSTER", "GETKEYSINSLOT", slot, "100"})) {
    from.call({"MIGRATE", "127.0.0.1", to.port(), each, "0", "60000"});
  }
  midway();
  to.call({"CLUSTER", "SETSLOT", slot, "NODE", target});
  for (const redis_server& node : nodes) {
    if (node.ask({"ROLE"}) == "master") node.call({"CLUSTER", "SETSLOT", slot, "NODE", target});
  }
}

void redis_cluster::settle() const {
  for (const redis_server& node : nodes) {
    wait_until("the cluster to form", [&] {
      const std::string info = node.ask({"CLUSTER", "INFO"});
      return has(info, "cluster_state:ok") && !has(node.ask({"CLUSTER", "NODES"}), "handshake") &&
             has(info, "cluster_known_nodes:" + std::to_string(nodes.size()));
    });
  }
}

}  // namespace bloomery::test

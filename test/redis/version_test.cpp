// Servers of other versions, as a relay in front of a real one pretends to be.
#include <array>
#include <memory>
#include <thread>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include "../../src/redis/client/router.hpp"
#include "common.hpp"

namespace bloomery::test {
namespace {

using boost::asio::ip::tcp;

/// Passes connections on to a server, and overwrites the version in its replies to INFO.
class version_relay {
 public:
  version_relay(const redis_server& server, const std::string& version)
      : server_(loopback(std::stoi(server.port()))),
        field_("redis_version:" + version + "\r\n"),
        process_([this] { accept_for_ever(); }) {}

  [[nodiscard]] redis::address where(const std::string& name) const {
    const std::string port = std::to_string(listener_.local_endpoint().port());
    return {"redis://127.0.0.1:" + port + '/' + name, patient};
  }

 private:
  using socket_pointer = std::shared_ptr<tcp::socket>;

  static tcp::endpoint loopback(int port) {
    return {boost::asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)};
  }

  [[noreturn]] void accept_for_ever() {
    for (;;) {
      const auto client = std::make_shared<tcp::socket>(listener_.accept());
      const auto server = std::make_shared<tcp::socket>(context_);
      server->connect(server_);
      std::thread(&version_relay::forward, this, client, server).detach();
      std::thread(&version_relay::forward, this, server, client).detach();
    }
  }

  void forward(const socket_pointer& from, const socket_pointer& to) const {
    std::array<char, 1 << 16> buffer{};
    for (boost::system::error_code error; !error;) {
      std::string bytes(buffer.data(), from->read_some(boost::asio::buffer(buffer), error));
      if (const std::size_t at = bytes.find("redis_version:"); at != std::string::npos) {
        bytes.replace(at, field_.size(), field_);
      }
      if (!error) boost::asio::write(*to, boost::asio::buffer(bytes), error);
    }
  }

  boost::asio::io_context context_;
  tcp::acceptor listener_{context_, loopback(0)};
  tcp::endpoint server_;
  std::string field_;
  child_process process_;
};

BOOST_FIXTURE_TEST_SUITE(versions, with_server)

BOOST_AUTO_TEST_CASE(a_server_before_6_2_7_takes_no_change_but_can_be_read) {
  shared_chain::create(where, 100, exact_rate).insert(1);
  for (const char* const version : {"6.2.6", "6.0.20", "5.10.14"}) {
    const version_relay old(server, version);
    for (const char* const name : {"f", "f?wait_for_replicas=0"}) {
      auto shared = shared_chain::open(old.where(name));
      const std::string message = check_fails(errc::refused, [&] { return shared.insert(2); });
      BOOST_CHECK(has(message, "6.2.7 or later, and it has " + std::string(version)));
      // The refusal has closed the connection, so this change is the first command of a new one.
      check_fails(errc::refused, [&] { return shared.insert(2); });
      BOOST_CHECK(!shared.may_contain(2));
      BOOST_CHECK(pulled<shared_chain>(old.where(name)).may_contain(1));
    }
    check_fails(errc::refused, [&] { return shared_compact::create(old.where("g"), 100, 0.01); });
    check_fails(errc::refused, [&] { return redis::drop(old.where("f")); });
    BOOST_CHECK_EQUAL(server.ask({"DBSIZE"}), "2");
  }
}

BOOST_AUTO_TEST_CASE(a_later_or_unknown_version_takes_changes) {
  for (const char* const version : {"6.2.7", "6.2.14", "6.10.0", "10.0.0", "other"}) {
    const version_relay relay(server, version);
    BOOST_CHECK(shared_chain::create(relay.where(version), 100, 0.01).insert(1));
  }
}

BOOST_AUTO_TEST_CASE(an_error_that_redis_6_wraps_is_treated_as_the_bare_one) {
  redis::router servers(where);
  const auto fail_once = [&](const std::string& error) {
    redis::command script = redis::command::script(
        R"(if redis.call('INCR', KEYS[1]) > 1 then return 2 end
        return redis.error_reply('ERR Error running script (call to f_0): @user_script:1: ' .. ARGV[1]))",
        error, redis::effect::non_idempotent);
    return redis::integer_of(*servers.run(script.add(error)));
  };
  BOOST_CHECK_EQUAL(
      fail_once("@user_script: 1: -READONLY You can't write against a read only replica."), 2);
  BOOST_CHECK_EQUAL(fail_once("@user_script: 1: -NOREPLICAS Not enough good replicas to write."),
                    2);
  check_throws<format_error>([&] {
    return fail_once("WRONGTYPE Operation against a key holding the wrong kind of value");
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

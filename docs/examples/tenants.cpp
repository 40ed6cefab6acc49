// A service that keeps two filters for each tenant in a Boost archive. Its first release guessed a
// capacity. Its second release reads the same archive, and lets the tenant that outgrew the guess
// grow on.
#include <iostream>
#include <map>
#include <sstream>
#include <string>

#include <bloomery/bloomery.hpp>
#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/map.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/version.hpp>

using namespace bloomery;

namespace first_release {

struct tenant {
  counting_filter<std::string> sessions{1'000, 0.01};

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& sessions;
  }
};

}  // namespace first_release

struct tenant {
  scalable_counting_filter<std::string, layout::classic> sessions;  // It was a counting_filter.
  compact_filter<std::string> blocked;  // It is new, and tiny while it has few keys.

  template <class Archive>
  void serialize(Archive& archive, unsigned version) {
    archive& sessions;
    if (version >= 1) archive& blocked;
  }
};
BOOST_CLASS_VERSION(tenant, 1)

namespace {

template <class Tenant>
std::string to_archive(const std::map<std::string, Tenant>& tenants) {
  std::ostringstream bytes;
  boost::archive::binary_oarchive(bytes) << tenants;
  return bytes.str();
}

std::map<std::string, tenant> from_archive(const std::string& archived) {
  std::map<std::string, tenant> tenants;
  std::istringstream bytes(archived);
  boost::archive::binary_iarchive(bytes) >> tenants;
  return tenants;
}

std::string session(int number) { return "session-" + std::to_string(number); }

std::string run_first_release() {
  std::map<std::string, first_release::tenant> tenants;
  for (int i = 0; i < 5; ++i) tenants["bakery"].sessions.insert(session(i));
  for (int i = 0; i < 1'300; ++i) tenants["airline"].sessions.insert(session(i));
  for (const auto& [name, each] : tenants) {
    if (each.sessions.stats().overfull)
      std::cout << name << " has outgrown its " << each.sessions << '\n';
  }
  return to_archive(tenants);
}

std::string run_second_release(const std::string& archived) {
  std::map<std::string, tenant> tenants = from_archive(archived);
  auto& sessions = tenants["airline"].sessions;
  for (int i = 1'300; i < 50'000; ++i) sessions.insert(session(i));
  std::cout << "airline errs at most " << sessions.error_rate_bound() << '\n';
  for (int i = 0; i < 1'000; ++i) sessions.erase(session(i));  // The first release stored these.
  tenants["bakery"].blocked.insert("203.0.113.7");
  return to_archive(tenants);
}

}  // namespace

int main() try {
  const auto tenants = from_archive(run_second_release(run_first_release()));
  for (const auto& [name, each] : tenants) {
    std::cout << name << "\n  " << each.sessions << "\n  " << each.blocked << '\n';
  }
  int lost = 0;
  for (int i = 1'000; i < 50'000; ++i) {
    if (!tenants.at("airline").sessions.may_contain(session(i))) ++lost;
  }
  std::cout << lost << " sessions were lost\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

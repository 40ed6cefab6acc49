// Key types of your own, and a filter that is saved as a member of your class.
#include <cstdint>
#include <iostream>
#include <sstream>
#include <string>
#include <tuple>

#include <boost/archive/xml_iarchive.hpp>
#include <boost/archive/xml_oarchive.hpp>
#include <boost/serialization/string.hpp>

#include <bloomery/bloomery.hpp>

// Hashed through Boost.ContainerHash. A filter of these opens only where boost::hash is the same.
struct endpoint {
  std::string host;
  std::uint16_t port;
};

std::size_t hash_value(const endpoint& key) {
  std::size_t combined = 0;
  boost::hash_combine(combined, key.host);
  boost::hash_combine(combined, key.port);
  return combined;
}

// Hashed field by field by Bloomery itself. A filter of these opens anywhere.
struct account {
  std::string site;
  std::uint64_t number;
};

auto key_fields(const account& key) { return std::tie(key.site, key.number); }

struct monitor {
  std::string name;
  bloomery::counting_filter<endpoint> down{1'000, 0.001};
  bloomery::scalable_filter<account> warned{1'000, 0.001};

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& BOOST_SERIALIZATION_NVP(name);
    archive& BOOST_SERIALIZATION_NVP(down);
    archive& BOOST_SERIALIZATION_NVP(warned);
  }
};

int main() {
  monitor before{"north"};
  before.down.insert({"db.example", 5432});
  before.warned.insert({"shop.example", 42});

  std::stringstream stream;
  boost::archive::xml_oarchive(stream) << boost::serialization::make_nvp("monitor", before);
  monitor after;
  boost::archive::xml_iarchive(stream) >> boost::serialization::make_nvp("monitor", after);

  std::cout << after.name << ": " << after.down.may_contain({"db.example", 5432}) << ' '
            << after.down.may_contain({"db.example", 80}) << ' '
            << after.warned.may_contain({"shop.example", 42}) << '\n';
}

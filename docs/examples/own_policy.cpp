// A hasher of your own: host names are the same key in either case.
#include <iostream>
#include <string>
#include <string_view>

#include <bloomery/bloomery.hpp>

struct host_hasher {
  static constexpr std::string_view name = "host-1";  // Stored with the filter.

  bloomery::digest operator()(std::string host, bloomery::seed salt) const {
    for (char& letter : host) {
      if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    }
    return bloomery::default_hasher{}(host, salt);
  }
};

using host_filter = bloomery::blocked_filter<std::string, host_hasher>;

int main() {
  host_filter hosts(1'000, 0.001);
  hosts.insert("Example.COM");
  std::cout << hosts.may_contain("example.com") << ' ' << hosts.may_contain("example.org") << '\n';
}

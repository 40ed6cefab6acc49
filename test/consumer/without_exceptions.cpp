// A caller that is built with -fno-exceptions. It prints "1 1 1 1", and then meets an error, which
// has to end it.
#include <iostream>

#include <bloomery/bloomery.hpp>

int main() {
  using namespace bloomery;
  const auto round_trip = []<class Filter>(Filter filter) {
    filter.insert_many({1U, 2U});
    save(filter, "without_exceptions.bloom");
    attach<Filter>("without_exceptions.bloom", 10, 0.01).insert(3U);
    return map<Filter>("without_exceptions.bloom").may_contain_many({1U, 2U, 3U}).all();
  };
  std::cout << round_trip(compact_filter<unsigned>()) << ' '
            << round_trip(counting_filter<unsigned>()) << ' '
            << round_trip(scalable_filter<unsigned>()) << ' '
            << round_trip(concurrent_filter<unsigned>()) << std::endl;
  return standard_filter<unsigned>().insert(-1) ? 0 : 1;
}

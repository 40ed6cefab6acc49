// Prints, under the Boost that it is built with: the fingerprint that a filter of UUIDs stores, a
// UUID's digest by `hash_value`, and its digest by `uuid_hasher`.
#include <iostream>
#include <numeric>

#include "bloomery/policy/uuid.hpp"

int main() {
  using namespace bloomery;
  boost::uuids::uuid id{};
  std::iota(id.begin(), id.end(), std::uint8_t{1});
  std::cout << default_hasher::identity<boost::uuids::uuid>().fingerprint << ' '
            << default_hasher{}(id, {}).value << ' ' << uuid_hasher{}(id, {}).value << '\n';
}

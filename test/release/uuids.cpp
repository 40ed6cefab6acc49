// Prints, under the Boost that it is built with: the fingerprint that an earlier release's filter
// of UUIDs has, a UUID's digest in that, and all that a new filter of UUIDs or wide text depends
// on.
#include <iostream>
#include <numeric>

#include <boost/uuid/uuid.hpp>

#include "bloomery/detail/key_hashing.hpp"

int main() {
  using namespace bloomery;
  boost::uuids::uuid id{};
  std::iota(id.begin(), id.end(), std::uint8_t{1});
  using key = std::pair<boost::uuids::uuid, std::wstring>;
  const detail::key_hashing<key, default_hasher, digest> as_in_a_new_filter;
  std::cout << default_hasher::identity<boost::uuids::uuid>().fingerprint << ' '
            << default_hasher{}(id, {}).value << ' ' << as_in_a_new_filter(key(id, L"text")).value
            << '/' << identity_of<default_hasher, key>().fingerprint << '\n';
}

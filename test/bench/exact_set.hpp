// What a program would use instead of a filter, with a filter's member names.
#pragma once

#include <boost/version.hpp>
#if BOOST_VERSION >= 108100
#include <cstdint>

#include <boost/unordered/unordered_flat_set.hpp>

namespace bloomery::bench {

struct exact_set {
  boost::unordered_flat_set<std::uint64_t> set;

  exact_set(std::uint64_t capacity, double /*rate*/) { set.reserve(capacity); }
  void insert(std::uint64_t key) { set.insert(key); }
  void erase(std::uint64_t key) { set.erase(key); }
  [[nodiscard]] bool may_contain(std::uint64_t key) const { return set.contains(key); }
  /// A group is 15 keys and 16 bytes of marks.
  [[nodiscard]] std::uint64_t size_bytes() const { return (set.bucket_count() + 1) / 15 * 136; }
};

}  // namespace bloomery::bench
#endif

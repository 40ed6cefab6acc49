// Boost.Bloom as a contender, compiled once for each build.
#include <memory>

#include <boost/version.hpp>
#if BOOST_VERSION >= 109100
#include <boost/bloom.hpp>
#endif

#include "bloomery/policy/allocator.hpp"
#include "contender.hpp"

namespace bloomery::bench {

#if BOOST_VERSION >= 109100
namespace {

/// A type of this build alone, so that the linker cannot mix its filters' code with another's.
template <class T, template <class> class Base>
struct local_allocator : Base<T> {
  template <class U>
  struct rebind {
    using other = local_allocator<U, Base>;
  };
};

template <class Key, std::size_t K, class Subfilter, class Allocator>
struct boost_filter {
  boost::bloom::filter<Key, K, Subfilter, 0, boost::hash<Key>, Allocator> filter;

  explicit boost_filter(sizing size) : filter(size.capacity, size.error_rate) {}

  [[gnu::always_inline]] void insert(const Key& key) { filter.insert(key); }
  [[nodiscard, gnu::always_inline]] bool may_contain(const Key& key) const {
    return filter.may_contain(key);
  }
  [[gnu::always_inline]] void insert_many(std::span<const Key> keys) {
    filter.insert(keys.begin(), keys.end());
  }
  [[gnu::always_inline]] void may_contain_many(std::span<const Key> keys,
                                               std::span<bool> answers) const {
    bool* next = answers.data();
    filter.may_contain(keys.begin(), keys.end(), [&](const Key&, bool found) { *next++ = found; });
  }
  [[nodiscard]] std::uint64_t size_bytes() const { return filter.capacity() / 8; }
  [[nodiscard]] std::span<std::byte> bytes() {
    return std::as_writable_bytes(std::span(filter.array().data(), filter.array().size()));
  }
};

template <class Key, class Allocator, std::size_t Classic, std::size_t Blocked>
contender_ptr<Key> make_with_probes(family kind, sizing size) {
  using classic = boost_filter<Key, Classic, boost::bloom::block<unsigned char, 1>, Allocator>;
  using blocked = boost_filter<Key, 1, boost::bloom::fast_multiblock32<Blocked>, Allocator>;
  return kind == family::blocked ? adapt<Key, form::batch, form::single>(blocked(size))
                                 : adapt<Key, form::batch, form::single>(classic(size));
}

/// Its probes are a template argument: these suit 1% and 0.01%.
template <class Key, class Allocator>
contender_ptr<Key> make_with(family kind, sizing size) {
  return size.error_rate > 0.001 ? make_with_probes<Key, Allocator, 7, 8>(kind, size)
                                 : make_with_probes<Key, Allocator, 13, 13>(kind, size);
}

}  // namespace

template <class Key, build Build>
contender_ptr<Key> make_peer(family kind, sizing size, bool huge_pages) {
  return huge_pages ? make_with<Key, local_allocator<unsigned char, aligned_allocator>>(kind, size)
                    : make_with<Key, local_allocator<unsigned char, std::allocator>>(kind, size);
}
#else
template <class Key, build Build>
contender_ptr<Key> make_peer(family /*kind*/, sizing /*size*/, bool /*huge_pages*/) {
  return nullptr;
}
#endif

template contender_ptr<std::uint64_t> make_peer<std::uint64_t, BENCH_BUILD>(family, sizing, bool);
template contender_ptr<std::string> make_peer<std::string, BENCH_BUILD>(family, sizing, bool);

}  // namespace bloomery::bench

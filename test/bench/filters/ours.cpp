// Bloomery's filters as contenders, compiled once for each build.
#include "bloomery/counting_filter.hpp"
#include "bloomery/scalable_counting_filter.hpp"
#include "bloomery/scalable_filter.hpp"
#include "bloomery/window_filter.hpp"
#include "contender.hpp"

namespace bloomery::bench {
namespace {

/// A type of this build alone, so that the linker cannot mix its filters' code with another's.
template <class T>
struct local_allocator : aligned_allocator<T> {
  using aligned_allocator<T>::aligned_allocator;
};

template <class Key, class Layout, class Cell>
using fixed =
    basic_filter<Key, Layout, Cell, default_hasher, storage::owned<local_allocator<word>>>;

template <class Filter>
contender_ptr<typename Filter::key_type> make(sizing size) {
  return adapt<typename Filter::key_type, form::batch, form::single>(
      Filter(size.capacity, size.error_rate));
}

}  // namespace

template <class Key, build Build>
contender_ptr<Key> make_ours(family kind, sizing size) {
  if (kind == family::blocked) return make<fixed<Key, layout::blocked, cell::bit>>(size);
  if (kind == family::standard) return make<fixed<Key, layout::classic, cell::bit>>(size);
  if constexpr (std::integral<Key> && Build == build::plain) {
    if (kind == family::partitioned) return make<fixed<Key, layout::partitioned, cell::bit>>(size);
    if (kind == family::counting) return make<counting_filter<Key>>(size);
    if (kind == family::blocked_counting) return make<counting_filter<Key, layout::blocked>>(size);
    if (kind == family::scalable) return make<scalable_filter<Key>>(size);
    if (kind == family::scalable_counting) return make<scalable_counting_filter<Key>>(size);
    if (kind == family::window) return make<window_filter<Key>>(size);
  }
  return nullptr;
}

template contender_ptr<std::uint64_t> make_ours<std::uint64_t, BENCH_BUILD>(family, sizing);
template contender_ptr<std::string> make_ours<std::string, BENCH_BUILD>(family, sizing);

}  // namespace bloomery::bench

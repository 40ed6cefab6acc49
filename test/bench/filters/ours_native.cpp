#include "ours.hpp"

namespace bloomery::bench {
namespace {

/// The default allocator as a type of this file, so that the linker cannot mix these filters' code
/// with that of the plain -O2 ones.
template <class T>
struct local_allocator : aligned_allocator<T> {
  using aligned_allocator<T>::aligned_allocator;
};

}  // namespace

template <class Key>
contender_ptr<Key> make_ours_native(family kind, sizing size) {
  // The batch form only fills the filter.
  return make_family<Key, local_allocator<word>, form::batch, form::single>(kind, size);
}

template contender_ptr<std::uint64_t> make_ours_native(family, sizing);
template contender_ptr<std::string> make_ours_native(family, sizing);

}  // namespace bloomery::bench

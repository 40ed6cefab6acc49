#include "ours.hpp"

namespace bloomery::bench {

template <class Key>
contender_ptr<Key> make_ours(family kind, sizing size) {
  return make_family<Key, default_allocator, form::batch>(kind, size);
}

template contender_ptr<std::uint64_t> make_ours(family, sizing);
template contender_ptr<std::string> make_ours(family, sizing);

}  // namespace bloomery::bench

// Finds the `remote_type` of a descriptor at run time. It is a file of its own because it needs the
// registry, and so links every kind.
#include "bloomery/detail/any/registry.hpp"
#include "bloomery/detail/redis/remote_filter.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery::detail {
namespace {

template <layout_policy Layout>
layout_functions functions_of(const descriptor& description) {
  return has_counters(description) ? layout_functions::of<Layout, cell::counter>()
                                   : layout_functions::of<Layout, cell::bit>();
}

layout_functions built_in_layout(const descriptor& description) {
  if (description.layout == layout::classic::name)
    return functions_of<layout::classic>(description);
  if (description.layout == layout::partitioned::name)
    return functions_of<layout::partitioned>(description);
  if (description.layout == layout::blocked::name)
    return functions_of<layout::blocked>(description);
  return {};  // The kind has no layout.
}

}  // namespace

remote_type remote_type::of_built_in(const descriptor& description) {
  const registered_kind& registered = kind_of(description);
  check_redis_can_keep(registered);
  return {std::string(registered.name), registered.can, built_in_layout(description)};
}

}  // namespace bloomery::detail

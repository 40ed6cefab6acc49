// A filter in Redis has the members of its local filter, except those that need all of the cells.
#include <tuple>

#include "common.hpp"
#include "support/filter_members.hpp"

namespace bloomery::test {

using shared_variants =
    std::tuple<shared_bits, shared_counters, shared_chain, shared_expiring, shared_compact>;

BOOST_FIXTURE_TEST_CASE_TEMPLATE(a_shared_filter_has_the_members_of_its_local_one, Shared,
                                 shared_variants, with_server) {
  typename Shared::local_type local(2000, 0.01, seed{3});
  local.insert_many(random_keys(3000));
  redis::push(local, where);
  auto shared = Shared::open(where);
  check_has_members_of(local, shared, local,
                       {"get_allocator", "bits", "to_bits", "saturated_counters",
                        "estimated_union_size", "estimated_intersection_size", "merge", "intersect",
                        "fold", "reserve", "shrink_to_fit", "optimize"});
}

}  // namespace bloomery::test

#include <memory>

#include "bloomery/any_filter.hpp"
#include "bloomery/blocked_filter.hpp"
#include "bloomery/scalable_filter.hpp"
#include "bloomery/standard_filter.hpp"
#include "heat.hpp"
#include "tables.hpp"

namespace bloomery::bench {
namespace {

/// In cache, where a call's overhead shows most.
template <class Filter>
void time_kind(const std::string& name, std::vector<row>& rows) {
  using its_key = typename Filter::key_type;
  constexpr std::size_t count = 100'000;
  heat<its_key> filters(count, count);
  const Filter empty(count, 0.01);
  filters.enter("known", adapt<its_key, form::batch>(empty));
  filters.enter("any", adapt<its_key, form::batch>(any_filter<its_key>(empty)));
  filters.run(quick() ? 41 : 101);
  for (const std::string work : {"insert", "hit", "miss"}) {
    rows.push_back({detail::text(name, ", ", work), filters.best("any", work),
                    filters.best("known", work), 0.95});
  }
}

}  // namespace

void erased_against_known() {
  std::vector<row> rows;
  time_kind<blocked_filter<std::uint64_t>>("blocked", rows);
  time_kind<standard_filter<std::uint64_t>>("standard", rows);
  time_kind<scalable_filter<std::uint64_t>>("scalable", rows);
  time_kind<blocked_filter<std::string>>("blocked, URLs", rows);
  print_table("any_filter, batch, L2", "The filter's own type", rows);
}

}  // namespace bloomery::bench

// Copies and snapshots of a compact filter's contents.
#include "snapshots.hpp"

#include "../inspect/contents.hpp"

namespace bloomery::detail::compact {

filter_snapshot copy_contents(const filter_root& source, const compact_policy& policy) {
  const root_reader reader(&source);
  filter_snapshot copy{{}, reader.settings};
  if (reader.array != nullptr) copy.array = reader.array->copy(policy);
  for_each_table(reader.state, [&](const hash_table& table) {
    if (policy.is_view()) {
      copy.tables.push_back(table);
    } else {
      copy.tables.push_back(reader.state->policy.is_view() ? checked_copy(table, policy)
                                                           : table.copy(policy));
    }
  });
  return copy;
}

filter_snapshot snapshot_of(const filter_root& source) {
  if (source.lock || source.array) return copy_contents(source, heap_policy());
  return {{.tables = source.state->all_tables()}, source.settings};
}

filter_snapshot validated_snapshot(const filter_root& source) {
  const bool is_view_of_tables = !source.lock && source.state && source.state->policy.is_view();
  return is_view_of_tables ? copy_contents(source, heap_policy()) : snapshot_of(source);
}

}  // namespace bloomery::detail::compact

// Copies and snapshots of a compact filter's tables.
#include "snapshots.hpp"

#include "../inspect/contents.hpp"

namespace bloomery::detail::compact {

table_list copy_tables(const filter_state& source, const compact_policy& policy) {
  table_list tables;
  for_each_table(&source, [&](const hash_table& table) {
    if (policy.is_view()) {
      tables.push_back(table);
    } else {
      tables.push_back(source.policy.is_view() ? checked_copy(table, policy) : table.copy(policy));
    }
  });
  return tables;
}

table_list snapshot_tables(const filter_state& source) {
  return source.policy.concurrent ? copy_tables(source, heap_policy()) : source.all_tables();
}

table_list validated_snapshot(const filter_state& source) {
  return source.policy.is_view() ? copy_tables(source, heap_policy()) : snapshot_tables(source);
}

}  // namespace bloomery::detail::compact

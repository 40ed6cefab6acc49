// Distributing tables among a compact filter's stripes, and keeping its size under the memory cap.
#include "filter_state.hpp"

#include <algorithm>
#include <utility>

#include "../calls.hpp"
#include "../inspect/contents.hpp"
#include "../resize/table_builder.hpp"
#include "../sizing.hpp"
#include "filter_root.hpp"

namespace bloomery::detail::compact {
namespace {

/// Closes all stripes, and waits until no lookup is reading a table.
void begin_changing_all(filter_state& filter) noexcept {
  for (lock_stripe& stripe : filter.stripes) {
    const std::unique_lock lock = filter.lock_out_writers(stripe);
    stripe.lock.begin_change();
  }
  if (filter.policy.concurrent) filter.readers->wait_for_readers();
}

}  // namespace

filter_state::filter_state(const filter_root& owner, const compact_policy& new_policy,
                           table_list tables)
    : stripes(std::size_t{1} << stripe_depth(new_policy)),
      policy(new_policy),
      readers(new_policy.concurrent ? std::make_unique<reader_epochs<64>>() : nullptr),
      has_slow_erases(new_policy.concurrent),
      root(owner) {
  for (lock_stripe& stripe : stripes) stripe.filter = this;
  table_list split_tables;
  for (hash_table& source : tables) {
    hash_table table = std::move(source);  // So that it is freed as soon as it has been split.
    if (table.range.depth >= stripe_depth(policy)) {
      split_tables.push_back(std::move(table));
    } else {
      const table_builder builder{.policy = policy,
                                  .settings = root.settings,
                                  .purpose = build_purpose::convert,
                                  .min_length = table.length()};
      entry_list entries = entries_of(table);
      builder.build(table.range, entries, table.header().budget, split_tables);
    }
  }
  // The size is set first, so that `replace_all` sees no growth. A stored filter then opens even if
  // it is past its memory cap.
  size_bytes = compact::size_bytes(split_tables);
  replace_all(std::move(split_tables));
}

void filter_state::admit_writers(bool admitted) noexcept {
  for (lock_stripe& stripe : stripes) {
    const std::unique_lock lock = lock_out_writers(stripe);
    stripe.lock.admits_writers = admitted;
  }
}

table_list filter_state::all_tables() const {
  table_list all;
  for (const lock_stripe& stripe : stripes) {
    all.insert(all.end(), stripe.tables.all().begin(), stripe.tables.all().end());
  }
  return all;
}

void filter_state::replace_all(table_list tables) {
  const std::uint64_t new_bytes = compact::size_bytes(tables);
  std::uint64_t inserts = 0;
  std::vector<directory> directories;
  table_list stripe_tables;
  for (hash_table& table : tables) {
    inserts += table.header().inserts;
    const bool ends_stripe = (table.range.last() + 1) << stripe_depth(policy) == 0;
    stripe_tables.push_back(std::move(table));
    if (ends_stripe) directories.emplace_back(std::exchange(stripe_tables, {}));
  }
  update_size_bytes(size_bytes, new_bytes);
  counted_inserts = inserts;
  expect_tables_like(directories.back().all().back());
  begin_changing_all(*this);
  for (std::size_t i = 0; i < stripes.size(); ++i) {
    const std::unique_lock lock = lock_out_writers(stripes[i]);
    stripes[i].tables = std::move(directories[i]);
    stripes[i].lock.end_change();
  }
}

void filter_state::close_stripes() noexcept {
  begin_changing_all(*this);
  for (lock_stripe& stripe : stripes) stripe.tables = directory();
}

void filter_state::expect_tables_like(const hash_table& newest) noexcept {
  expected_kernels = &kernels_for(newest.format);
  if (policy.concurrent) return;
  has_slow_erases = newest.range.depth == 0 && newest.shape.slot_capacity <= max_small_table_slots;
}

std::uint64_t filter_state::heap_bytes() const {
  std::uint64_t total =
      sizeof(*this) + stripes.capacity() * sizeof(lock_stripe) + (readers ? sizeof(*readers) : 0);
  for (const lock_stripe& stripe : stripes) {
    const std::unique_lock lock = lock_out_writers(stripe);
    const std::span<const hash_table> tables = stripe.tables.all();
    total += stripe.tables.heap_bytes() + compact::size_bytes(tables) +
             tables.size() * policy.storage_overhead;
  }
  return total;
}

void filter_state::update_size_bytes(std::uint64_t removed, std::uint64_t added) {
  std::uint64_t before = size_bytes.load();
  do {
    if (added > removed) check_memory_cap(root.settings, policy, before - removed + added);
  } while (!size_bytes.compare_exchange_weak(before, before - removed + added));
}

}  // namespace bloomery::detail::compact

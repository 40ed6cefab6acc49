// The rules for the capacity of an entry array, and the conversions between it and tables. The
// stored bytes depend on these rules, so they use no size that differs between platforms.
#include "conversion.hpp"

#include <algorithm>
#include <utility>

#include "../inspect/contents.hpp"
#include "../state/filter_state.hpp"
#include "table_builder.hpp"

namespace bloomery::detail::compact {
namespace {

/// The least capacity. With it, a plain filter takes about 300 bytes in all.
constexpr std::uint64_t min_array_capacity = 6;
/// Up to this capacity, an array takes far less memory than any table.
constexpr std::uint64_t small_array_capacity = 25;

/// The approximate bytes that a filter takes besides its words.
struct memory_overhead {
  std::uint64_t with_array;
  std::uint64_t with_tables;
};
constexpr memory_overhead plain_overhead{200, 900};
constexpr memory_overhead concurrent_overhead{800, 34'000};

/// Returns the number of keys that an array must keep space for. A first capacity of up to
/// `default_capacity` is not among them, since users give that much to filters that stay tiny.
std::uint64_t kept_keys(const compact_settings& settings) {
  const bool is_first_guess =
      settings.reserved == settings.first_capacity && settings.reserved <= default_capacity;
  return is_first_guess ? 0 : settings.reserved;
}

/// Returns the first of the capacities 6, 10, 16, 25 and so on that holds `keys` entries.
std::uint64_t least_capacity_for(std::uint64_t keys) {
  std::uint64_t capacity = min_array_capacity;
  while (capacity < keys) capacity += capacity / 2 + 1;
  return capacity;
}

/// Returns the capacity at which a filter with an array takes three fifths of the memory that it
/// would take with tables for `keys` keys. So the step from one to the other is less than twofold.
std::uint64_t capacity_before_tables(std::uint64_t keys, compact_settings settings,
                                     const compact_policy& policy) {
  const memory_overhead overhead = policy.concurrent ? concurrent_overhead : plain_overhead;
  settings.reserved = std::max(settings.reserved, keys);
  const std::uint64_t with_tables =
      first_size_bytes(settings, stripe_depth(policy)) + overhead.with_tables;
  return (with_tables * 3 / 5 - overhead.with_array) / sizeof(entry);
}

}  // namespace

std::uint64_t filter_contents::size_bytes() const noexcept {
  return array.words().size_bytes() + compact::size_bytes(tables);
}

entry_list filter_contents::entries_in(digest_range range) const {
  if (!array) return entries_of(tables, range);
  const std::span<const entry> within = entries_within(range, array.entries());
  return {within.begin(), within.end()};
}

bool allows_array(const compact_settings& settings, const compact_policy& policy) {
  // An array that could not become the tables for its reserved keys would refuse some of them.
  return policy.uses_arrays && settings.reserved <= default_capacity &&
         (settings.max_bytes == growth_options{}.max_bytes ||
          first_size_bytes(settings, stripe_depth(policy)) <= settings.max_bytes);
}

bool gives_back_tables(const compact_settings& settings) noexcept {
  return kept_keys(settings) <= max_inserts_for_array;
}

bool is_within_array_budget(std::span<const entry> entries, std::uint64_t capacity,
                            double error_rate) noexcept {
  return total_coverage(entries) + double_word{min_coverage} * (capacity - entries.size()) <=
         budget_limit_for(error_rate) / 2;
}

entry_array array_for(std::span<const entry> entries, std::uint64_t keys,
                      const compact_settings& settings, const compact_policy& policy) {
  keys = std::max({keys, std::uint64_t{entries.size()}, kept_keys(settings)});
  if (keys > max_array_capacity || !allows_array(settings, policy)) return {};
  std::uint64_t capacity = least_capacity_for(keys);
  if (capacity > small_array_capacity) {
    capacity = std::min(capacity, capacity_before_tables(keys, settings, policy));
  }
  capacity =
      std::min({capacity, std::uint64_t{max_array_capacity}, settings.max_bytes / sizeof(entry)});
  if (capacity < keys || !is_within_array_budget(entries, capacity, settings.error_rate)) return {};
  return {entries, static_cast<std::uint32_t>(capacity), settings.mode, policy};
}

entry_array array_for(std::span<const hash_table> tables, const compact_settings& settings,
                      const compact_policy& policy) {
  std::uint64_t used = 0;
  for (const hash_table& table : tables) used += table.header().used;
  if (used > max_array_capacity || !allows_array(settings, policy)) return {};
  entry_array array = array_for(entries_of(tables, {}), 0, settings, policy);
  return array.words().size_bytes() <= size_bytes(tables) ? std::move(array) : entry_array();
}

entry_array shrunk(const entry_array& array, const compact_settings& settings,
                   const compact_policy& policy) {
  const std::uint64_t size = array.entries().size();
  if (size > array.capacity() / 2) return {};
  const std::uint64_t capacity = least_capacity_for(std::max(size + 1, kept_keys(settings)));
  if (capacity >= array.capacity()) return {};
  return {array.entries(), static_cast<std::uint32_t>(capacity), settings.mode, policy};
}

table_list tables_for(std::span<const entry> entries, const compact_settings& settings,
                      const compact_policy& policy, unsigned min_length) {
  const table_builder builder{.policy = policy,
                              .settings = settings,
                              .purpose = build_purpose::from_array,
                              .min_length = min_length,
                              .may_truncate = true};
  entry_list truncated(entries.begin(), entries.end());
  table_list tables;
  builder.build({}, truncated,
                {static_cast<word>(total_coverage(entries)), budget_limit_for(settings.error_rate)},
                tables);
  return tables;
}

filter_contents contents_for(std::span<const entry> entries, std::uint64_t keys,
                             const compact_settings& settings, const compact_policy& policy) {
  if (entry_array array = array_for(entries, keys, settings, policy)) {
    return {.array = std::move(array)};
  }
  return {.tables = tables_for(entries, settings, policy)};
}

}  // namespace bloomery::detail::compact

// All that a compact filter holds.
#pragma once

#include <atomic>
#include <concepts>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "bloomery/detail/kernel/dispatch.hpp"
#include "builder.hpp"
#include "contents.hpp"
#include "directory.hpp"
#include "readers.hpp"

namespace bloomery::detail::compact {

struct cpu_calls;

[[nodiscard]] constexpr std::size_t stripe_number(word hashed) noexcept {
  return hashed >> (word_bits - stripe_bits);
}

/// A part of a filter that changes by itself: tables that grow, split, shrink and join.
struct alignas(cache_line_bytes) stripe {
  directory tables;
  state* filter = nullptr;
  /// Taken only in a concurrent filter.
  alignas(cache_line_bytes) mutable versioned_mutex lock;

  /// Inserts a digest that its table has no room for. True if it was new. If it throws, nothing
  /// has changed.
  bool grow_for(word hashed, std::uint64_t copies = 1);

  /// Pays off what it can of the loan of the digest's table, and makes that smaller if the memory
  /// can be had.
  void shrink_table_of(word hashed) noexcept;
};

struct state {
  /// `tables` make up all digests. They are split if a concurrent filter needs more.
  state(const compact_policy& own, const compact_settings& chosen, table_list tables);

  [[nodiscard]] stripe& stripe_of(word hashed) {
    return stripes[policy.concurrent ? stripe_number(hashed) : 0];
  }

  /// These keep writers out. They hold nothing unless the filter is concurrent.
  [[nodiscard]] std::unique_lock<std::mutex> hold(const stripe& part) const {
    return policy.concurrent ? std::unique_lock(part.lock.mutex) : std::unique_lock<std::mutex>();
  }
  [[nodiscard]] std::vector<std::unique_lock<std::mutex>> hold_all() const;

  // These two are for a caller who holds all stripes.

  [[nodiscard]] table_list all_tables() const;

  /// None of `tables` is shallower than a stripe. Throws `std::length_error` if that is growth past
  /// the memory cap. If it throws, nothing has changed.
  void replace_all(table_list tables);

  /// Counts `added` bytes in the place of `removed`, or throws as above.
  void exchange_bytes(std::uint64_t removed, std::uint64_t added);

  std::vector<stripe> stripes;
  compact_policy policy;
  std::unique_ptr<reader_seats> readers;  ///< A plain filter needs none.
  compact_settings settings;              ///< Whoever changes them holds all stripes.
  std::atomic<std::uint64_t> size_bytes = 0;
  /// The inserts that it began with, and all that came in bulk since.
  std::atomic<std::uint64_t> counted_inserts = 0;
  /// Those for the format of the table that was made last. Only speed depends on it.
  std::atomic<const kernel::per_cpu<cpu_calls>*> usual_calls = nullptr;
};

/// In order, holding one stripe at a time. An unallocated filter, which is null, has none.
template <std::invocable<const table&> Visit>
void for_each_table(const state* filter, Visit visit) {
  if (filter == nullptr) return;
  for (const stripe& part : filter->stripes) {
    const std::unique_lock held = filter->hold(part);
    for (const table& each : part.tables.all()) visit(each);
  }
}

/// Throws `std::length_error` if so many bytes are past the memory cap.
void check_cap(const compact_settings& settings, const compact_policy& policy, std::uint64_t bytes);

/// The entries that any of the `filters` has in `range`. The counts of those that are alike add up.
[[nodiscard]] entry_list gather(std::span<const table_list> filters, digest_range range);

/// New tables for all entries of the `filters`, as `wanted` describes them. Their limits add up to
/// the rate that it asks for, or to more if the entries leave too little of that.
[[nodiscard]] table_list repack(std::span<const table_list> filters, const builder& wanted);

/// Counts as loans whatever the limits add up to beyond `error_rate`.
void share_loan(std::span<const table> tables, double error_rate) noexcept;

}  // namespace bloomery::detail::compact

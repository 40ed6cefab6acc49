// The state of a compact filter that has tables: its stripes, with their tables and locks.
// filter_root.hpp has its owner.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <atomic>
#include <concepts>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "../table/directory.hpp"
#include "bloomery/detail/compact/compact_settings.hpp"
#include "bloomery/detail/kernel/dispatch.hpp"
#include "reader_epochs.hpp"
#include "seqlock.hpp"

namespace bloomery::detail::compact {

struct compact_kernel;
struct filter_root;
struct filter_state;

/// A concurrent filter has one stripe for each value of a digest's first `stripe_bits` bits. More
/// stripes would leave a batch too few keys in each for prefetching. A plain filter is one stripe.
inline constexpr unsigned stripe_bits = 6;

/// Returns the depth of a stripe's range of digests, and so the least depth of any table.
[[nodiscard]] inline unsigned stripe_depth(const compact_policy& policy) noexcept {
  return policy.concurrent ? stripe_bits : 0;
}

/// Returns a digest's stripe in a concurrent filter.
[[nodiscard]] constexpr std::size_t stripe_number(word hashed) noexcept {
  return hashed >> (word_bits - stripe_bits);
}

/// The tables under one lock. They grow, split, shrink and join independently of other stripes.
/// resize/growth.cpp defines the member functions.
struct alignas(cache_line_bytes) lock_stripe {
  directory tables;
  /// Used only in a concurrent filter.
  alignas(cache_line_bytes) mutable seqlock lock;
  filter_state* filter = nullptr;

  /// Replaces the digest's table, which is full, and inserts the digest. Returns true if the digest
  /// tested absent before. Throws `std::length_error` if the memory cap or the error budget allows
  /// no growth, or if the digests cluster too tightly. Changes nothing if it throws.
  bool grow_and_insert(word hashed, std::uint64_t copies = 1);

  /// Rebuilds the digest's table for the entries that are left, and may join it with its
  /// neighbours. Keeps the old tables if the new ones would be larger, or cannot be built. Also
  /// gives back the error budget that a merge added and that is no longer needed.
  void shrink_table_of(word hashed) noexcept;
};

/// Inserts a digest into `tables`, which were just built with space for it. Returns true if it
/// tested absent before. Throws `std::length_error` if their error budget is spent.
bool insert_into_new_tables(std::span<const hash_table> tables, word hashed, std::uint64_t copies,
                            double error_rate);

/// A plain filter goes back to an entry array once erases leave it with this many inserts, if it
/// has a single table of at most `max_small_table_slots` slots.
inline constexpr std::uint64_t max_inserts_for_array = 8;
inline constexpr std::uint64_t max_small_table_slots = 2048;

struct filter_state {
  /// `tables` must cover all digests in order. A table that spans several stripes is split.
  filter_state(const filter_root& owner, const compact_policy& new_policy, table_list tables);

  [[nodiscard]] lock_stripe& stripe_of(word hashed) {
    return stripes[policy.concurrent ? stripe_number(hashed) : 0];
  }

  /// Keeps writers, but not lookups, out of one stripe. The lock is empty in a plain filter.
  [[nodiscard]] std::unique_lock<std::mutex> lock_out_writers(const lock_stripe& stripe) const {
    return policy.concurrent ? std::unique_lock(stripe.lock.mutex) : std::unique_lock<std::mutex>();
  }
  /// Lets writers into every stripe, or waits for them to leave and keeps them out. It locks one
  /// stripe at a time: ThreadSanitizer aborts a program whose thread holds more than 64 mutexes.
  void admit_writers(bool admitted) noexcept;

  // The caller of the next three has kept writers out of all stripes.

  /// Returns handles to all tables, without copying their words.
  [[nodiscard]] table_list all_tables() const;

  /// Replaces all tables, and opens the stripes if they are closed. No table may span several
  /// stripes. Throws `std::length_error` if the filter would grow past its memory cap, and changes
  /// nothing if it throws.
  void replace_all(table_list tables);

  /// Closes all stripes, and frees their tables once no lookup is using them.
  void close_stripes() noexcept;

  /// Sets `expected_kernels` and `has_slow_erases` for a table that is being installed.
  void expect_tables_like(const hash_table& newest) noexcept;

  /// Returns the bytes of this object and of everything that it owns.
  [[nodiscard]] std::uint64_t heap_bytes() const;

  /// Atomically subtracts `removed` from `size_bytes` and adds `added`. Throws `std::length_error`
  /// if that is growth past the memory cap.
  void update_size_bytes(std::uint64_t removed, std::uint64_t added);

  std::vector<lock_stripe> stripes;
  compact_policy policy;
  std::unique_ptr<reader_epochs<64>> readers;  ///< Null in a plain filter.
  /// Whether an erase needs more than its kernel: a lock, or the test for `max_inserts_for_array`.
  /// It never changes in a concurrent filter.
  bool has_slow_erases;
  const filter_root& root;  ///< Its settings change only while no stripe admits writers.
  std::atomic<std::uint64_t> size_bytes = 0;
  /// The number of inserts when they were last added up, plus those that have come as `copies`
  /// since. It omits single inserts, so that enforcing `max_inserts` costs them nothing.
  std::atomic<std::uint64_t> counted_inserts = 0;
  /// The kernels for the format of the newest table. Only speed depends on this guess.
  std::atomic<const kernel::per_cpu<compact_kernel>*> expected_kernels = nullptr;
};

/// Visits the tables in order, locking one stripe at a time. A null `filter` has no tables. The
/// caller holds a `root_reader` or a `root_writer`, so that every stripe has tables.
template <std::invocable<const hash_table&> Visit>
void for_each_table(const filter_state* filter, Visit visit) {
  if (filter == nullptr) return;
  for (const lock_stripe& stripe : filter->stripes) {
    const std::unique_lock lock = filter->lock_out_writers(stripe);
    for (const hash_table& table : stripe.tables.all()) visit(table);
  }
}

}  // namespace bloomery::detail::compact

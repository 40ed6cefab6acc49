// Lookups, inserts and erases on a stripe, for single digests and for batches. Each finds the
// digest's table, tries the fast path, falls back to the general path, and resizes the table if it
// has to grow or shrink.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <stdexcept>

#include "../calls.hpp"
#include "bloomery/detail/refused_batch.hpp"
#include "fast_path.hpp"
#include "pipeline.hpp"

namespace bloomery::detail::compact {

/// The result of an insert or an erase that leaves any resize to its caller.
struct change_attempt {
  bool answer;
  bool is_done;  ///< False if the change has yet to be completed by `resize_table`.
};

/// The steps of a change, which let inserts and erases use the same loops:
/// - `entry_point` is the change's member of `compact_kernel`.
/// - `fast_path<Lines>` is inlined, and needs a table of the format `Lines`.
/// - `attempt` works on a table of any format, but does not resize it.
/// - `resize_table` completes an attempt that is not done, and returns the answer.
template <class C>
concept change_policy = requires(const compact_kernel& kernel, const hash_table& table,
                                 lock_stripe& stripe, word hashed) {
  { (kernel.*C::entry_point)(&stripe, hashed) } -> std::same_as<bool>;
  { C::attempt(table, hashed) } -> std::same_as<change_attempt>;
  { C::resize_table(stripe, hashed) } -> std::same_as<bool>;
};

/// If the table is full, the attempt inserts nothing, and the digest goes into the grown table.
struct insertion {
  static constexpr auto entry_point = &compact_kernel::insert;

  template <line_policy Lines, std::predicate SlowPath>
  BLOOMERY_INLINE static bool fast_path(const hash_table& table, typename Lines::target target,
                                        SlowPath slow_path) {
    return insert<Lines>(table, target, slow_path);
  }
  BLOOMERY_INLINE static change_attempt attempt(const hash_table& table, word hashed) {
    const insert_result result = kernel_for(table.format).insert_once(&table, hashed);
    return {result == insert_result::was_new, result != insert_result::table_full};
  }
  static bool resize_table(lock_stripe& stripe, word hashed) {
    return stripe.grow_and_insert(hashed);
  }
};

/// The attempt does the whole erase. Its `is_done` is false if the table then has to shrink.
struct erasure {
  static constexpr auto entry_point = &compact_kernel::erase;

  template <line_policy Lines, std::predicate SlowPath>
  BLOOMERY_INLINE static bool fast_path(const hash_table& table, typename Lines::target target,
                                        SlowPath slow_path) {
    return erase<Lines>(table, target, slow_path);
  }
  BLOOMERY_INLINE static change_attempt attempt(const hash_table& table, word hashed) {
    const bool was_present = kernel_for(table.format).erase_once(&table, hashed);
    return {was_present, table.header().used >= table.header().shrink_at || !was_present};
  }
  static bool resize_table(lock_stripe& stripe, word hashed) noexcept {
    stripe.shrink_table_of(hashed);
    return true;
  }
};

/// The slow path of a single change. It is out of line, so that the fast path needs no stack frame.
template <change_policy Change>
[[gnu::noinline]] bool change_slowly(lock_stripe* stripe, word hashed, const hash_table* table) {
  const change_attempt result = Change::attempt(*table, hashed);
  return result.is_done ? result.answer : Change::resize_table(*stripe, hashed);
}

/// The operations that calls.cpp compiles into entry points. They are fastest on tables of the
/// format `Lines`, and hand a table of another format to that format's kernel.
template <line_policy Lines>
struct stripe_operations {
  using cpu = typename Lines::cpu;

  BLOOMERY_INLINE static bool contains_one(const lock_stripe* stripe, word hashed) {
    const hash_table& table = stripe->tables.find<cpu>(hashed);
    if (table.format != Lines::format) [[unlikely]]
      return kernel_for(table.format).contains(stripe, hashed);
    return contains<Lines>(table, hashed);
  }

  template <change_policy Change>
  BLOOMERY_INLINE static bool change_one(lock_stripe* stripe, word hashed) {
    const hash_table& table = stripe->tables.find<cpu>(hashed);
    if (table.format != Lines::format) [[unlikely]]
      return (kernel_for(table.format).*Change::entry_point)(stripe, hashed);
    const typename Lines::target target = Lines::target_of(table, hashed);
    // The overflow line is prefetched whether or not the line is full. To wait for the line first
    // would put two cache misses in sequence.
    __builtin_prefetch(Lines::overflow_line_of(table, target.line));
    return Change::template fast_path<Lines>(table, target, [&]() BLOOMERY_INLINE_LAMBDA {
      return change_slowly<Change>(stripe, hashed, &table);
    });
  }

  /// Looks up a batch in two passes. The first has no branch on a line's contents, and defers the
  /// few digests that one probe does not settle. The second takes those through the general path.
  /// Digests that raced with a writer are left in `retries`.
  template <class Tables>
  BLOOMERY_INLINE static void contains_many(const lock_stripe* stripes,
                                            std::span<const digest> digests, bool* answers,
                                            retry_list* retries) {
    const Tables tables{stripes};
    std::uint16_t* next_deferred = retries->indexes.data();
    prefetch_pipeline<Lines, Tables> batch(tables, digests);
    for (std::size_t done = 0; done < digests.size();) {
      batch.fetch(done + batch.distance);
      for (const staged_key<Lines>& key : batch.keys(done)) {
        *next_deferred = static_cast<std::uint16_t>(done);
        if ((Tables::may_be_busy && key.table == nullptr) || key.table->format != Lines::format) {
          [[unlikely]] { ++next_deferred; }
        } else {
          const typename Lines::probe probe(*key.table, key.target);
          const bool is_incomplete = probe.is_incomplete(*key.table);
          const bool is_stale = !tables.is_unchanged(digests[done].value, key.version);
          next_deferred += is_incomplete | is_stale;
          answers[done] = probe.has_match();
        }
        ++done;
      }
    }

    const std::span<const std::uint16_t> deferred(retries->indexes.data(), next_deferred);
    word version = 0;
    for (const std::uint16_t i : deferred) {
      if (const hash_table* const table = tables.template find<cpu>(digests[i].value, version)) {
        __builtin_prefetch(table->overflow_line_of(table->locate(digests[i].value).line));
      }
    }
    for (const std::uint16_t i : deferred) {
      const word hashed = digests[i].value;
      const hash_table* const table = tables.template find<cpu>(hashed, version);
      if (table != nullptr) answers[i] = kernel_for(table->format).contains_general(table, hashed);
      if (table == nullptr || !tables.is_unchanged(hashed, version)) {
        retries->indexes[retries->count++] = i;
      }
    }
  }

  /// Applies a change to each digest until a table has to be resized, which invalidates the
  /// prefetched pointers. Returns the index of that digest, or `digests.size()`.
  template <change_policy Change>
  BLOOMERY_INLINE static std::size_t change_until_resize(const lock_stripe* stripe,
                                                         std::span<const digest> digests,
                                                         bool* answers) {
    prefetch_pipeline<Lines, exclusive_stripe> batch({stripe}, digests);
    std::size_t done = 0;
    while (done < digests.size()) {
      batch.fetch(done + batch.distance);
      for (const staged_key<Lines>& key : batch.keys(done + batch.overflow_distance)) {
        const word* overflow_line = Lines::overflow_line_of(*key.table, key.target.line);
        // Keeps the compiler from moving the computation above into an unpredictable branch.
        asm("" : "+r"(overflow_line));
        __builtin_prefetch(Lines::is_full(*key.table, key.target.line) ? overflow_line
                                                                       : key.target.line);
      }
      for (const staged_key<Lines>& key : batch.keys(done)) {
        bool is_done = true;
        const auto slow_path = [&]() BLOOMERY_INLINE_LAMBDA {
          const change_attempt result = Change::attempt(*key.table, digests[done].value);
          is_done = result.is_done;
          return result.answer;
        };
        const bool answer =
            __builtin_expect(key.table->format == Lines::format, true)
                ? Change::template fast_path<Lines>(*key.table, key.target, slow_path)
                : slow_path();
        if (answers != nullptr) answers[done] = answer;
        if (!is_done) return done;
        ++done;
      }
    }
    return done;
  }

  /// Applies a change to each digest in order. Throws `refused_batch` if a table cannot grow.
  template <change_policy Change>
  static void change_many(lock_stripe* stripe, std::span<const digest> digests, bool* answers) {
    for (std::size_t done = 0; done < digests.size(); ++done) {
      done += cpu::template call<&change_until_resize<Change>>(
          stripe, digests.subspan(done), answers != nullptr ? answers + done : nullptr);
      if (done == digests.size()) return;
      try {
        const bool answer = Change::resize_table(*stripe, digests[done].value);
        if (answers != nullptr) answers[done] = answer;
      } catch (const std::length_error& error) {
        throw refused_batch(error, digests, done);
      }
    }
  }
};

}  // namespace bloomery::detail::compact

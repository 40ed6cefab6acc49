// The members of `compact_core` that take digests: lookups, inserts, erases and counts. Each finds
// the digest's stripe, synchronizes if the filter is concurrent, and calls the kernel. A filter
// without tables goes to array_calls.cpp instead.
//
// table/hash_table.hpp has a glossary of the terms.
#include <algorithm>
#include <array>
#include <concepts>
#include <functional>
#include <numeric>
#include <optional>
#include <stdexcept>

#include "bloomery/detail/compact/compact_core.hpp"
#include "bloomery/detail/refused_batch.hpp"
#include "calls.hpp"
#include "state/filter_root.hpp"

namespace bloomery::detail {
namespace {

using namespace compact;

/// Returns `change()` under the lock of a concurrent filter's stripe, or nothing if the stripe
/// admits no writers.
template <std::predicate Change>
BLOOMERY_INLINE std::optional<bool> change_if_open(lock_stripe& stripe, Change change) {
  const std::scoped_lock lock(stripe.lock.mutex);
  if (!stripe.lock.admits_writers) [[unlikely]]
    return std::nullopt;
  const stripe_change changing(stripe.lock);
  return change();
}

// The functions for a concurrent filter are out of line, so that a plain filter's calls need no
// stack frame.
[[gnu::noinline]] bool contains_locked(const lock_stripe& stripe, word hashed) {
  for (;;) {
    if (const std::scoped_lock lock(stripe.lock.mutex); !stripe.lock.is_closed()) {
      return kernel_for(*stripe.filter).contains(&stripe, hashed);
    }
    bool found = false;
    const auto search = [&](const entry_array& array) { found = array.contains(hashed); };
    if (stripe.filter->root.read_array(search)) return found;
  }
}

/// Looks a digest up without a lock. Takes the stripe's mutex only if a writer interferes, or if
/// another thread is using this thread's epoch counter.
[[gnu::noinline]] bool contains_concurrent(filter_state& filter, word hashed) {
  const lock_stripe& stripe = filter.stripes[stripe_number(hashed)];
  if (const reader_guard reader(*filter.readers); reader) [[likely]] {
    if (const word version = stripe.lock.version.load(); version % 2 == 0) [[likely]] {
      const bool found = kernel_for(filter).contains(&stripe, hashed);
      if (stripe.lock.is_unchanged(version)) [[likely]]
        return found;
    }
  }
  return contains_locked(stripe, hashed);
}

/// Returns the filter's kernel after making sure that the CPU has been detected. Calls for a single
/// key skip this check, which would slow them.
const compact_kernel& kernel_for_batch(const filter_state& filter) {
  kernel::choose_cpu();
  return kernel_for(filter);
}

/// Applies `change` to a chunk of digests. In a concurrent filter the chunk is first sorted by
/// stripe, with a stable counting sort, so that each lock is taken once. The digests of a
/// stripe that admits no writers are passed to `start_again`.
void change_many(filter_state& filter, std::span<const digest> digests, bool* answers,
                 void (*change)(lock_stripe*, std::span<const digest>, bool*),
                 const std::function<void(std::span<const digest>, bool*)>& start_again) {
  if (!filter.policy.concurrent) return change(filter.stripes.data(), digests, answers);
  std::array<std::uint16_t, (1U << stripe_bits) + 1> starts{};
  for (const digest hashed : digests) ++starts[stripe_number(hashed.value)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::array<digest, kernel::chunk_size> sorted;
  std::array<std::uint16_t, kernel::chunk_size> sorted_index;
  for (std::size_t i = digests.size(); i-- != 0;) {
    sorted_index[i] = --starts[stripe_number(digests[i].value)];
    sorted[sorted_index[i]] = digests[i];
  }

  std::array<bool, kernel::chunk_size> sorted_answers;
  // `pending` has a bit for each stripe. The first round skips stripes that are locked, and the
  // second blocks on them, so that threads do not form a convoy.
  word pending = ~word{0};
  for (bool blocks = false; pending != 0; blocks = true) {
    for (std::size_t i = 0; i < filter.stripes.size(); ++i) {
      if ((pending >> i & 1) == 0) continue;
      if (const std::size_t count = starts[i + 1] - starts[i]; count != 0) {
        lock_stripe& stripe = filter.stripes[i];
        std::unique_lock lock(stripe.lock.mutex, std::defer_lock);
        if (blocks) lock.lock();
        if (!blocks && !lock.try_lock()) continue;
        try {
          const std::span<const digest> part(&sorted[starts[i]], count);
          if (!stripe.lock.admits_writers) [[unlikely]] {
            lock.unlock();
            start_again(part, &sorted_answers[starts[i]]);
          } else {
            const stripe_change changing(stripe.lock);
            change(&stripe, part, &sorted_answers[starts[i]]);
          }
        } catch (const refused_batch& refusal) {
          // Tells the caller which digests were applied, in their original order.
          refused_batch::positions finished;
          for (std::size_t key = 0; key < digests.size(); ++key) {
            const std::size_t key_stripe = stripe_number(digests[key].value);
            finished[key] = key_stripe == i ? refusal.finished()[sorted_index[key] - starts[i]]
                                            : (pending >> key_stripe & 1) == 0;
          }
          throw refused_batch(refusal, digests, finished);
        }
      }
      pending ^= word{1} << i;
    }
  }
  if (answers == nullptr) return;
  for (std::size_t i = 0; i < digests.size(); ++i) answers[i] = sorted_answers[sorted_index[i]];
}

/// Applies `change` to one digest after another. Throws `refused_batch` if it is refused.
template <std::predicate<digest> Change>
void change_singly(std::span<const digest> digests, bool* answers, Change change) {
  std::size_t done = 0;
  try {
    for (; done < digests.size(); ++done) {
      const bool answer = change(digests[done]);
      if (answers != nullptr) answers[done] = answer;
    }
  } catch (const std::length_error& error) {
    throw refused_batch(error, digests, done);
  }
}

/// Tells whether `count` erases could take a plain filter back to an entry array.
bool may_end_in_array(const filter_state& filter, std::uint64_t count) {
  std::uint64_t inserts = 0;
  for (const hash_table& table : filter.stripes.front().tables.all()) {
    inserts += table.header().inserts;
    if (inserts > count + max_inserts_for_array) return false;
  }
  return true;
}

}  // namespace

bool compact_core::contains(digest hashed) const {
  filter_state* const filter = state_;
  if (filter == nullptr) [[unlikely]]
    return contains_in_array(hashed);
  if (policy_.concurrent) return contains_concurrent(*filter, hashed.value);
  return kernel_for(*filter).contains(filter->stripes.data(), hashed.value);
}

bool compact_core::insert(digest hashed) {
  filter_state* const filter = state_;
  if (filter == nullptr) [[unlikely]]
    return insert_into_array(hashed, 1);
  if (policy_.concurrent) return insert_locked(hashed, *filter);
  return kernel_for(*filter).insert(filter->stripes.data(), hashed.value);
}

bool compact_core::erase(digest hashed) {
  filter_state* const filter = state_;
  if (filter == nullptr) [[unlikely]]
    return erase_from_array(hashed);
  if (filter->has_slow_erases) {
    return policy_.concurrent ? erase_locked(hashed, *filter)
                              : erase_from_small_table(hashed, *filter);
  }
  return kernel_for(*filter).erase(filter->stripes.data(), hashed.value);
}

[[gnu::noinline]] bool compact_core::insert_locked(digest hashed, filter_state& filter) {
  lock_stripe& stripe = filter.stripes[stripe_number(hashed.value)];
  const std::optional answer =
      change_if_open(stripe, [&] { return kernel_for(filter).insert(&stripe, hashed.value); });
  return answer ? *answer : insert_into_array(hashed, 1);
}

[[gnu::noinline]] bool compact_core::erase_locked(digest hashed, filter_state& filter) {
  lock_stripe& stripe = filter.stripes[stripe_number(hashed.value)];
  const std::optional answer =
      change_if_open(stripe, [&] { return kernel_for(filter).erase(&stripe, hashed.value); });
  return answer ? *answer : erase_from_array(hashed);
}

[[gnu::noinline]] bool compact_core::erase_from_small_table(digest hashed, filter_state& filter) {
  lock_stripe& stripe = filter.stripes.front();
  if (stripe.tables.all().front().header().inserts > max_inserts_for_array + 1) {
    return kernel_for(filter).erase(&stripe, hashed.value);
  }
  if (!kernel_for(filter).erase(&stripe, hashed.value)) return false;
  filter_root& root = *root_;
  if (!gives_back_tables(root.settings)) return true;
  try {
    if (entry_array array = array_for(stripe.tables.all(), root.settings, policy_)) {
      root_writer(root, state_, policy_).install({.array = std::move(array)}, root.settings);
    }
  } catch (...) {  // An allocator may throw anything. The table stays, which does no harm.
  }
  return true;
}

bool compact_core::insert(digest hashed, std::uint64_t copies) {
  filter_state* const filter = state_;
  if (filter == nullptr) {
    // `insert_into_array` cannot tell one copy from a single insert, which it does not check.
    if (copies == 1) check_total_count(double_word{size()} + 1);
    return insert_into_array(hashed, copies);
  }
  // The exact total is checked once `counted_inserts` passes half of `max_inserts`. That counter
  // omits single inserts, but those would need centuries to fill the other half.
  constexpr std::uint64_t half = max_inserts / 2;
  if (copies > half || filter->counted_inserts.fetch_add(copies) > half - copies) {
    const std::uint64_t inserts = size();
    const double_word total = double_word{inserts} + copies;
    filter->counted_inserts = total <= max_inserts ? inserts + copies : inserts;
    check_total_count(total);
  }
  lock_stripe& stripe = filter->stripe_of(hashed.value);
  const auto add_copies = [&] {
    const hash_table& table = stripe.tables.find(hashed.value);
    const insert_result result =
        kernel_for(table.format).insert_copies(&table, hashed.value, copies);
    return result == insert_result::table_full ? stripe.grow_and_insert(hashed.value, copies)
                                               : result == insert_result::was_new;
  };
  if (!policy_.concurrent) return add_copies();
  const std::optional answer = change_if_open(stripe, add_copies);
  return answer ? *answer : insert_into_array(hashed, copies);
}

std::uint64_t compact_core::count(digest hashed) const {
  for (;;) {
    if (filter_state* const filter = state_) {
      const lock_stripe& stripe = filter->stripe_of(hashed.value);
      const std::unique_lock lock = filter->lock_out_writers(stripe);
      if (!stripe.lock.is_closed()) {
        const hash_table& table = stripe.tables.find(hashed.value);
        return kernel_for(table.format).count(&table, hashed.value);
      }
    }
    const filter_root* const root = root_;
    std::uint64_t total = 0;
    const auto add_up = [&](const entry_array& array) { total = array.count(hashed.value); };
    if (root == nullptr || root->read_array(add_up)) return total;
  }
}

void compact_core::prefetch(digest hashed) const {
  filter_state* const filter = state_;
  if (filter == nullptr) return;
  const lock_stripe& stripe = filter->stripe_of(hashed.value);
  const auto fetch = [&] {
    __builtin_prefetch(stripe.tables.find(hashed.value).locate(hashed.value).line);
  };
  if (!policy_.concurrent) return fetch();
  const reader_guard reader(*filter->readers);
  if (reader && stripe.lock.version.load() % 2 == 0) fetch();
}

void compact_core::count(chunk digests, std::uint64_t* counts) const {
  constexpr std::size_t distance = 16;
  for (std::size_t i = 0; i < digests.size() + distance; ++i) {
    if (i < digests.size()) prefetch(digests[i]);
    if (i >= distance) counts[i - distance] = count(digests[i - distance]);
  }
}

void compact_core::contains(chunk digests, bool* answers) const {
  filter_state* const filter = state_;
  retry_list retries;
  if (filter == nullptr) {
    const filter_root* const root = root_;
    const auto search = [&](const entry_array& array) {
      for (const digest hashed : digests) *answers++ = array.contains(hashed.value);
    };
    if (root == nullptr) {
      std::fill_n(answers, digests.size(), false);
    } else if (!root->read_array(search)) {
      contains(digests, answers);
    }
  } else if (!policy_.concurrent) {
    kernel_for_batch(*filter).contains_many(filter->stripes.data(), digests, answers, &retries);
  } else if (const reader_guard reader(*filter->readers); reader) {
    kernel_for_batch(*filter).contains_many_lock_free(filter->stripes.data(), digests, answers,
                                                      &retries);
  } else {
    retries.count = digests.size();
    std::iota(retries.indexes.begin(), retries.indexes.end(), std::uint16_t{0});
  }
  for (const std::uint16_t i : std::span(retries.indexes).first(retries.count)) {
    answers[i] = contains_locked(filter->stripe_of(digests[i].value), digests[i].value);
  }
}

void compact_core::insert(chunk digests, bool* answers) {
  const auto insert_singly = [this](chunk part, bool* part_answers) {
    change_singly(part, part_answers, [this](digest hashed) { return insert(hashed); });
  };
  filter_state* const filter = state_;
  if (filter == nullptr) return insert_singly(digests, answers);
  change_many(*filter, digests, answers, kernel_for_batch(*filter).insert_many, insert_singly);
}

void compact_core::erase(chunk digests, bool* answers) {
  const auto erase_singly = [this](chunk part, bool* part_answers) {
    change_singly(part, part_answers, [this](digest hashed) { return erase(hashed); });
  };
  filter_state* const filter = state_;
  // A batch has to go back to an array at the same digest as single calls would.
  if (filter == nullptr || (!policy_.concurrent && may_end_in_array(*filter, digests.size()))) {
    return erase_singly(digests, answers);
  }
  change_many(*filter, digests, answers, kernel_for_batch(*filter).erase_many, erase_singly);
}

}  // namespace bloomery::detail

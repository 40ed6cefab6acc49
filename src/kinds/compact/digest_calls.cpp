// The members of `compact_core` that take digests: lookups, inserts, erases and counts. Each finds
// the digest's stripe, synchronizes if the filter is concurrent, and calls the kernel.
//
// table/hash_table.hpp has a glossary of the terms.
#include <algorithm>
#include <array>
#include <numeric>
#include <stdexcept>

#include "bloomery/detail/compact/compact_core.hpp"
#include "bloomery/detail/refused_batch.hpp"
#include "bloomery/error.hpp"
#include "calls.hpp"

namespace bloomery::detail {
namespace {

using namespace compact;

// The next three functions are out of line, so that a plain filter's calls need no stack frame.
[[gnu::noinline]] bool change_locked(filter_state& filter, word hashed,
                                     bool (*change)(lock_stripe*, word)) {
  lock_stripe& stripe = filter.stripes[stripe_number(hashed)];
  const std::scoped_lock lock(stripe.lock);
  return change(&stripe, hashed);
}

[[gnu::noinline]] bool contains_locked(const lock_stripe& stripe, word hashed) {
  const std::scoped_lock lock(stripe.lock.mutex);
  return kernel_for(*stripe.filter).contains(&stripe, hashed);
}

/// Looks a digest up without a lock. Takes the stripe's mutex only if a writer interferes, or if
/// another thread is using this thread's epoch counter.
[[gnu::noinline]] bool contains_concurrent(filter_state& filter, word hashed) {
  const lock_stripe& stripe = filter.stripes[stripe_number(hashed)];
  if (const reader_epochs::guard reader(*filter.readers); reader) [[likely]] {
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
/// stripe, with a stable counting sort, so that each lock is taken once.
void change_many(filter_state& filter, std::span<const digest> digests, bool* answers,
                 void (*change)(lock_stripe*, std::span<const digest>, bool*)) {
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
        std::unique_lock lock(filter.stripes[i].lock, std::defer_lock);
        if (blocks) lock.lock();
        if (!blocks && !lock.try_lock()) continue;
        try {
          change(&filter.stripes[i], {&sorted[starts[i]], count}, &sorted_answers[starts[i]]);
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

}  // namespace

bool compact_core::contains(digest hashed) const {
  filter_state* const filter = state_;
  if (filter == nullptr) [[unlikely]]
    return false;
  if (policy_.concurrent) return contains_concurrent(*filter, hashed.value);
  return kernel_for(*filter).contains(filter->stripes.data(), hashed.value);
}

bool compact_core::insert(digest hashed) {
  filter_state* const filter = state_;
  if (filter == nullptr) [[unlikely]]
    return insert(hashed, 1);
  if (policy_.concurrent) return change_locked(*filter, hashed.value, kernel_for(*filter).insert);
  return kernel_for(*filter).insert(filter->stripes.data(), hashed.value);
}

bool compact_core::erase(digest hashed) {
  filter_state* const filter = state_;
  if (filter == nullptr) [[unlikely]]
    return false;
  if (policy_.concurrent) return change_locked(*filter, hashed.value, kernel_for(*filter).erase);
  return kernel_for(*filter).erase(filter->stripes.data(), hashed.value);
}

bool compact_core::insert(digest hashed, std::uint64_t copies) {
  filter_state& filter = allocated_state();
  // The exact total is checked once `counted_inserts` passes half of `max_inserts`. That counter
  // omits single inserts, but those would need centuries to fill the other half.
  constexpr std::uint64_t half = max_inserts / 2;
  if (copies > half || filter.counted_inserts.fetch_add(copies) > half - copies) {
    const std::uint64_t inserts = size();
    const bool fits = inserts <= max_inserts && copies <= max_inserts - inserts;
    filter.counted_inserts = fits ? inserts + copies : inserts;
    if (!fits) fail<std::length_error>("the filter would count past 2^62 inserts");
  }
  lock_stripe& stripe = filter.stripe_of(hashed.value);
  std::unique_lock lock(stripe.lock, std::defer_lock);
  if (policy_.concurrent) lock.lock();
  const hash_table& table = stripe.tables.find(hashed.value);
  const insert_result result = kernel_for(table.format).insert_copies(&table, hashed.value, copies);
  return result == insert_result::table_full ? stripe.grow_and_insert(hashed.value, copies)
                                             : result == insert_result::was_new;
}

std::uint64_t compact_core::count(digest hashed) const {
  filter_state* const filter = state_;
  if (filter == nullptr) return 0;
  const lock_stripe& stripe = filter->stripe_of(hashed.value);
  const std::unique_lock lock = filter->lock_out_writers(stripe);
  const hash_table& table = stripe.tables.find(hashed.value);
  return kernel_for(table.format).count(&table, hashed.value);
}

void compact_core::prefetch(digest hashed) const {
  filter_state* const filter = state_;
  if (filter == nullptr) return;
  const lock_stripe& stripe = filter->stripe_of(hashed.value);
  const auto fetch = [&] {
    __builtin_prefetch(stripe.tables.find(hashed.value).locate(hashed.value).line);
  };
  if (!policy_.concurrent) return fetch();
  const reader_epochs::guard reader(*filter->readers);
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
    std::fill_n(answers, digests.size(), false);
  } else if (!policy_.concurrent) {
    kernel_for_batch(*filter).contains_many(filter->stripes.data(), digests, answers, &retries);
  } else if (const reader_epochs::guard reader(*filter->readers); reader) {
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
  filter_state& filter = allocated_state();
  change_many(filter, digests, answers, kernel_for_batch(filter).insert_many);
}

void compact_core::erase(chunk digests, bool* answers) {
  if (filter_state* const filter = state_) {
    return change_many(*filter, digests, answers, kernel_for_batch(*filter).erase_many);
  }
  if (answers != nullptr) std::fill_n(answers, digests.size(), false);
}

}  // namespace bloomery::detail

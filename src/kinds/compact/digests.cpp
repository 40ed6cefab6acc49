// The core's calls on digests: each goes to its stripe, which a change locks if there are threads.
#include <array>
#include <numeric>
#include <stdexcept>

#include "bloomery/detail/refused_batch.hpp"
#include "bloomery/error.hpp"
#include "calls.hpp"

namespace bloomery::detail {
namespace {

using namespace compact;

// Those for a concurrent filter are not inlined, so that a plain one's calls need no stack frame.

[[gnu::noinline]] bool change_locked(state& filter, word hashed, bool (*change)(stripe*, word)) {
  stripe& part = filter.stripes[stripe_number(hashed)];
  const std::scoped_lock held(part.lock);
  return change(&part, hashed);
}

[[gnu::noinline]] bool contains_locked(const stripe& part, word hashed) {
  const std::scoped_lock held(part.lock.mutex);
  return calls(*part.filter).contains(&part, hashed);
}

[[gnu::noinline]] bool contains_shared(state& filter, word hashed) {
  const stripe& part = filter.stripes[stripe_number(hashed)];
  if (const reader_seats::visit seated(*filter.readers); seated) [[likely]] {
    if (const word version = part.lock.version.load(); version % 2 == 0) [[likely]] {
      const bool found = calls(filter).contains(&part, hashed);
      if (part.lock.is_still(version)) [[likely]]
        return found;
    }
  }
  return contains_locked(part, hashed);
}

const cpu_calls& batch_calls(const state& filter) {
  kernel::choose_cpu();
  return calls(filter);
}

/// Sorts a chunk by stripe, so that each lock is taken once. A stripe's digests stay in order.
void change_many(state& filter, std::span<const digest> digests, bool* answers,
                 void (*change)(stripe*, std::span<const digest>, bool*)) {
  if (!filter.policy.concurrent) return change(filter.stripes.data(), digests, answers);
  std::array<std::uint16_t, (1U << stripe_bits) + 1> starts{};
  for (const digest hashed : digests) ++starts[stripe_number(hashed.value)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::array<digest, kernel::chunk_size> sorted;
  std::array<std::uint16_t, kernel::chunk_size> positions;
  for (std::size_t at = digests.size(); at-- != 0;) {
    positions[at] = --starts[stripe_number(digests[at].value)];
    sorted[positions[at]] = digests[at];
  }

  std::array<bool, kernel::chunk_size> sorted_answers;
  // Stripes that are busy wait for a second round, so that threads do not queue up in single file.
  word left = ~word{0};
  for (bool waits = false; left != 0; waits = true) {
    for (std::size_t at = 0; at < filter.stripes.size(); ++at) {
      if ((left >> at & 1) == 0) continue;
      if (const std::size_t count = starts[at + 1] - starts[at]; count != 0) {
        std::unique_lock held(filter.stripes[at].lock, std::defer_lock);
        if (waits) held.lock();
        if (!waits && !held.try_lock()) continue;
        try {
          change(&filter.stripes[at], {&sorted[starts[at]], count}, &sorted_answers[starts[at]]);
        } catch (const refused_batch& refusal) {
          refused_batch::positions finished;
          for (std::size_t key = 0; key < digests.size(); ++key) {
            const std::size_t own = stripe_number(digests[key].value);
            finished[key] = own == at ? refusal.finished()[positions[key] - starts[at]]
                                      : (left >> own & 1) == 0;
          }
          throw refused_batch(refusal, digests, finished);
        }
      }
      left ^= word{1} << at;
    }
  }
  if (answers == nullptr) return;
  for (std::size_t at = 0; at < digests.size(); ++at) answers[at] = sorted_answers[positions[at]];
}

}  // namespace

bool compact_core::contains(digest hashed) const {
  state* const filter = state_;
  if (filter == nullptr) [[unlikely]]
    return false;
  if (policy_.concurrent) return contains_shared(*filter, hashed.value);
  return calls(*filter).contains(filter->stripes.data(), hashed.value);
}

bool compact_core::insert(digest hashed) {
  state* const filter = state_;
  if (filter == nullptr) [[unlikely]]
    return insert(hashed, 1);
  if (policy_.concurrent) return change_locked(*filter, hashed.value, calls(*filter).insert);
  return calls(*filter).insert(filter->stripes.data(), hashed.value);
}

bool compact_core::erase(digest hashed) {
  state* const filter = state_;
  if (filter == nullptr) [[unlikely]]
    return false;
  if (policy_.concurrent) return change_locked(*filter, hashed.value, calls(*filter).erase);
  return calls(*filter).erase(filter->stripes.data(), hashed.value);
}

bool compact_core::insert(digest hashed, std::uint64_t copies) {
  state& filter = writable_state();
  // Single inserts go uncounted, but would need centuries to fill the upper half.
  constexpr std::uint64_t half = max_inserts / 2;
  if (copies > half || filter.counted_inserts.fetch_add(copies) > half - copies) {
    const std::uint64_t held = size();
    const bool fits = held <= max_inserts && copies <= max_inserts - held;
    filter.counted_inserts = fits ? held + copies : held;
    if (!fits) fail<std::length_error>("the filter would count past 2^62 inserts");
  }
  stripe& part = filter.stripe_of(hashed.value);
  std::unique_lock held(part.lock, std::defer_lock);
  if (policy_.concurrent) held.lock();
  const table& in = part.tables.find(hashed.value);
  const outcome result = calls(in.format).insert_copies(&in, hashed.value, copies);
  return result == outcome::no_room ? part.grow_for(hashed.value, copies)
                                    : result == outcome::was_new;
}

std::uint64_t compact_core::count(digest hashed) const {
  state* const filter = state_;
  if (filter == nullptr) return 0;
  const stripe& part = filter->stripe_of(hashed.value);
  const std::unique_lock held = filter->hold(part);
  const table& in = part.tables.find(hashed.value);
  return calls(in.format).count(&in, hashed.value);
}

void compact_core::prefetch(digest hashed) const {
  state* const filter = state_;
  if (filter == nullptr) return;
  const stripe& part = filter->stripe_of(hashed.value);
  const auto fetch = [&] {
    __builtin_prefetch(part.tables.find(hashed.value).home_of(hashed.value).line);
  };
  if (!policy_.concurrent) return fetch();
  const reader_seats::visit seated(*filter->readers);
  if (seated && part.lock.version.load() % 2 == 0) fetch();
}

void compact_core::count(chunk digests, std::uint64_t* counts) const {
  constexpr std::size_t ahead = 16;
  for (std::size_t at = 0; at < digests.size() + ahead; ++at) {
    if (at < digests.size()) prefetch(digests[at]);
    if (at >= ahead) counts[at - ahead] = count(digests[at - ahead]);
  }
}

void compact_core::contains(chunk digests, bool* answers) const {
  state* const filter = state_;
  undecided left;
  if (filter == nullptr) {
    std::fill_n(answers, digests.size(), false);
  } else if (!policy_.concurrent) {
    batch_calls(*filter).contains_many(filter->stripes.data(), digests, answers, &left);
  } else if (const reader_seats::visit seated(*filter->readers); seated) {
    batch_calls(*filter).contains_unlocked(filter->stripes.data(), digests, answers, &left);
  } else {
    left.count = digests.size();
    std::iota(left.positions.begin(), left.positions.end(), std::uint16_t{0});
  }
  for (const std::uint16_t at : std::span(left.positions).first(left.count)) {
    answers[at] = contains_locked(filter->stripe_of(digests[at].value), digests[at].value);
  }
}

void compact_core::insert(chunk digests, bool* answers) {
  state& filter = writable_state();
  change_many(filter, digests, answers, batch_calls(filter).insert_many);
}

void compact_core::erase(chunk digests, bool* answers) {
  if (state* const filter = state_)
    return change_many(*filter, digests, answers, batch_calls(*filter).erase_many);
  if (answers != nullptr) std::fill_n(answers, digests.size(), false);
}

}  // namespace bloomery::detail

// The core of a scalable counting filter: a growing chain of counting Bloom filters that can erase.
// chain.hpp defines load, error budget and chunk, and mergeable_chain.hpp defines imported slices.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/detail/chain/erase_ledger.hpp"
#include "bloomery/detail/chain/mergeable_chain.hpp"
#include "bloomery/detail/chain/slice_mask.hpp"

namespace bloomery::detail {

/// Because of false positives, several slices can match a key. Lowering the counters of the wrong
/// one would cause false negatives, so an erase never guesses:
///
/// - Every insert is counted in exactly one slice, which matches the key until the insert is
///   undone. If several slices match at the insert, a *note* in the `erase_ledger` says which
///   slice was raised. So all of a key's inserts that have no note are in one slice.
/// - An erase uses the key's note if there is one. Otherwise, if only one slice matches, that is
///   the right one to lower.
/// - Any other erase is *pending*: the ledger keeps it until other erases have cleared the false
///   matches.
///
/// A slice's load is its number of occupied cells, so erases make capacity free again.
template <class Slice>
class counting_chain : public mergeable_chain<Slice> {
  using base = mergeable_chain<Slice>;
  using base::slices_;

 public:
  using base::slices;

  counting_chain() = default;
  /// Takes the settings and the ledger from `description`, and no slices. Throws `format_error` if
  /// the ledger is not valid.
  counting_chain(const descriptor& description, const typename base::allocator_type& allocator)
      : base(description, allocator), ledger_(description) {}

  [[nodiscard]] const erase_ledger& ledger() const noexcept { return ledger_; }

  [[nodiscard]] std::uint64_t heap_bytes() const {
    return base::heap_bytes() + ledger_.heap_bytes();
  }

  /// Fills `result` with the settings, the slices, the counts that are too large for their cells,
  /// and the ledger, and returns it.
  [[nodiscard]] descriptor describe(descriptor result = {}) const {
    stored_full_counts full_counts;
    for (const sized_slice<Slice>& slice : slices()) {
      full_counts.slices.push_back(slice.cells.full_count_entries());
    }
    full_counts.describe(result);
    ledger_.describe(result);
    return base::describe(std::move(result));
  }

  /// Returns true if the digest tested absent before.
  bool insert(digest hashed) { return insert_with(hashed, find_matches(hashed)); }
  /// Returns false, and changes nothing, if the digest tests absent.
  bool erase(digest hashed) { return erase_with(hashed, find_matches(hashed)); }

  void insert(std::span<const digest> digests, bool* answers) {
    std::size_t inserted = 0;
    insert_in_order(digests, inserted, [&] {
      for_each_digest(digests, answers, [this, &inserted](digest hashed, slice_mask candidates) {
        const bool was_new = insert_with(hashed, find_matches(hashed, candidates));
        ++inserted;
        return was_new;
      });
    });
  }

  void erase(std::span<const digest> digests, bool* answers) {
    for_each_digest(digests, answers, [this](digest hashed, slice_mask candidates) {
      return erase_with(hashed, find_matches(hashed, candidates));
    });
  }

  /// Carries out every pending erase that at most one slice matches by now, and then frees the
  /// empty slices that are not needed.
  void retry_pending_erases() {
    ledger_.erases_since_retry = 0;
    std::array<digest, kernel::chunk_size> digests;
    chunk_masks candidates;
    for (auto entry = ledger_.pending.begin(); entry != ledger_.pending.end();) {
      std::size_t count = 0;
      for (auto next = entry; next != ledger_.pending.end() && count < digests.size(); ++next) {
        digests[count++] = next->first;
      }
      find_candidates({digests.data(), count}, candidates);
      for (std::size_t i = 0; i < count; ++i) {
        const bool resolved = try_resolve(entry->first, entry->second, candidates[i]);
        entry = resolved ? ledger_.pending.erase(entry) : std::next(entry);
      }
    }
    free_empty_slices();
  }

  void clear() {
    base::clear();
    ledger_ = {};
  }

  /// Merges the slices as `mergeable_chain::merge` does, and then the ledgers.
  template <class Other>
  void merge(const counting_chain<Other>& other, std::optional<max_error_rate> rate_limit) {
    // Copied first, since the copy can fail and `other` can be this chain.
    erase_ledger other_ledger = other.ledger();
    const std::size_t old_count = slices().size();
    const std::vector<std::uint32_t> destinations = base::merge(other, rate_limit);
    ledger_.merge(std::move(other_ledger), destinations, slices().size() - old_count);
  }

 private:
  /// The slices that match a digest.
  struct matches {
    sized_slice<Slice>* newest = nullptr;  ///< Null if no slice matches.
    bool ambiguous = false;                ///< True if an older slice matches too.
  };

  /// For each digest of a chunk, its *candidates*: the slices that may match it.
  using chunk_masks = std::array<slice_mask, kernel::chunk_size>;

  /// Probes every slice for all of `digests`, with one batch lookup for each slice.
  void find_candidates(std::span<const digest> digests, chunk_masks& candidates) const {
    std::fill_n(candidates.begin(), digests.size(), 0);
    std::array<bool, kernel::chunk_size> matched;
    for (std::size_t index = 0; index < slices().size(); ++index) {
      slices()[index].cells.contains(digests, matched.data());
      add_to_masks(candidates, {matched.data(), digests.size()}, mask_of_slice(index));
    }
  }

  /// Calls `operation(digest, candidates)` for each digest in order, and stores what it returns in
  /// `answers` unless that is null. The candidates are the slices that matched the digest before
  /// the first call, plus the `stale_slices_`, which earlier calls have changed.
  template <std::predicate<digest, slice_mask> Operation>
  void for_each_digest(std::span<const digest> digests, bool* answers, Operation operation) {
    constexpr std::size_t prefetch_distance = 16;
    chunk_masks candidates;
    find_candidates(digests, candidates);
    stale_slices_ = 0;
    for (std::size_t i = 0; i < digests.size(); ++i) {
      if (const std::size_t ahead = i + prefetch_distance; ahead < digests.size()) {
        const auto newest_candidate =
            static_cast<std::size_t>(std::bit_width((candidates[ahead] | stale_slices_) >> 1));
        if (newest_candidate < slices().size()) {
          slices()[newest_candidate].cells.prefetch(digests[ahead]);
        }
      }
      const bool answer = operation(digests[i], candidates[i] | stale_slices_);
      if (answers != nullptr) answers[i] = answer;
    }
  }

  [[gnu::always_inline]] matches find_matches(digest hashed) {
    const std::span<sized_slice<Slice>> all = slices_.items();
    const std::size_t end = newest_match(all, hashed);
    if (end == 0) return {};
    return {&all[end - 1], any_contains(all.first(end - 1), hashed)};
  }

  /// Probes only the slices in `candidates`, newest first, and stops at the second match.
  [[gnu::always_inline]] matches find_matches(digest hashed, slice_mask candidates) {
    const std::span<sized_slice<Slice>> all = slices_.items();
    matches result;
    for (std::size_t end = all.size(); end != 0 && !result.ambiguous; --end) {
      // Skips to the newest candidate before `end`. Slices from 63 on are all probed.
      if (end < word_bits) {
        end = static_cast<std::size_t>(std::bit_width(candidates & (mask_of_slice(end) - 1)));
      }
      if (end == 0) break;
      if (!all[end - 1].cells.contains(hashed)) continue;
      result.ambiguous = result.newest != nullptr;
      if (!result.ambiguous) result.newest = &all[end - 1];
    }
    return result;
  }

  bool insert_with(digest hashed, matches matching) {
    if (matching.newest == nullptr) {
      sized_slice<Slice>& target = slice_for_new_key();
      raise_counters(target, hashed);
      stale_slices_ |= mask_of_slice(index_of(target));
    } else if (const auto pending = ledger_.pending.find(hashed);
               pending != ledger_.pending.end()) {
      // The insert cancels a pending erase, whose counters were never lowered.
      if (--pending->second == 0) ledger_.pending.erase(pending);
    } else if (const auto note = ledger_.notes.find(hashed); note != ledger_.notes.end()) {
      ++note->second.inserts;
    } else {
      if (matching.ambiguous) {
        ledger_.notes.emplace(hashed, erase_ledger::note{index_of(*matching.newest), 1});
      }
      raise_counters(*matching.newest, hashed);
    }
    return matching.newest == nullptr;
  }

  bool erase_with(digest hashed, matches matching) {
    if (matching.newest == nullptr) return false;
    sized_slice<Slice>* target = matching.newest;
    if (const auto note = ledger_.notes.find(hashed); note != ledger_.notes.end()) {
      if (--note->second.inserts != 0) return true;
      target = &slices_.items()[note->second.slice];
      ledger_.notes.erase(note);
    } else if (matching.ambiguous) {
      ++ledger_.pending[hashed];
      return true;
    }
    lower_counters(*target, hashed);
    // A retry costs a lookup for each pending digest. To amortize that cost, a retry waits for as
    // many erases as there are pending digests, and for at least 32. If a slice has just become
    // empty, it waits for only 1/32 of the number of pending digests.
    constexpr std::size_t min_retry_interval = 32;
    if (++ledger_.erases_since_retry >= std::max(min_retry_interval, ledger_.pending.size()) ||
        (target->load == 0 &&
         ledger_.erases_since_retry * min_retry_interval >= ledger_.pending.size())) {
      retry_pending_erases();
    }
    return true;
  }

  [[nodiscard]] std::uint32_t index_of(const sized_slice<Slice>& slice) const {
    return static_cast<std::uint32_t>(&slice - slices().data());
  }

  /// Increments the digest's counters, and adds those that were zero to the load.
  static void raise_counters(sized_slice<Slice>& slice, digest hashed) {
    slice.load = std::min(slice.cells.shape().cells, slice.load + slice.cells.raise(hashed));
  }

  /// Decrements the digest's counters, and takes those that became zero off the load.
  static void lower_counters(sized_slice<Slice>& slice, digest hashed) {
    slice.load -= std::min<word>(slice.load, slice.cells.lower(hashed));
  }

  /// Returns the newest slice that can take one more key within its error budget, and grows the
  /// chain if there is none. Preferring the newest lets the older slices drain under churn, which
  /// makes fewer erases ambiguous. Slices that a merge imported have no part of this chain's error
  /// budget, so they are never chosen.
  sized_slice<Slice>& slice_for_new_key() {
    const std::span<sized_slice<Slice>> all = slices_.items();
    const auto chosen = std::find_if(all.rbegin(), all.rend(), [](sized_slice<Slice>& slice) {
      if (slice.cached_cell_budget == 0) slice.cached_cell_budget = slice.cell_budget();
      return slice.load == 0 || slice.load + slice.cells.shape().probes <= slice.cached_cell_budget;
    });
    if (chosen != all.rend() &&
        (chosen == all.rbegin() || index_of(*chosen) >= this->imported_count())) {
      return *chosen;
    }
    this->grow(all.size());
    return slices_.items().back();
  }

  /// Carries out a digest's pending `erases` and returns true, unless several slices still match.
  /// Erases beyond the digest's count in the matching slice are dropped, which also bounds the
  /// loop.
  bool try_resolve(digest hashed, std::uint64_t erases, slice_mask candidates) {
    const matches matching = find_matches(hashed, candidates);
    if (matching.newest == nullptr || matching.ambiguous) return !matching.ambiguous;
    erases = std::min<std::uint64_t>(erases, matching.newest->cells.count(hashed));
    for (; erases != 0 && matching.newest->cells.contains(hashed); --erases) {
      lower_counters(*matching.newest, hashed);
    }
    return true;
  }

  /// Frees an empty slice if the chain would be at most half full without it. That hysteresis keeps
  /// steady churn from freeing and adding slices in turn. An empty imported slice is always freed,
  /// and the first slice that is not imported never is.
  void free_empty_slices() {
    const std::size_t first_scheduled = this->imported_count();
    for (std::size_t index = slices().size(); index-- > 0;) {
      if (index == first_scheduled || slices()[index].load != 0) continue;
      if (index > first_scheduled && is_over_half_full_without(index, first_scheduled)) continue;
      if (slices()[index].cells.occupied_cells() != 0) continue;
      slices_.remove(index);
      ledger_.remove_slice(index);
      stale_slices_ = all_slices_mask;
    }
  }

  /// Returns true if the load of the slices from `first` on is more than half of the total
  /// `cell_budget()` that they would have without slice `index`.
  [[nodiscard]] bool is_over_half_full_without(std::size_t index, std::size_t first) const {
    std::uint64_t load = 0;
    std::uint64_t budget = 0;
    for (const sized_slice<Slice>& slice : slices().subspan(first)) {
      load += slice.load;
      if (&slice != &slices()[index]) budget += slice.cell_budget();
    }
    return 2 * load > budget;
  }

  erase_ledger ledger_;
  /// The slices that have gained a key or changed their index since `for_each_digest` found the
  /// candidates, and so may match any digest of the chunk.
  slice_mask stale_slices_ = 0;
};

}  // namespace bloomery::detail

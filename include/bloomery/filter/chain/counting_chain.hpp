// The chain of a scalable counting filter: it grows, and erases without ever guessing the slice.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bloomery/filter/chain/erase_ledger.hpp"
#include "bloomery/filter/chain/growing_chain.hpp"

namespace bloomery::detail {

/// Every insert counts in exactly one slice, and that slice matches the key until the insert is
/// undone. An insert that several slices match notes which it raised, so all of a key's other
/// inserts are in one slice. If only one slice matches an erase, it is the right one to lower. If
/// several do, the erase uses a note, or else waits until other erases have cleared the false
/// matches.
template <class Slice>
class counting_chain : public growing_chain<Slice> {
  using base = growing_chain<Slice>;
  using member = sized_slice<Slice>;

 public:
  using base::slices;

  counting_chain() = default;

  counting_chain(std::uint64_t capacity, double error_rate, const growth_options& growth)
      : base(capacity, error_rate, growth) {}

  template <std::invocable<std::size_t> MakeSlice>
  counting_chain(const descriptor& stored, MakeSlice make_slice)
      : base(stored, make_slice), ledger_(stored) {}

  [[nodiscard]] const erase_ledger& ledger() const noexcept { return ledger_; }

  void describe(descriptor& result) const {
    base::describe(result);
    ledger_.describe(result);
  }

  bool insert(digest hashed) {
    const matches found = find_matches(hashed);
    if (found.newest == nullptr) {
      raise(slice_with_room(), hashed);
    } else if (const auto waiting = ledger_.pending.find(hashed);
               waiting != ledger_.pending.end()) {
      // The count that was to go stands for this insert instead.
      if (--waiting->second == 0) ledger_.pending.erase(waiting);
    } else if (const auto noted = ledger_.notes.find(hashed); noted != ledger_.notes.end()) {
      ++noted->second.inserts;
    } else {
      const auto index = static_cast<std::uint32_t>(found.newest - slices().data());
      if (found.several) ledger_.notes.emplace(hashed, erase_ledger::note{index, 1});
      raise(*found.newest, hashed);
    }
    return found.newest == nullptr;
  }

  bool erase(digest hashed) {
    const matches found = find_matches(hashed);
    if (found.newest == nullptr) return false;
    member* target = found.newest;
    if (const auto noted = ledger_.notes.find(hashed); noted != ledger_.notes.end()) {
      if (--noted->second.inserts != 0) return true;
      target = &this->list().items()[noted->second.slice];
      ledger_.notes.erase(noted);
    } else if (found.several) {
      ++ledger_.pending[hashed];
      return true;
    }
    lower(*target, hashed);
    // A retry costs a lookup per entry, so it waits for as many changes as there are entries, or
    // for a slice to run empty.
    constexpr std::size_t least_interval = 32;
    if (++ledger_.erases_since_retry >= std::max(least_interval, ledger_.pending.size()) ||
        (target->load == 0 &&
         ledger_.erases_since_retry * least_interval >= ledger_.pending.size())) {
      retry_pending();
    }
    return true;
  }

  void insert(std::span<const digest> digests, bool* answers) {
    prefetching(*this, digests, answers, [this](digest hashed) { return insert(hashed); });
  }

  void erase(std::span<const digest> digests, bool* answers) {
    prefetching(*this, digests, answers, [this](digest hashed) { return erase(hashed); });
  }

  void prefetch(digest hashed) const {
    for (const member& each : slices()) each.cells.prefetch(hashed);
  }

  /// Carries out every pending erase whose slice has become clear.
  void retry_pending() {
    ledger_.erases_since_retry = 0;
    for (auto waiting = ledger_.pending.begin(); waiting != ledger_.pending.end();) {
      const bool settled = try_settle(waiting->first, waiting->second);
      waiting = settled ? ledger_.pending.erase(waiting) : std::next(waiting);
    }
    free_empty_slices();
  }

  void clear() {
    base::clear();
    ledger_ = {};
  }

  template <class Other>
  void merge(const counting_chain<Other>& other) {
    erase_ledger theirs = other.ledger();
    const std::size_t newest = slices().size() - 1;
    const std::vector<std::uint32_t> moved_to = base::merge(other);
    for (auto& noted : ledger_.notes) {
      if (noted.second.slice == newest)
        noted.second.slice = static_cast<std::uint32_t>(slices().size() - 1);
    }
    for (auto& noted : theirs.notes) noted.second.slice = moved_to[noted.second.slice];
    ledger_.notes.merge(theirs.notes);
    ledger_.pending.merge(theirs.pending);
    for (const auto& [hashed, count] : theirs.pending) ledger_.pending[hashed] += count;
  }

 private:
  struct matches {
    member* newest = nullptr;
    bool several = false;
  };

  matches find_matches(digest hashed) {
    const std::span<member> all = this->list().items();
    matches found;
    for (auto each = all.rbegin(); each != all.rend() && !found.several; ++each) {
      if (!each->cells.contains(hashed)) continue;
      found.several = found.newest != nullptr;
      if (!found.several) found.newest = &*each;
    }
    return found;
  }

  static void raise(member& each, digest hashed) {
    each.load = std::min(each.cells.shape().cells, each.load + each.cells.raise(hashed));
  }

  static void lower(member& each, digest hashed) {
    each.load -= std::min<word>(each.load, each.cells.lower(hashed));
  }

  /// Newest first: under churn the older slices then drain, and make fewer erases ambiguous.
  member& slice_with_room() {
    const std::span<member> all = this->list().items();
    const auto found = std::find_if(all.rbegin(), all.rend(), [](const member& each) {
      return each.load == 0 || each.load + each.cells.shape().probes <= base::cell_budget(each);
    });
    if (found != all.rend()) return *found;
    this->grow(all.size());
    return this->list().items().back();
  }

  /// Lowering a counter more often than it can count changes nothing further.
  bool try_settle(digest hashed, std::uint64_t erases) {
    const matches found = find_matches(hashed);
    if (found.newest == nullptr || found.several) return !found.several;
    erases = std::min<std::uint64_t>(erases, Slice::cell_type::max);
    for (; erases != 0 && found.newest->cells.contains(hashed); --erases)
      lower(*found.newest, hashed);
    return true;
  }

  /// An empty slice goes once the others would be at most half full without it, so that steady
  /// churn neither frees one nor adds one. The first always stays.
  void free_empty_slices() {
    for (std::size_t index = slices().size(); index-- > 1;) {
      if (slices()[index].load != 0) continue;
      std::uint64_t load = 0;
      std::uint64_t room = 0;
      for (const member& each : slices()) {
        load += each.load;
        if (&each != &slices()[index]) room += base::cell_budget(each);
      }
      if (2 * load > room || slices()[index].cells.occupied_cells() != 0) continue;
      this->list().remove(index);
      std::erase_if(ledger_.notes,
                    [index](const auto& noted) { return noted.second.slice == index; });
      for (auto& noted : ledger_.notes) noted.second.slice -= noted.second.slice > index ? 1U : 0U;
    }
  }

  erase_ledger ledger_;
};

}  // namespace bloomery::detail

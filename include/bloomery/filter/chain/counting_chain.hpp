// The chain of a scalable counting filter: it grows, and erases without ever guessing the slice.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "bloomery/filter/chain/growing_chain.hpp"

namespace bloomery::detail {

/// Every insert counts in exactly one slice, and that slice matches the key until the insert is
/// undone. So if only one slice matches, it is the right one to lower. If several do, the erase
/// waits on a list until other erases have cleared the false matches.
template <class Slice>
class counting_chain : public growing_chain<Slice> {
  using base = growing_chain<Slice>;

 public:
  using base::slices;

  counting_chain() = default;

  counting_chain(std::uint64_t capacity, double error_rate, const growth_options& growth)
      : base(capacity, error_rate, growth) {}

  template <std::invocable<std::size_t> MakeSlice>
  counting_chain(const descriptor& stored, MakeSlice make_slice)
      : base(stored, make_slice),
        pending_(stored.pending_erases.begin(), stored.pending_erases.end()),
        erases_since_retry_(stored.erases_since_retry) {}

  [[nodiscard]] const std::multiset<digest>& pending() const noexcept { return pending_; }

  void describe(descriptor& result) const {
    base::describe(result);
    result.pending_erases.assign(pending_.begin(), pending_.end());
    result.erases_since_retry = erases_since_retry_;
  }

  bool insert(digest hashed) {
    sized_slice<Slice>* const match = newest_match(this->list().items(), hashed);
    if (match == nullptr) {
      raise(slice_with_room(), hashed);
    } else if (const auto waiting = pending_.find(hashed); waiting != pending_.end()) {
      pending_.erase(waiting);  // The count that was to go stands for this insert instead.
    } else {
      raise(*match, hashed);
    }
    return match == nullptr;
  }

  bool erase(digest hashed) {
    const outcome result = try_lower(hashed);
    if (result == outcome::ambiguous) pending_.insert(hashed);
    // A retry costs a lookup per entry, so it waits for as many changes as there are entries.
    constexpr std::size_t least_interval = 32;
    if (result == outcome::lowered &&
        ++erases_since_retry_ >= std::max(least_interval, pending_.size())) {
      retry_pending();
    }
    return result != outcome::absent;
  }

  void insert(std::span<const digest> digests, bool* answers) {
    prefetching(*this, digests, answers, [this](digest hashed) { return insert(hashed); });
  }

  void erase(std::span<const digest> digests, bool* answers) {
    prefetching(*this, digests, answers, [this](digest hashed) { return erase(hashed); });
  }

  void prefetch(digest hashed) const {
    for (const sized_slice<Slice>& each : slices()) each.cells.prefetch(hashed);
  }

  /// Carries out every pending erase whose slice has become clear.
  void retry_pending() {
    erases_since_retry_ = 0;
    std::erase_if(pending_,
                  [this](digest hashed) { return try_lower(hashed) != outcome::ambiguous; });
  }

  void clear() {
    base::clear();
    pending_.clear();
    erases_since_retry_ = 0;
  }

  template <class Other>
  void merge(const counting_chain<Other>& other) {
    std::multiset<digest> theirs = other.pending();
    base::merge(other);
    pending_.merge(theirs);
  }

 private:
  enum class outcome { absent, lowered, ambiguous };

  static sized_slice<Slice>* newest_match(std::span<sized_slice<Slice>> among, digest hashed) {
    const auto found = std::find_if(
        among.rbegin(), among.rend(),
        [hashed](const sized_slice<Slice>& each) { return each.cells.contains(hashed); });
    return found == among.rend() ? nullptr : &*found;
  }

  static void raise(sized_slice<Slice>& each, digest hashed) {
    each.load = std::min(each.cells.shape().cells, each.load + each.cells.raise(hashed));
  }

  /// Newest first: under churn the older slices then drain, and make fewer erases ambiguous.
  sized_slice<Slice>& slice_with_room() {
    const std::span<sized_slice<Slice>> all = this->list().items();
    const auto found = std::find_if(all.rbegin(), all.rend(), [](const sized_slice<Slice>& each) {
      return each.load == 0 || each.load + each.cells.shape().probes <= base::cell_budget(each);
    });
    if (found != all.rend()) return *found;
    this->grow(all.size());
    return this->list().items().back();
  }

  outcome try_lower(digest hashed) {
    const std::span<sized_slice<Slice>> all = this->list().items();
    sized_slice<Slice>* const match = newest_match(all, hashed);
    if (match == nullptr) return outcome::absent;
    if (newest_match({all.data(), match}, hashed) != nullptr) return outcome::ambiguous;
    match->load -= std::min<word>(match->load, match->cells.lower(hashed));
    return outcome::lowered;
  }

  std::multiset<digest> pending_;
  std::uint64_t erases_since_retry_ = 0;
};

}  // namespace bloomery::detail

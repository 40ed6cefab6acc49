// The chain of a scalable counting filter: it grows, and erases without ever guessing the slice.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/detail/chain/erase_ledger.hpp"
#include "bloomery/detail/chain/growing_chain.hpp"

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
  counting_chain(const descriptor& made, const typename base::allocator_type& allocator)
      : base(made, allocator), ledger_(made) {}

  [[nodiscard]] const erase_ledger& ledger() const noexcept { return ledger_; }

  [[nodiscard]] descriptor describe(descriptor result = {}) const {
    stored_excess counts;
    for (const member& each : slices()) counts.slices.push_back(each.cells.excess_entries());
    counts.describe(result);
    ledger_.describe(result);
    return base::describe(std::move(result));
  }

  bool insert(digest hashed) { return insert_among(hashed, find_matches(hashed)); }
  bool erase(digest hashed) { return erase_among(hashed, find_matches(hashed)); }

  void insert(std::span<const digest> digests, bool* answers) {
    std::size_t finished = 0;
    insert_in_order(digests, finished, [&] {
      each_sifted(digests, answers, [this, &finished](digest hashed, slice_set suspects) {
        const bool was_new = insert_among(hashed, find_matches(hashed, suspects));
        ++finished;
        return was_new;
      });
    });
  }

  void erase(std::span<const digest> digests, bool* answers) {
    each_sifted(digests, answers, [this](digest hashed, slice_set suspects) {
      return erase_among(hashed, find_matches(hashed, suspects));
    });
  }

  /// Carries out every pending erase whose slice has become clear.
  void retry_pending() {
    ledger_.erases_since_retry = 0;
    std::array<digest, kernel::chunk_size> digests;
    sifted suspects;
    for (auto waiting = ledger_.pending.begin(); waiting != ledger_.pending.end();) {
      std::size_t count = 0;
      for (auto next = waiting; next != ledger_.pending.end() && count < digests.size(); ++next) {
        digests[count++] = next->first;
      }
      sift({digests.data(), count}, suspects);
      for (std::size_t at = 0; at < count; ++at) {
        const bool settled = try_settle(waiting->first, waiting->second, suspects[at]);
        waiting = settled ? ledger_.pending.erase(waiting) : std::next(waiting);
      }
    }
    free_empty_slices();
  }

  void clear() {
    base::clear();
    ledger_ = {};
  }

  template <class Other>
  void merge(const counting_chain<Other>& other, std::optional<max_error_rate> accepted) {
    erase_ledger theirs = other.ledger();
    const std::size_t before = slices().size();
    const std::vector<std::uint32_t> moved_to = base::merge(other, accepted);
    for (auto& noted : ledger_.notes) {
      noted.second.slice += static_cast<std::uint32_t>(slices().size() - before);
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

  /// A bit for each slice that may match a digest. The top one stands for all further slices too.
  using slice_set = word;
  using sifted = std::array<slice_set, kernel::chunk_size>;
  static constexpr slice_set all_slices = ~slice_set{0};

  static slice_set bit_of(std::size_t index) {
    return slice_set{1} << std::min<std::size_t>(index, word_bits - 1);
  }

  void sift(std::span<const digest> digests, sifted& suspects) const {
    std::fill_n(suspects.begin(), digests.size(), 0);
    std::array<bool, kernel::chunk_size> found;
    for (std::size_t index = 0; index < slices().size(); ++index) {
      slices()[index].cells.contains(digests, found.data());
      add_where(suspects, {found.data(), digests.size()}, bit_of(index));
    }
  }

  /// The kernels ask every slice about the whole chunk first. Each key then asks again only the
  /// slices that matched it, and those that have gained keys since.
  template <std::predicate<digest, slice_set> Operation>
  void each_sifted(std::span<const digest> digests, bool* answers, Operation operation) {
    sifted suspects;
    sift(digests, suspects);
    changed_ = 0;
    for (std::size_t at = 0; at < digests.size(); ++at) {
      if (constexpr std::size_t ahead = 16; at + ahead < digests.size()) {
        const auto likeliest =
            static_cast<std::size_t>(std::bit_width((suspects[at + ahead] | changed_) >> 1));
        if (likeliest < slices().size()) slices()[likeliest].cells.prefetch(digests[at + ahead]);
      }
      const bool answer = operation(digests[at], suspects[at] | changed_);
      if (answers != nullptr) answers[at] = answer;
    }
  }

  [[gnu::always_inline]] matches find_matches(digest hashed) {
    const std::span<member> all = this->list_.items();
    const std::size_t end = newest_match(all, hashed);
    if (end == 0) return {};
    return {&all[end - 1], any_contains(all.first(end - 1), hashed)};
  }

  /// Asks only the `suspects`.
  [[gnu::always_inline]] matches find_matches(digest hashed, slice_set suspects) {
    const std::span<member> all = this->list_.items();
    matches found;
    for (std::size_t end = all.size(); end != 0 && !found.several; --end) {
      if (end < word_bits)
        end = static_cast<std::size_t>(std::bit_width(suspects & (bit_of(end) - 1)));
      if (end == 0) break;
      if (!all[end - 1].cells.contains(hashed)) continue;
      found.several = found.newest != nullptr;
      if (!found.several) found.newest = &all[end - 1];
    }
    return found;
  }

  bool insert_among(digest hashed, matches found) {
    if (found.newest == nullptr) {
      member& target = slice_with_room();
      raise(target, hashed);
      changed_ |= bit_of(index_of(target));
    } else if (const auto waiting = ledger_.pending.find(hashed);
               waiting != ledger_.pending.end()) {
      // The count that was to go stands for this insert instead.
      if (--waiting->second == 0) ledger_.pending.erase(waiting);
    } else if (const auto noted = ledger_.notes.find(hashed); noted != ledger_.notes.end()) {
      ++noted->second.inserts;
    } else {
      if (found.several)
        ledger_.notes.emplace(hashed, erase_ledger::note{index_of(*found.newest), 1});
      raise(*found.newest, hashed);
    }
    return found.newest == nullptr;
  }

  bool erase_among(digest hashed, matches found) {
    if (found.newest == nullptr) return false;
    member* target = found.newest;
    if (const auto noted = ledger_.notes.find(hashed); noted != ledger_.notes.end()) {
      if (--noted->second.inserts != 0) return true;
      target = &this->list_.items()[noted->second.slice];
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

  [[nodiscard]] std::uint32_t index_of(const member& each) const {
    return static_cast<std::uint32_t>(&each - slices().data());
  }

  static void raise(member& each, digest hashed) {
    each.load = std::min(each.cells.shape().cells, each.load + each.cells.raise(hashed));
  }

  static void lower(member& each, digest hashed) {
    each.load -= std::min<word>(each.load, each.cells.lower(hashed));
  }

  /// Newest first: under churn the older slices then drain, and make fewer erases ambiguous. Those
  /// that a merge kept have no share of our rate, and so only drain.
  member& slice_with_room() {
    const std::span<member> all = this->list_.items();
    const auto found = std::find_if(all.rbegin(), all.rend(), [](member& each) {
      if (each.known_budget == 0) each.known_budget = base::cell_budget(each);
      return each.load == 0 || each.load + each.cells.shape().probes <= each.known_budget;
    });
    if (found != all.rend() && (found == all.rbegin() || index_of(*found) >= this->kept_slices())) {
      return *found;
    }
    this->grow(all.size());
    return this->list_.items().back();
  }

  /// Lowering counters more often than they count changes nothing further.
  bool try_settle(digest hashed, std::uint64_t erases, slice_set suspects) {
    const matches found = find_matches(hashed, suspects);
    if (found.newest == nullptr || found.several) return !found.several;
    erases = std::min<std::uint64_t>(erases, found.newest->cells.count(hashed));
    for (; erases != 0 && found.newest->cells.contains(hashed); --erases)
      lower(*found.newest, hashed);
    return true;
  }

  /// An empty slice goes once the others would be at most half full without it, so that steady
  /// churn neither frees one nor adds one. Our first always stays, and one that a merge kept never.
  void free_empty_slices() {
    const std::size_t first = this->kept_slices();
    for (std::size_t index = slices().size(); index-- > 0;) {
      if (index == first || slices()[index].load != 0) continue;
      std::uint64_t load = 0;
      std::uint64_t room = 0;
      for (const member& each : slices().subspan(index > first ? first : slices().size())) {
        load += each.load;
        if (&each != &slices()[index]) room += base::cell_budget(each);
      }
      if (2 * load > room || slices()[index].cells.occupied_cells() != 0) continue;
      this->list_.remove(index);
      changed_ = all_slices;
      std::erase_if(ledger_.notes,
                    [index](const auto& noted) { return noted.second.slice == index; });
      for (auto& noted : ledger_.notes) noted.second.slice -= noted.second.slice > index ? 1U : 0U;
    }
  }

  erase_ledger ledger_;
  slice_set changed_ = 0;  ///< The slices for which the last sifting no longer holds.
};

}  // namespace bloomery::detail

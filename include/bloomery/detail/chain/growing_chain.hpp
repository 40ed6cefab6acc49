// The chain of a scalable filter: it adds a slice when the newest is full.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "bloomery/detail/chain/chain.hpp"
#include "bloomery/detail/chain/growth.hpp"
#include "bloomery/detail/refused_batch.hpp"
#include "bloomery/max_error_rate.hpp"

namespace bloomery::detail {

template <class Slice, class Ageing = ageless>
class growing_chain : public chain<Slice, Ageing> {
  using base = chain<Slice, Ageing>;
  using access = typename Slice::access_type;
  using cell = typename Slice::cell_type;

 public:
  using base::base, base::slices;
  using options_type = growth_options;
  static constexpr options_type default_options{};
  static constexpr std::string_view kind_name = "scalable";

  /// Completes `request`, the descriptor of a new filter, with the options and the first slice.
  static void plan(descriptor& request, const growth_options& growth) {
    check_options(growth);
    request.growth = growth;
    request.slices = {next_slice(request, Slice::layout_type::plan)};
  }

  void clear() {
    const std::scoped_lock held(changing_list_);
    this->restart(1, next_slice(this->settings(), Slice::layout_type::plan));
  }

  /// Gives it its first slice, unless it has one.
  [[gnu::cold, gnu::noinline]] void allocate() { grow(0); }

  bool insert(digest hashed) {
    return insert_from(0, hashed, [this](std::size_t seen) { grow(seen); });
  }

  void insert(std::span<const digest> digests, bool* answers) {
    insert_from(0, digests, answers, [this](std::size_t seen) { grow(seen); });
  }

  /// Each of the other's slices joins one of ours where the result fits that one's budget, and is
  /// kept in front of them otherwise, so our schedule goes on. We must have a slice.
  ///
  /// Returns where each of the other's slices has gone.
  template <class Other>
  std::vector<std::uint32_t> merge(const chain<Other>& other,
                                   std::optional<max_error_rate> accepted) {
    if (static_cast<const void*>(&other) == this) {
      return merge(copy_chain<growing_chain>(*this, this->get_allocator()), accepted);
    }
    const std::scoped_lock held(changing_list_);
    withheld_room newest_room(list_.items().back());
    std::vector<const sized_slice<Other>*> joining(slices().size());  // For each of ours.
    std::vector<std::size_t> joining_from(slices().size());
    std::vector<sized_slice<Slice>> beside;
    const auto others = other.slices();
    std::vector<std::uint32_t> moved_to(others.size());
    std::uint64_t bytes = this->size_bytes();
    for (std::size_t at = 0; at < others.size(); ++at) {
      const sized_slice<Other>& theirs = others[at];
      if (theirs.cells.occupied_cells() == 0) continue;
      if (const std::optional<std::size_t> host = find_host<Other>(theirs, joining)) {
        joining[*host] = &theirs;
        joining_from[*host] = at;
      } else {
        moved_to[at] = static_cast<std::uint32_t>(beside.size());
        bytes += theirs.cells.size_bytes();
        detail::check_chain_size(slices().size() + beside.size() + 1, bytes, growth_);
        beside.push_back(sized_slice<Slice>::copy_of(theirs, this->get_allocator()));
      }
    }
    check_merge<Other>(joining, beside, std::max(this->error_rate(), other.error_rate()), accepted);
    list_.prepend(beside);  // The last step that can fail.
    for (std::size_t at = 0; at < joining.size(); ++at) {
      if (joining[at] == nullptr) continue;
      word none = 0;
      join(list_.items()[beside.size() + at], *joining[at],
           at + 1 == joining.size() ? newest_room.keys : none);
      moved_to[joining_from[at]] = static_cast<std::uint32_t>(beside.size() + at);
    }
    return moved_to;
  }

  /// The rate that it stays under until the next merge, if the slices that merges kept have these
  /// surveys. Those take no new keys, so they never err more than now.
  [[nodiscard]] double highest_rate(std::span<const occupancy_stats> kept) const {
    descriptor own = this->describe();
    own.slices.erase(own.slices.begin(), own.slices.begin() + std::ptrdiff_t(kept_slices()));
    return std::min(1.0, error_rate_bound(own) + combined(kept).estimated_error_rate);
  }

  [[nodiscard]] std::vector<occupancy_stats> kept_occupancy() const {
    std::vector<occupancy_stats> result;
    for (const sized_slice<Slice>& each : slices().first(kept_slices())) {
      result.push_back(each.cells.occupancy().front());
    }
    return result;
  }

 protected:
  using base::changing_list_, base::growth_, base::list_;

  /// How many slices merges have put in front of our first. All that follow that have lower rates.
  [[nodiscard]] std::size_t kept_slices() const {
    constexpr double rounding = 1 - 1e-9;
    const double first_rate = this->error_rate() * (1 - growth_.tightening_ratio) * rounding;
    std::size_t at = std::max<std::size_t>(slices().size(), 1) - 1;
    while (at != 0 && slices()[at].error_rate < first_rate) --at;
    return at;
  }

  /// Inserts as if the slices from `first` on were the whole chain, and `add` were `grow`. A key
  /// that any of them matches is left alone, so repeats take no room.
  template <std::invocable<std::size_t> Add>
  bool insert_from(std::size_t first, digest hashed, Add add) {
    for (;;) {
      const auto current = list_.items().subspan(first);
      if (any_contains(current, hashed)) return false;
      if (!current.empty() && claim(current.back(), 1)) {
        const bool was_new = current.back().cells.insert(hashed);
        if (!was_new) release(current.back(), 1);  // Another thread came first.
        return was_new;
      }
      add(first + current.size());
    }
  }

  template <std::invocable<std::size_t> Add>
  void insert_from(std::size_t first, std::span<const digest> digests, bool* answers, Add add) {
    const auto current = list_.items().subspan(first);
    unmatched fresh(digests);
    if (!current.empty()) {
      sized_slice<Slice>& newest = current.back();
      fresh.drop_matches(current.first(current.size() - 1));
      if (const std::size_t claimed = fresh.digests().size(); claim(newest, claimed)) {
        std::array<bool, kernel::chunk_size> was_new;
        newest.cells.insert(fresh.digests(), was_new.data());
        fresh.keep_where(was_new.data(), true);
        release(newest, claimed - fresh.digests().size());
        return fresh.answer(true, answers);
      }
      fresh.drop_matches(current.last(1));
    }
    // The chain may have to grow within this chunk.
    fresh.answer(true, answers);
    std::size_t position = 0;
    insert_in_order(digests, position, [&] {
      for (std::size_t at = 0; at < fresh.digests().size(); ++at) {
        position = fresh.position(at);
        const bool was_new = insert_from(first, fresh.digests()[at], add);
        if (answers != nullptr) answers[position] = was_new;
      }
    });
  }

  /// Adds a slice, unless another thread has made room since the caller found `seen` slices full.
  void grow(std::size_t seen) {
    const std::scoped_lock held(changing_list_);
    if (slices().size() != seen) return;
    if (access::concurrent && seen != 0 &&
        access::load(slices().back().load) < slices().back().capacity) {
      return;
    }
    this->add_empty(next_slice(this->describe(), Slice::layout_type::plan));
  }

  /// The cells that a slice is expected to have occupied when it reaches its share of the rate.
  static std::uint64_t cell_budget(const sized_slice<Slice>& each) {
    return static_cast<std::uint64_t>(
        occupancy_for_keys(each.cells.shape(), static_cast<double>(each.capacity)));
  }

 private:
  /// Room is claimed before it is used, so that racing threads cannot overfill a slice.
  static bool claim(sized_slice<Slice>& each, std::uint64_t keys) {
    const auto fits = [&](word load) { return load + keys <= each.capacity; };
    return fits(
        access::update(each.load, [&](word load) { return fits(load) ? load + keys : load; }));
  }

  /// Another thread's `clear` may have taken the claim away already.
  static void release(sized_slice<Slice>& each, std::uint64_t keys) {
    access::update(each.load, [keys](word load) { return load - std::min(load, keys); });
  }

  /// While it lives, it has claimed all the room of a concurrent chain's newest slice. Other
  /// threads then wait in `grow`, and cannot take the room that a merge counts on.
  struct withheld_room {
    explicit withheld_room(sized_slice<Slice>& newest) : of(newest) {
      if constexpr (access::concurrent) {
        keys = of.capacity - access::update(of.load, [this](word) { return of.capacity; });
      }
    }
    withheld_room(const withheld_room&) = delete;
    withheld_room& operator=(const withheld_room&) = delete;
    ~withheld_room() {
      if constexpr (access::concurrent) release(of, keys);
    }

    sized_slice<Slice>& of;
    word keys = 0;
  };

  /// Of our slices that `joining` leaves free, the one that can take in `theirs`. The first words
  /// tell which is likeliest: one that has their keys already, or else the one with most room.
  template <class Other>
  [[nodiscard]] std::optional<std::size_t> find_host(
      const sized_slice<Other>& theirs, std::span<const sized_slice<Other>* const> joining) const {
    constexpr std::size_t sample_words = 128;
    const std::span<const word> words = theirs.cells.words();
    const std::size_t sampled = std::min(sample_words, words.size());
    std::optional<std::size_t> best;
    std::pair<bool, int> least;
    for (std::size_t at = 0; at < slices().size(); ++at) {
      const Slice& ours = slices()[at].cells;
      if (joining[at] != nullptr || ours.shape() != theirs.cells.shape()) continue;
      std::pair<bool, int> cost;
      for (std::size_t index = 0; index < sampled; ++index) {
        const word own = cell::occupied(access::load(ours.words()[index]));
        const word both = own | cell::occupied(Other::access_type::load(words[index]));
        cost = {cost.first || both != own, cost.second + std::popcount(both)};
      }
      if (!best || cost < least) {
        best = at;
        least = cost;
      }
    }
    if (!best) return best;
    const sized_slice<Slice>& host = slices()[*best];
    const std::uint64_t room = std::max(host.cells.occupied_cells(), cell_budget(host));
    return host.cells.occupied_cells_with(theirs.cells) <= room ? best : std::nullopt;
  }

  /// Throws unless the rate may be what the merge and any later inserts would leave. No slice errs
  /// more than it was sized for, so the cells are read only if those rates add up to too much.
  template <class Other>
  void check_merge(std::span<const sized_slice<Other>* const> joining,
                   std::span<const sized_slice<Slice>> beside, double loosest_asked,
                   std::optional<max_error_rate> accepted) const {
    double bound = highest_rate({});
    for (const sized_slice<Slice>& each : slices().first(kept_slices())) bound += each.error_rate;
    for (const sized_slice<Slice>& each : beside) bound += each.error_rate;
    bound = std::min(bound, 1.0);
    if (bound <= (accepted ? accepted->value : loosest_asked))
      return check_merged_rate(bound, loosest_asked, accepted);

    std::vector<occupancy_stats> merged = kept_occupancy();
    for (std::size_t at = 0; at < merged.size(); ++at) {
      if (joining[at] == nullptr) continue;
      const Slice& ours = slices()[at].cells;
      merged[at] = occupancy_stats_of(
          ours.shape(), ours.occupied_cells_with(joining[at]->cells),
          [](const geometry& of, double keys) { return Slice::layout_type::error_rate(of, keys); });
    }
    for (const sized_slice<Slice>& each : beside) merged.push_back(each.cells.occupancy().front());
    check_merged_rate(highest_rate(merged), loosest_asked, accepted);
  }

  /// So much of the load of `ours` is `withheld` room. The new keys take their room from that.
  template <class Other>
  static void join(sized_slice<Slice>& ours, const sized_slice<Other>& theirs, word& withheld) {
    const std::uint64_t before = ours.cells.occupied_cells();
    ours.cells.merge(theirs.cells);
    const std::uint64_t after = ours.cells.occupied_cells();
    if constexpr (counting_cell<cell>) {
      ours.load = after;
    } else if (after != before) {
      const word claimed = access::load(ours.load);
      const auto keys = static_cast<std::uint64_t>(std::ceil(ours.cells.estimated_size()));
      const word load = std::min(
          {ours.capacity, claimed - std::min(claimed, withheld) + theirs.describe().load, keys});
      if (withheld != 0) {
        withheld = ours.capacity - load;
      } else {
        ours.set_load(load);
      }
    }
  }
};

}  // namespace bloomery::detail

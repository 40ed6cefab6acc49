// The chain of an expiring filter: a growing chain for each period of time, end to end.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "bloomery/detail/chain/expiry.hpp"
#include "bloomery/detail/chain/growing_chain.hpp"

namespace bloomery::detail {

template <class Clock>
struct clocked_expiry : expiry {
  [[nodiscard]] static std::chrono::nanoseconds clock_time() {
    return std::chrono::duration_cast<std::chrono::nanoseconds>(Clock::now().time_since_epoch());
  }

  [[nodiscard]] std::size_t dead() const {
    const std::uint64_t now = period_at(clock_time());
    return now >= note_setback(now) + generations ? periods.size() : dead_in(now);
  }
};

/// A call reads the clock once. Lookups pass over the slices that are dead, and inserts free them.
template <class Slice, class Clock>
class expiring_chain : public growing_chain<Slice, clocked_expiry<Clock>> {
  using base = growing_chain<Slice, clocked_expiry<Clock>>;
  using base::times_;

 public:
  using base::slices;
  using options_type = std::chrono::milliseconds;
  static constexpr options_type default_options = default_lifetime;
  static constexpr std::string_view kind_name = "expiring";

  expiring_chain() = default;
  expiring_chain(const descriptor& made, const typename base::allocator_type& allocator)
      : base(made, allocator) {
    times_ = {expiry::of(made)};
  }

  /// Completes `request`, the descriptor of a new filter, with the lifetime and the first slice.
  /// That slice has the period 0 until its first key comes.
  static void plan(descriptor& request, std::chrono::milliseconds lifetime) {
    check_lifetime(lifetime);
    request.slices = {next_expiring_slice(request, 0, Slice::layout_type::plan)};
    expiry{lifetime, {0}}.describe(request);
  }

  void clear() {
    descriptor planned = this->settings();
    plan(planned, lifetime());
    expiry fresh = expiry::of(planned);
    this->start(planned);
    times_ = {std::move(fresh)};
  }

  [[nodiscard]] std::chrono::milliseconds lifetime() const noexcept { return times_.lifetime; }

  [[nodiscard]] descriptor describe(descriptor result = {}) const {
    times_.describe(result);
    return base::describe(std::move(result));
  }

  /// The time since the epoch on the filter's clock.
  [[nodiscard]] static std::chrono::nanoseconds now() {
    return clocked_expiry<Clock>::clock_time();
  }

  bool insert(digest hashed) { return insert_at(now(), hashed); }
  void insert(std::span<const digest> digests, bool* answers) {
    insert_at(now(), digests, answers);
  }

  /// Inserts as if the clock showed `time`, which lets a log replay an insert. It always writes to
  /// the present generation, which renews a key that an older one holds.
  bool insert_at(std::chrono::nanoseconds time, digest hashed) {
    const auto [gone, older] = enter_present(time);
    return this->insert_from(older, hashed, grower()) &&
           !any_contains(slices().subspan(gone, older - gone), hashed);
  }

  void insert_at(std::chrono::nanoseconds time, std::span<const digest> digests, bool* answers) {
    const auto [gone, older] = enter_present(time);
    this->insert_from(older, digests, answers, grower());
    clear_where_found(slices().subspan(gone, older - gone), digests, answers);
  }

  void shrink_to_fit() noexcept { free_oldest(times_.dead()); }

 private:
  /// Begins the present generation, if it has not begun. Returns the slices that are dead, and all
  /// that are before it.
  std::pair<std::size_t, std::size_t> enter_present(std::chrono::nanoseconds time) {
    std::uint64_t now = times_.period_at(time);
    if (!times_.periods.empty() && times_.periods.back() == 0) times_.periods.back() = now;
    if (now != times_.newest()) {
      times_.follow_clock(times_.note_setback(now));
      now = times_.follow_clock(now);
    }
    times_.note_setback(now);
    if (const std::uint64_t last = times_.newest(); last != now) {
      // A gap may be a clock that is wrong, so what died in it is freed only a generation later.
      free_oldest(times_.dead_in(now == last + 1 ? now : last));
      add_slice(now);
    }
    return {times_.dead_in(now), times_.older_than(now)};
  }

  [[nodiscard]] auto grower() {
    return [this](std::size_t /*seen*/) { add_slice(times_.periods.back()); };
  }

  void add_slice(std::uint64_t period) {
    times_.periods.reserve(slices().size() + 1);
    this->add_empty(next_expiring_slice(describe(), period, Slice::layout_type::plan));
    times_.periods.push_back(period);
  }

  void free_oldest(std::size_t count) noexcept {
    times_.periods.erase(times_.periods.begin(), times_.periods.begin() + std::ptrdiff_t(count));
    if (times_.periods.empty()) times_ = {expiry{times_.lifetime}};
    while (count-- != 0) this->list_.remove(0);
  }
};

}  // namespace bloomery::detail

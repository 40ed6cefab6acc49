// The core of an expiring filter. Time is cut into periods of a quarter of the lifetime. The slices
// written in one period are a *generation*, which grows like a scalable filter and expires as a
// whole. All generations are in one list of slices, oldest first. expiry.hpp defines *setback* and
// *leap*, the two kinds of jump of the clock.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "bloomery/default_lifetime.hpp"
#include "bloomery/detail/chain/expiry.hpp"
#include "bloomery/detail/chain/growing_chain.hpp"

namespace bloomery::detail {

/// The `Expiry` of an expiring chain: the period of each slice, and a clock to compare them with.
template <class Clock>
struct clocked_expiry : expiry {
  [[nodiscard]] static std::chrono::nanoseconds clock_time() {
    return std::chrono::duration_cast<std::chrono::nanoseconds>(Clock::now().time_since_epoch());
  }

  /// Reads the clock, and returns how many of the oldest slices have expired. If the clock was set
  /// back and no insert has come since, all slices expire `live_periods` periods after the setback
  /// was first seen.
  [[nodiscard]] std::size_t expired_slices() const {
    const std::uint64_t period = period_at(clock_time());
    return period >= observe_setback(period) + live_periods ? periods.size()
                                                            : expired_slices_in(period);
  }
};

/// Each lookup or insert reads the clock once, for one digest or a whole chunk. Lookups skip the
/// expired slices, and inserts free them.
template <class Slice, class Clock>
class expiring_chain : public growing_chain<Slice, clocked_expiry<Clock>> {
  using base = growing_chain<Slice, clocked_expiry<Clock>>;
  using base::expiry_;

 public:
  using base::slices;
  using options_type = std::chrono::milliseconds;
  static constexpr options_type default_options = default_lifetime;
  static constexpr std::string_view kind_name = "expiring";

  expiring_chain() = default;
  /// Takes the settings and the periods from `description`, and no slices. Throws `format_error` if
  /// its parameters are not valid.
  expiring_chain(const descriptor& description, const typename base::allocator_type& allocator)
      : base(description, allocator) {
    expiry_ = {expiry::of(description)};
  }

  /// Completes `request`, the descriptor of a new filter, with the lifetime and the first slice.
  /// That slice gets its period at the first insert.
  static void plan(descriptor& request, std::chrono::milliseconds lifetime) {
    check_lifetime(lifetime);
    request.slices = {next_expiring_slice(request, expiry::unwritten, Slice::layout_type::plan)};
    expiry{lifetime, {expiry::unwritten}}.describe(request);
  }

  /// Goes back to one empty slice of the first size. Changes nothing if an allocation fails.
  void clear() {
    descriptor planned = this->describe_settings();
    plan(planned, lifetime());
    expiry new_expiry = expiry::of(planned);
    this->start(planned);
    expiry_ = {std::move(new_expiry)};
  }

  [[nodiscard]] std::chrono::milliseconds lifetime() const noexcept { return expiry_.lifetime; }

  [[nodiscard]] std::uint64_t heap_bytes() const {
    return base::heap_bytes() + expiry_.periods.capacity() * sizeof(std::uint64_t);
  }

  /// Fills `result` with the chain's settings, slices and periods, and returns it.
  [[nodiscard]] descriptor describe(descriptor result = {}) const {
    expiry_.describe(result);
    return base::describe(std::move(result));
  }

  /// Returns the time since the epoch on the filter's clock.
  [[nodiscard]] static std::chrono::nanoseconds now() {
    return clocked_expiry<Clock>::clock_time();
  }

  bool insert(digest hashed) { return insert_at(now(), hashed); }
  void insert(std::span<const digest> digests, bool* answers) {
    insert_at(now(), digests, answers);
  }

  /// Inserts as if the clock showed `time`, which lets a write-ahead log replay an insert. Returns
  /// true if the digest tested absent before. A key that only an older generation holds is written
  /// to the current generation again, which renews it.
  bool insert_at(std::chrono::nanoseconds time, digest hashed) {
    const auto [first_live, first_current] = prepare_generation(time);
    return this->insert_from(first_current, hashed, grow_current_generation()) &&
           !any_contains(slices().subspan(first_live, first_current - first_live), hashed);
  }

  void insert_at(std::chrono::nanoseconds time, std::span<const digest> digests, bool* answers) {
    const auto [first_live, first_current] = prepare_generation(time);
    this->insert_from(first_current, digests, answers, grow_current_generation());
    clear_answers_of_matches(slices().subspan(first_live, first_current - first_live), digests,
                             answers);
  }

  void shrink_to_fit() noexcept { free_oldest(expiry_.expired_slices()); }

 private:
  /// Two indexes that cut the slices into the expired, the older live, and the current ones.
  struct generation_bounds {
    std::size_t first_live;
    std::size_t first_current;
  };

  /// Makes sure that the newest generation is the one to write to at `time`. Frees expired slices
  /// before it starts a new generation.
  generation_bounds prepare_generation(std::chrono::nanoseconds time) {
    std::uint64_t period = expiry_.period_at(time);
    if (!expiry_.periods.empty() && expiry_.periods.back() == expiry::unwritten) {
      expiry_.periods.back() = period;
    }
    if (period != expiry_.newest_period()) {
      // First follows any setback to the period in which a lookup first saw it, and then follows
      // the clock to `period`. The time between the two thus ages the keys.
      expiry_.follow_clock(expiry_.observe_setback(period));
      period = expiry_.follow_clock(period);
    }
    expiry_.observe_setback(period);  // Forgets the setback, which the periods now reflect.
    if (const std::uint64_t newest = expiry_.newest_period(); newest != period) {
      // A gap of several periods may be a wrong clock that is soon corrected. So the slices that
      // expired during a gap are freed only when the next generation starts.
      free_oldest(expiry_.expired_slices_in(period == newest + 1 ? period : newest));
      add_slice(period);
    }
    return {expiry_.expired_slices_in(period), expiry_.slices_before(period)};
  }

  /// Returns the callback with which `insert_from` adds a slice to the newest generation.
  [[nodiscard]] auto grow_current_generation() {
    return [this](std::size_t /*slices_seen*/) { add_slice(expiry_.periods.back()); };
  }

  void add_slice(std::uint64_t period) {
    expiry_.periods.reserve(slices().size() + 1);  // So that the last step cannot fail.
    this->append_empty(next_expiring_slice(describe(), period, Slice::layout_type::plan));
    expiry_.periods.push_back(period);
  }

  /// Frees the oldest `count` slices. If no slice is left, any setback is forgotten too.
  void free_oldest(std::size_t count) noexcept {
    expiry_.periods.erase(expiry_.periods.begin(), expiry_.periods.begin() + std::ptrdiff_t(count));
    if (expiry_.periods.empty()) expiry_ = {expiry{expiry_.lifetime}};
    while (count-- != 0) this->slices_.remove(0);
  }
};

}  // namespace bloomery::detail

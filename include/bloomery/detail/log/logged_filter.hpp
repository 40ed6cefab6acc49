// The logged form of `attached_filter`: it lives in memory, and logs each change to its file.
#pragma once

#include "bloomery/detail/forwarding/forwarding_filter.hpp"
#include "bloomery/detail/log/logged_core.hpp"
#include "bloomery/detail/with_snapshot.hpp"

namespace bloomery::detail {

/// Returns the filter that `operand` wraps if it is an attached one, and otherwise `operand`.
template <class Operand>
[[nodiscard]] const auto& underlying_filter(const Operand& operand) {
  if constexpr (requires { operand.filter(); }) {
    return operand.filter();
  } else {
    return operand;
  }
}

/// Offers the calls of `Filter`. Those on keys come from `keyed_filter`, and most others from
/// `forwarding_filter`. This class adds `sync`, and the calls that take another filter. It does not
/// derive from `Filter`, so that nothing can change the filter without logging the change.
template <loggable Filter>
class logged_filter : public forwarding_filter<typename Filter::key_type, typename Filter::hasher,
                                               logged_core<Filter>> {
  using base =
      forwarding_filter<typename Filter::key_type, typename Filter::hasher, logged_core<Filter>>;
  using base::core;

 public:
  explicit logged_filter(const logged_core<Filter>& opened)
      : base(opened, opened.filter().hash_seed()) {}

  /// Returns the filter in memory, to save to an archive or to pass to another filter's member.
  [[nodiscard]] const Filter& filter() const { return core().filter(); }
  operator const Filter&() const { return filter(); }

  /// Puts all changes so far on the disk. Throws `std::system_error` if that fails, or if the file
  /// has been moved, deleted or replaced.
  void sync() { core().file().sync(); }

  void swap(logged_filter& other) noexcept { this->swap_core_and_seed(other); }

  [[nodiscard]] bool operator==(const Filter& other) const { return filter() == other; }

  template <class Other>
  [[nodiscard]] double estimated_union_size(const Other& other) const requires
      requires(const Filter& ours) {
    ours.estimated_union_size(underlying_filter(other));
  }
  { return filter().estimated_union_size(underlying_filter(other)); }

  template <class Other>
  [[nodiscard]] double estimated_intersection_size(const Other& other) const requires
      requires(const Filter& ours) {
    ours.estimated_intersection_size(underlying_filter(other));
  }
  { return filter().estimated_intersection_size(underlying_filter(other)); }

  // `merge` and `intersect` write a new file. They make their change twice, on a copy and on the
  // filter, so a concurrent `other` is copied once, and both changes read that same copy.

  template <class Other, class... Limit>
  void merge(const Other& other, const Limit&... rate_limit) requires requires(Filter& ours) {
    ours.merge(underlying_filter(other), rate_limit...);
  }
  {
    with_snapshot(underlying_filter(other), [&](const auto& snapshot) {
      core().modify([&](Filter& ours) {
        ours.merge(snapshot, rate_limit...);
        // A merge gives a filter without cells the seed of `other`. Copies of this `logged_filter`
        // share the filter but would still hash with the old seed, so a new seed is refused.
        this->check_same_seed(ours.hash_seed());
      });
    });
  }

  template <class Other>
  void intersect(const Other& other) requires requires(Filter& ours) {
    ours.intersect(underlying_filter(other));
  }
  {
    with_snapshot(underlying_filter(other), [&](const auto& snapshot) {
      core().modify([&](Filter& ours) { ours.intersect(snapshot); });
    });
  }
};

}  // namespace bloomery::detail

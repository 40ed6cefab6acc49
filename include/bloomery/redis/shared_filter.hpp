// Filters in Redis, which many processes share: `redis::standard_filter` and the others.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "bloomery/blocked_filter.hpp"
#include "bloomery/compact_filter.hpp"
#include "bloomery/counting_filter.hpp"
#include "bloomery/detail/forwarding/forwarding_filter.hpp"
#include "bloomery/detail/redis/remote_core.hpp"
#include "bloomery/expiring_filter.hpp"
#include "bloomery/partitioned_filter.hpp"
#include "bloomery/redis/address.hpp"
#include "bloomery/redis/if_taken.hpp"
#include "bloomery/redis/slice_fill.hpp"
#include "bloomery/scalable_filter.hpp"
#include "bloomery/standard_filter.hpp"

namespace bloomery::redis {

/// The filter type `Local`, with its cells in Redis. It has the members of `Local`, from
/// `forwarding_filter`, except those that combine, rebuild or expose all of the cells.
///
/// Each operation on a key is atomic: of all the clients that insert a key that tests absent,
/// exactly one is told that it is new. Any member may be called from any thread. Copies share their
/// connections and run one call at a time, so `open` the filter once for each thread that should
/// not wait.
///
/// A failure of a server or of the network throws `std::system_error` with a `redis::errc`, and is
/// never answered as "absent". A batch that throws may have been applied to any of the keys that it
/// had read. A name that holds damaged or foreign data throws `format_error`.
template <detail::shareable_filter Local>
class shared_filter
    : public detail::forwarding_filter<typename Local::key_type, typename Local::hasher,
                                       detail::remote_core<Local>> {
  using core_type = detail::remote_core<Local>;
  using base =
      detail::forwarding_filter<typename Local::key_type, typename Local::hasher, core_type>;
  using time_to_live = std::optional<std::chrono::milliseconds>;

  static constexpr bool has_growth_options = Local::can.grow && !Local::can.expire;

 public:
  /// What `pull` returns.
  using local_type = Local;

  /// Opens an existing filter. Throws `errc::not_found` if there is none, and `format_error` if it
  /// has another kind, hasher or key type.
  [[nodiscard]] static shared_filter open(const address& where) {
    const descriptor expected = Local().describe();
    return shared_filter(
        detail::open_remote(where, detail::remote_type::of<Local>(expected), expected));
  }

  // Each `create` takes the arguments of a constructor of `Local`, and throws what that constructor
  // throws for a bad value. Clients that race to create one name end up with one filter. If the
  // call creates the filter, Redis deletes it after `expires_in`, as if `expire` had been called.

  static shared_filter create(const address& where, std::uint64_t capacity, double error_rate,
                              seed salt = {}, if_taken taken = if_taken::open,
                              time_to_live expires_in = {}) {
    if constexpr (has_growth_options) {
      return create(where, capacity, error_rate, growth_options{}, salt, taken, expires_in);
    } else if constexpr (Local::can.expire) {
      return create(where, capacity, error_rate, default_lifetime, salt, taken, expires_in);
    } else {
      return create_as(Local::describe_new(capacity, error_rate, salt), where, taken, expires_in);
    }
  }

  static shared_filter create(const address& where, const geometry& shape, seed salt = {},
                              if_taken taken = if_taken::open,
                              time_to_live expires_in = {}) requires(!Local::can.grow) {
    return create_as(Local::describe_new(shape, salt), where, taken, expires_in);
  }

  static shared_filter create(const address& where, std::uint64_t capacity, double error_rate,
                              const growth_options& growth, seed salt = {},
                              if_taken taken = if_taken::open,
                              time_to_live expires_in = {}) requires(has_growth_options) {
    if constexpr (detail::has_forms<Local>) {
      return create(where, capacity, error_rate, optimize_for::memory, growth, salt, taken,
                    expires_in);
    } else {
      return create_as(Local::describe_new(capacity, error_rate, growth, salt), where, taken,
                       expires_in);
    }
  }

  /// Creates a compact filter that is optimized for `goal` in every client's copy.
  static shared_filter create(const address& where, std::uint64_t capacity, double error_rate,
                              optimize_for goal, seed salt = {}, if_taken taken = if_taken::open,
                              time_to_live expires_in = {}) requires detail::has_forms<Local> {
    return create(where, capacity, error_rate, goal, growth_options{}, salt, taken, expires_in);
  }

  static shared_filter create(const address& where, std::uint64_t capacity, double error_rate,
                              optimize_for goal, const growth_options& growth, seed salt = {},
                              if_taken taken = if_taken::open,
                              time_to_live expires_in = {}) requires detail::has_forms<Local> {
    return create_as(Local::describe_new(capacity, error_rate, goal, growth, salt), where, taken,
                     expires_in);
  }

  /// Creates an expiring filter. `lifetime` is how long each key stays, by the server's clock.
  static shared_filter create(const address& where, std::uint64_t first_capacity, double error_rate,
                              std::chrono::milliseconds lifetime, seed salt = {},
                              if_taken taken = if_taken::open,
                              time_to_live expires_in = {}) requires(Local::can.expire) {
    return create_as(Local::describe_new(first_capacity, error_rate, lifetime, salt), where, taken,
                     expires_in);
  }

  void swap(shared_filter& other) noexcept { this->swap_core_and_seed(other); }

  /// Returns how full each slice is, oldest first. It reads every cell.
  [[nodiscard]] std::vector<slice_fill> fill() const requires detail::sharded_filter<Local> {
    return this->core().remote().fill();
  }

 private:
  explicit shared_filter(const std::shared_ptr<detail::remote_filter>& remote)
      : base(core_type(remote), remote->hash_seed()) {}

  static shared_filter create_as(const descriptor& description, const address& where,
                                 if_taken taken, time_to_live expires_in) {
    return shared_filter(detail::create_remote(where, detail::remote_type::of<Local>(description),
                                               description, taken, expires_in));
  }
};

template <class Key, class Hasher = default_hasher>
using standard_filter = shared_filter<bloomery::standard_filter<Key, Hasher>>;

template <class Key, class Hasher = default_hasher>
using partitioned_filter = shared_filter<bloomery::partitioned_filter<Key, Hasher>>;

template <class Key, class Hasher = default_hasher>
using blocked_filter = shared_filter<bloomery::blocked_filter<Key, Hasher>>;

template <class Key, detail::layout_parameter Layout = layout::classic,
          class Hasher = default_hasher>
using counting_filter = shared_filter<bloomery::counting_filter<Key, Layout, Hasher>>;

template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher>
using scalable_filter = shared_filter<bloomery::scalable_filter<Key, Layout, Hasher>>;

template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher>
using expiring_filter =
    shared_filter<bloomery::expiring_filter<Key, std::chrono::system_clock, Layout, Hasher>>;

/// Every client holds the whole filter. The servers hold a snapshot and a log of the changes since.
template <class Key, class Hasher = default_hasher>
using compact_filter = shared_filter<bloomery::compact_filter<Key, Hasher>>;

}  // namespace bloomery::redis

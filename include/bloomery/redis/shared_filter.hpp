// Filters that many processes share: a hasher in front of a store.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <vector>

#include "bloomery/blocked_filter.hpp"
#include "bloomery/compact_filter.hpp"
#include "bloomery/counting_filter.hpp"
#include "bloomery/detail/redis/store.hpp"
#include "bloomery/expiring_filter.hpp"
#include "bloomery/partitioned_filter.hpp"
#include "bloomery/redis/address.hpp"
#include "bloomery/scalable_filter.hpp"
#include "bloomery/standard_filter.hpp"

namespace bloomery::detail {

/// A local filter that has a shared twin. Window filters and scalable counting filters have none:
/// each must change or see all of its slices at one moment.
template <class F>
concept shareable_filter =
    stored_filter<F> && std::same_as<typename F::digest_type, digest> && F::can.share;

/// A store as the core of a `keyed_filter`.
template <shareable_filter Local>
class shared_core : public policies_of<Local> {
 public:
  using digest_type = digest;
  static constexpr bool writable = true;
  static constexpr bool erasable = Local::can.erase;

  explicit shared_core(const std::shared_ptr<store>& cells) : cells_(cells) {}

  // A move copies, so that no core is ever without a filter.
  shared_core(const shared_core&) = default;
  shared_core& operator=(const shared_core&) = default;
  ~shared_core() = default;

  store* operator->() const noexcept { return cells_.get(); }

  void contains(store::batch digests, bool* answers) const { cells_->contains(digests, answers); }
  void insert(store::batch digests, bool* answers) {
    cells_->change({log_operation::insert, digests}, answers);
  }
  void erase(store::batch digests, bool* answers) {
    cells_->change({log_operation::erase, digests}, answers);
  }

  [[nodiscard]] bool contains(digest hashed) const { return cells_->contains_one(hashed); }
  bool insert(digest hashed) { return change({log_operation::insert, {&hashed, 1}}); }
  bool erase(digest hashed) { return change({log_operation::erase, {&hashed, 1}}); }
  void clear() { cells_->clear(); }

  [[nodiscard]] std::uint64_t size_bytes() const { return cells_->size_bytes(); }
  [[nodiscard]] double estimated_size() const { return combined(cells_->fill()).estimated_size; }
  [[nodiscard]] double estimated_error_rate() const {
    return combined(cells_->fill()).estimated_error_rate;
  }

  bool change(const log_record& one_key) {
    bool answer = false;
    cells_->change(one_key, &answer);
    return answer;
  }

 private:
  std::shared_ptr<store> cells_;
};

/// The filter `Local` with its cells on servers. Each operation on a key is atomic: of all the
/// clients that insert one new key, exactly one is told so.
///
/// Any member may be called from any thread. Copies share their connections and take turns on them,
/// so `open` the filter once for each thread that should not wait.
///
/// Every member that reaches a server throws as store.hpp says. No failure is ever answered as
/// "absent". A batch that throws may have been applied to any of the keys that it had read.
template <shareable_filter Local>
class shared_filter
    : public keyed_filter<typename Local::key_type, typename Local::hasher, shared_core<Local>> {
  using key = typename Local::key_type;
  using base = keyed_filter<key, typename Local::hasher, shared_core<Local>>;
  using base::core;
  using address = redis::address;
  using if_taken = redis::if_taken;
  using time_left = std::optional<std::chrono::milliseconds>;
  static constexpr bool compact = !requires { typename Local::layout_type; };
  static constexpr bool grows_by_options = Local::can.grow && !Local::can.expire;

 public:
  /// What `pull` gives.
  using local_type = Local;

  /// Throws `errc::not_found`, or `format_error` if the filter has another kind or key type.
  [[nodiscard]] static shared_filter open(const address& where) {
    return shared_filter(store::open(where, layout_of<Local>(), blank()));
  }

  /// Sized as `Local` is, and throws for a bad value as it does. Clients that race to create one
  /// name end with one filter. `expires_in` is as for `expire`, if this call makes the filter.
  static shared_filter create(const address& where, std::uint64_t capacity, double error_rate,
                              seed salt = {}, if_taken taken = if_taken::open,
                              time_left expires_in = {}) {
    if constexpr (grows_by_options) {
      return create(where, capacity, error_rate, growth_options{}, salt, taken, expires_in);
    } else if constexpr (Local::can.expire) {
      return create(where, capacity, error_rate, default_lifetime, salt, taken, expires_in);
    } else {
      descriptor wanted = blank(capacity, error_rate, salt);
      wanted.slices.push_back({Local::plan(capacity, error_rate), capacity, error_rate});
      return make(where, wanted, taken, expires_in);
    }
  }

  static shared_filter create(const address& where, const geometry& shape, seed salt = {},
                              if_taken taken = if_taken::open,
                              time_left expires_in = {}) requires(!Local::can.grow) {
    descriptor wanted = blank(0, 0, salt);
    wanted.slices.push_back({base::layout_type::fit(shape, base::cell_type::bits)});
    return make(where, wanted, taken, expires_in);
  }

  static shared_filter create(const address& where, std::uint64_t capacity, double error_rate,
                              const growth_options& growth, seed salt = {},
                              if_taken taken = if_taken::open,
                              time_left expires_in = {}) requires(grows_by_options) {
    if constexpr (compact) {
      return create(where, capacity, error_rate, optimize_for::memory, growth, salt, taken,
                    expires_in);
    } else {
      check_target(capacity, error_rate);
      check_options(growth);
      descriptor wanted = blank(capacity, error_rate, salt);
      wanted.growth = growth;
      wanted.slices.push_back(next_slice(wanted, base::layout_type::plan));
      return make(where, wanted, taken, expires_in);
    }
  }

  /// A compact filter in a chosen form, which every client's copy then has.
  static shared_filter create(const address& where, std::uint64_t capacity, double error_rate,
                              optimize_for goal, seed salt = {}, if_taken taken = if_taken::open,
                              time_left expires_in = {}) requires(compact) {
    return create(where, capacity, error_rate, goal, growth_options{}, salt, taken, expires_in);
  }

  static shared_filter create(const address& where, std::uint64_t capacity, double error_rate,
                              optimize_for goal, const growth_options& growth, seed salt = {},
                              if_taken taken = if_taken::open,
                              time_left expires_in = {}) requires(compact) {
    return make(where, Local(capacity, error_rate, goal, growth, salt).describe(), taken,
                expires_in);
  }

  /// `lifetime` is that of each key, on the server's clock.
  static shared_filter create(const address& where, std::uint64_t first_capacity, double error_rate,
                              std::chrono::milliseconds lifetime, seed salt = {},
                              if_taken taken = if_taken::open,
                              time_left expires_in = {}) requires(Local::can.expire) {
    check_target(first_capacity, error_rate);
    check_lifetime(lifetime);
    descriptor wanted = blank(first_capacity, error_rate, salt);
    expiry{lifetime}.describe(wanted);
    static_cast<void>(next_expiring_slice(wanted, 0, base::layout_type::plan));
    return make(where, wanted, taken, expires_in);
  }

  void swap(shared_filter& other) noexcept { this->swap_core_and_seed(other); }

  /// The filter as it is now. It checks that every shard is there.
  [[nodiscard]] descriptor describe() const { return core()->describe(); }

  /// How full each slice is, oldest first. It reads every cell.
  [[nodiscard]] std::vector<slice_fill> fill() const requires(!compact) { return core()->fill(); }

  [[nodiscard]] double error_rate() const { return describe().error_rate; }

  /// The keys that it has room for now; zero if made from a geometry.
  [[nodiscard]] std::uint64_t capacity() const {
    if constexpr (compact) return of_copy(&compact_copy::capacity);
    std::uint64_t total = 0;
    for (const slice_descriptor& each : describe().slices) total += each.capacity;
    return total;
  }

  [[nodiscard]] geometry shape() const requires(!Local::can.grow) {
    return describe().slices.front().shape;
  }

  [[nodiscard]] std::size_t slice_count() const requires(Local::can.grow && !compact) {
    return describe().slices.size();
  }

  [[nodiscard]] std::chrono::milliseconds lifetime() const requires(Local::can.expire) {
    return expiry::of(describe()).lifetime;
  }

  /// At least the key's inserts less its erases. A counting filter tells no more than 15.
  template <key_argument<key, typename Local::hasher, digest> K = key>
  [[nodiscard]] auto count(const K& given) const requires(Local::can.erase) {
    using number = std::conditional_t<compact, std::uint64_t, unsigned>;
    return static_cast<number>(core()->count(this->digest_of(given)));
  }

  // These mean what they do on a local compact filter.

  using base::insert;

  template <key_argument<key, typename Local::hasher, digest> K = key>
  bool insert(const K& given, copies times) requires(compact) {
    if (times.count == 0) return !this->may_contain(given);
    return core().change(
        {log_operation::insert_copies, std::array{this->digest_of(given)}, times.count});
  }

  template <std::ranges::input_range Keys = std::initializer_list<key>>
  [[nodiscard]] std::vector<std::uint64_t> count_many(Keys&& keys) const requires(compact) {
    std::vector<digest> digests;
    std::ranges::transform(keys, std::back_inserter(digests),
                           [this](const auto& each) { return this->digest_of(each); });
    return of_copy([&](const compact_copy& copy) { return copy.count_many(digests); });
  }

  [[nodiscard]] std::uint64_t size() const requires(compact) {
    return of_copy(&compact_copy::size);
  }

  [[nodiscard]] optimize_for optimized_for() const requires(compact) {
    return of_copy(&compact_copy::optimized_for);
  }

 private:
  explicit shared_filter(const std::shared_ptr<store>& cells)
      : base(shared_core<Local>(cells), cells->hash_seed()) {}

  static shared_filter make(const address& where, const descriptor& wanted, if_taken taken,
                            time_left expires_in) {
    return shared_filter(store::create(where, layout_of<Local>(), wanted, taken, expires_in));
  }

  template <std::invocable<const compact_copy&> Read>
  [[nodiscard]] auto of_copy(Read read) const {
    std::invoke_result_t<Read, const compact_copy&> result{};
    core()->read_copy([&](const compact_copy& copy) { result = std::invoke(read, copy); });
    return result;
  }

  /// This type's descriptor, without slices.
  static descriptor blank(std::uint64_t capacity = 0, double error_rate = 0, seed salt = {}) {
    descriptor result = Local().describe();
    result.capacity = capacity;
    result.error_rate = error_rate;
    result.hash_seed = salt;
    return result;
  }
};

}  // namespace bloomery::detail

namespace bloomery::redis {

template <class Key, class Hasher = default_hasher>
using standard_filter = detail::shared_filter<bloomery::standard_filter<Key, Hasher>>;

template <class Key, class Hasher = default_hasher>
using partitioned_filter = detail::shared_filter<bloomery::partitioned_filter<Key, Hasher>>;

template <class Key, class Hasher = default_hasher>
using blocked_filter = detail::shared_filter<bloomery::blocked_filter<Key, Hasher>>;

template <class Key, detail::layout_parameter Layout = layout::classic,
          class Hasher = default_hasher>
using counting_filter = detail::shared_filter<bloomery::counting_filter<Key, Layout, Hasher>>;

template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher>
using scalable_filter = detail::shared_filter<bloomery::scalable_filter<Key, Layout, Hasher>>;

template <class Key, detail::layout_parameter Layout = layout::blocked,
          class Hasher = default_hasher>
using expiring_filter = detail::shared_filter<
    bloomery::expiring_filter<Key, std::chrono::system_clock, Layout, Hasher>>;

/// Every client holds all of it, and the servers hold a snapshot and a log of the changes since.
template <class Key, class Hasher = default_hasher>
using compact_filter = detail::shared_filter<bloomery::compact_filter<Key, Hasher>>;

}  // namespace bloomery::redis

// A filter that grows, deletes and shrinks, and reads one cache line for a key.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/detail/compact/compact_core.hpp"
#include "bloomery/keyed_filter.hpp"
#include "bloomery/optimize_for.hpp"
#include "bloomery/policy/access.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery {
namespace detail {

/// The core with its words in a `Storage`.
template <storage_policy Storage, access_policy Access>
class compact_core_in : public compact_core {
 public:
  static constexpr bool writable = writable_storage<Storage>;
  static constexpr bool erasable = writable;
  static constexpr bool allocates_concurrently = Access::concurrent && writable;

  using allocator_type = allocator_of<Storage>;

  compact_core_in() noexcept(stateless<allocator_type>) requires(
      std::default_initializable<allocator_type>)
      : compact_core_in(allocator_type()) {}
  explicit compact_core_in(const allocator_type& allocator) : compact_core(policy(allocator)) {}
  compact_core_in(const compact_settings& settings, const allocator_type& allocator)
      : compact_core(policy(allocator), settings) {}
  compact_core_in(const compact_core& other, const allocator_type& allocator)
      : compact_core(policy(allocator), other) {}

  template <std::invocable<std::size_t> Cells>
  compact_core_in(const descriptor& stored, Cells& cells, const allocator_type& allocator)
      : compact_core(policy(allocator), stored,
                     [&](std::size_t index) { return hold(cells(index)); }) {}

  [[nodiscard]] allocator_type get_allocator() const {
    return allocator_at(own_policy().allocator.get());
  }

  friend compact_core_in copy_with(const compact_core_in& other, const allocator_type& allocator) {
    return {other, allocator};
  }

 private:
  static held_words hold(Storage cells) {
    const auto owner = std::make_shared<Storage>(std::move(cells));
    const std::span<const word> words = std::as_const(*owner).words();
    return {{const_cast<word*>(words.data()), words.size()}, owner};  // A view is never written.
  }

  static allocator_type allocator_at([[maybe_unused]] const void* address) {
    if constexpr (stateless<allocator_type>) {
      return allocator_type();
    } else {
      return *static_cast<const allocator_type*>(address);
    }
  }

  static compact_policy policy([[maybe_unused]] const allocator_type& allocator) {
    compact_policy chosen{.concurrent = allocates_concurrently, .uses_heap = heap_storage<Storage>};
    if constexpr (!stateless<allocator_type>)
      chosen.allocator = std::make_shared<allocator_type>(allocator);
    if constexpr (writable) {
      chosen.make = [](const void* address, std::uint64_t count) {
        return hold(make_storage<Storage>(allocator_at(address), count * word_bits));
      };
    }
    return chosen;
  }
};

}  // namespace detail

/// For `insert(key, copies{n})`.
struct copies {
  std::uint64_t count;
};

/// It holds the rate asked for at every size and under any churn, and its memory follows its keys.
/// An insert that would take it past `growth_options::max_bytes` or the reach of 64-bit digests, or
/// whose digest crowds too closely with others, throws `std::length_error` and changes nothing.
///
/// The concurrent kind is split into 64 stripes, each with a lock that its changes take. Of threads
/// that race to insert one new key, exactly one is told so. Every member may be called from any
/// thread, except assignment and `slice_words`.
template <class Key, class Hasher = default_hasher, storage_policy Storage = storage::owned<>,
          access_policy Access = word_access::plain>
class basic_compact_filter
    : public keyed_filter<Key, Hasher, detail::compact_core_in<Storage, Access>> {
  using core_type = detail::compact_core_in<Storage, Access>;
  using base = keyed_filter<Key, Hasher, core_type>;
  using base::core;

  template <class S, class A>
  using twin = basic_compact_filter<Key, Hasher, S, A>;

 public:
  using storage_type = Storage;
  using access_type = Access;
  using allocator_type = detail::allocator_of<Storage>;
  /// What `map` returns.
  using view_type = twin<storage::view, word_access::plain>;
  /// The same filter for one thread at a time.
  using plain_type = twin<Storage, word_access::plain>;

  static constexpr detail::capabilities can{
      .erase = true, .count = true, .grow = true, .merge = true, .share = true};

  /// Empty; its first insert sizes it for `default_capacity` and `default_error_rate`.
  basic_compact_filter() = default;
  explicit basic_compact_filter(const allocator_type& allocator)
      : base(core_type(allocator), seed{}) {}

  /// It keeps room for `first_capacity` keys until `shrink_to_fit`. Throws `std::invalid_argument`
  /// for a bad value and `std::length_error` past a limit.
  basic_compact_filter(std::uint64_t first_capacity, double error_rate, seed salt = {},
                       const allocator_type& allocator = allocator_type())
      : basic_compact_filter(first_capacity, error_rate, growth_options{}, salt, allocator) {}

  /// Of the options it takes only `max_bytes`.
  basic_compact_filter(std::uint64_t first_capacity, double error_rate,
                       const growth_options& growth, seed salt = {},
                       const allocator_type& allocator = allocator_type())
      : basic_compact_filter(first_capacity, error_rate, optimize_for::memory, growth, salt,
                             allocator) {}

  /// The same two in a chosen form.
  basic_compact_filter(std::uint64_t first_capacity, double error_rate, optimize_for goal,
                       seed salt = {}, const allocator_type& allocator = allocator_type())
      : basic_compact_filter(first_capacity, error_rate, goal, growth_options{}, salt, allocator) {}
  basic_compact_filter(std::uint64_t first_capacity, double error_rate, optimize_for goal,
                       const growth_options& growth, seed salt = {},
                       const allocator_type& allocator = allocator_type()) requires
      not_read_only<core_type>
      : base(core_type(detail::compact_settings{first_capacity, error_rate, growth, goal},
                       allocator),
             salt) {}

  /// For containers that hand their allocator on.
  template <std::convertible_to<allocator_type> Allocator>
  basic_compact_filter(std::uint64_t first_capacity, double error_rate, const Allocator& allocator)
      : basic_compact_filter(first_capacity, error_rate, seed{}, allocator) {}
  template <std::convertible_to<allocator_type> Allocator>
  basic_compact_filter(std::uint64_t first_capacity, double error_rate, optimize_for goal,
                       const Allocator& allocator)
      : basic_compact_filter(first_capacity, error_rate, goal, seed{}, allocator) {}

  /// Copies a view, or a plain or concurrent twin. Throws `format_error` if a view is damaged.
  template <storage_policy S, access_policy A>
  explicit basic_compact_filter(const basic_compact_filter<Key, Hasher, S, A>& other) requires
      not_read_only<core_type>
      : basic_compact_filter(other,
                             detail::allocator_for_copy<allocator_type>(other.get_allocator())) {}

  template <storage_policy S, access_policy A>
  basic_compact_filter(const basic_compact_filter<Key, Hasher, S, A>& other,
                       const allocator_type& allocator) requires not_read_only<core_type>
      : base(core_type(other.core(), allocator), other.hash_seed()) {}

  void swap(basic_compact_filter& other) noexcept(base::swaps_in_place) {
    this->swap_core_and_seed(other);
  }
  friend void swap(basic_compact_filter& a,
                   basic_compact_filter& b) noexcept(base::swaps_in_place) {
    a.swap(b);
  }

  using base::insert;

  /// As so many inserts of the key, in one step. Throws `std::length_error` past 2^62 in all.
  template <detail::key_argument<Key, Hasher, digest> K = Key>
  bool insert(const K& key, copies times) requires not_read_only<core_type> {
    if (times.count == 0) return !this->may_contain(key);
    if (core().unallocated()) core().allocate();  // From then on the seed stays.
    return core().insert(this->digest_of(key), times.count);
  }

  /// Exactly the inserts less the erases.
  [[nodiscard]] std::uint64_t size() const { return core().size(); }

  /// At least the key's inserts less its erases. It is more where other keys match it.
  template <detail::key_argument<Key, Hasher, digest> K = Key>
  [[nodiscard]] std::uint64_t count(const K& key) const {
    return core().count(this->digest_of(key));
  }

  /// The `count` of each key.
  template <std::ranges::input_range Keys = std::initializer_list<Key>>
  [[nodiscard]] std::vector<std::uint64_t> count_many(Keys&& keys) const {
    std::vector<std::uint64_t> counts;
    const detail::key_hashing<Key, Hasher, digest> hash_keys{this->hash_seed()};
    hash_keys.for_each_chunk(keys, [&](std::span<const digest> digests) {
      counts.resize(counts.size() + digests.size());
      core().count(digests, &counts[counts.size() - digests.size()]);
    });
    return counts;
  }

  /// The distinct keys that it has room for now, and those that it is sure to grow to hold.
  [[nodiscard]] std::uint64_t capacity() const { return core().capacity(); }
  [[nodiscard]] std::uint64_t max_capacity() const { return core().max_capacity(); }

  [[nodiscard]] growth_options growth() const { return core().settings().growth; }
  [[nodiscard]] double error_rate() const { return core().settings().error_rate; }
  [[nodiscard]] optimize_for optimized_for() const { return core().settings().goal; }

  /// The rate that the filter stays under: `error_rate`, or more after a merge.
  [[nodiscard]] double error_rate_bound() const { return core().error_rate_bound(); }

  // These four build the filter anew beside the old one. If they throw, nothing has changed.

  /// Makes room for so many distinct keys, and keeps it until `shrink_to_fit`.
  void reserve(std::uint64_t keys) requires not_read_only<core_type> { core().reserve(keys); }

  /// Frees all room that the present keys do not need.
  void shrink_to_fit() requires not_read_only<core_type> { core().shrink_to_fit(); }

  /// Converts the filter to that form, with all of its keys and counts.
  void optimize(optimize_for goal) requires not_read_only<core_type> { core().optimize(goal); }

  /// Adds the inserts of `other`, of any size, rate and form, in linear time. The rates add up, and
  /// `std::length_error` is thrown if that passes `accepted`. Throws `std::invalid_argument` if the
  /// seeds differ. A filter that has no cells yet becomes a copy of `other`.
  template <storage_policy S, access_policy A>
  void merge(const basic_compact_filter<Key, Hasher, S, A>& other,
             std::optional<max_error_rate> accepted = {}) requires not_read_only<core_type> {
    merge(std::span(&other, 1), accepted);
  }

  /// The same for many filters at once, in time linear in all of their keys.
  template <std::ranges::contiguous_range Filters,
            class Filter = std::ranges::range_value_t<Filters>>
  requires std::constructible_from<basic_compact_filter, const Filter&, allocator_type>
  void merge(const Filters& others, std::optional<max_error_rate> accepted = {}) {
    detail::check_merged_rate(0, 0, accepted);  // Refuses a bad limit before any work.
    std::vector<const detail::compact_core*> cores;
    const Filter* first = nullptr;
    for (const auto& each : others) {
      if (each.core().unallocated()) continue;
      if (first == nullptr) first = &each;
      first->check_same_seed(each.hash_seed());
      cores.push_back(&each.core());
    }
    if (first == nullptr) return;
    if (const auto held = core().lock_allocation(); core().unallocated()) {
      core_type all(*cores.front(), this->get_allocator());
      all.merge(std::span(cores).subspan(1), accepted);
      this->take_seed(first->hash_seed());
      core().adopt(std::move(all));  // Last, since other threads go by the cells.
      return;
    }
    this->check_same_seed(first->hash_seed());
    core().merge(cores, accepted);
  }

  /// The distinct keys that are in either filter. Throws as `merge` does.
  template <storage_policy S, access_policy A>
  [[nodiscard]] double estimated_union_size(
      const basic_compact_filter<Key, Hasher, S, A>& other) const {
    if (!core().unallocated() && !other.core().unallocated())
      this->check_same_seed(other.hash_seed());
    return core().estimated_union_size(other.core());
  }

  template <storage_policy S, access_policy A>
  [[nodiscard]] double estimated_intersection_size(
      const basic_compact_filter<Key, Hasher, S, A>& other) const {
    return detail::estimate_intersection(*this, other);
  }

  /// Equal filters have the same seed, options and words, and so will go on alike.
  template <storage_policy S, access_policy A>
  [[nodiscard]] bool operator==(const basic_compact_filter<Key, Hasher, S, A>& other) const {
    return this->hash_seed() == other.hash_seed() && core().equals(other.core());
  }

  // The stored form: a descriptor, and a section for each table.

  /// See `basic_filter::describe_new`. The result has no sections.
  [[nodiscard]] static descriptor describe_new(std::uint64_t first_capacity, double error_rate,
                                               optimize_for goal, const growth_options& growth,
                                               seed salt = {}) {
    const detail::compact_settings settings{first_capacity, error_rate, growth, goal};
    settings.check();
    descriptor result = base::describe_type("compact");
    result.hash_seed = salt;
    settings.describe(result);
    return result;
  }

  [[nodiscard]] descriptor describe() const {
    descriptor result = base::describe_type("compact");
    result.hash_seed = this->hash_seed();
    core().describe(result);
    return result;
  }

  [[nodiscard]] std::vector<std::span<const word>> slice_words() const {
    return core().table_words();
  }

  /// See `basic_filter::restore`. Unless it makes a view, it checks every word.
  template <std::invocable<std::size_t> Cells>
  [[nodiscard]] static basic_compact_filter restore(
      const descriptor& stored, Cells cells, const allocator_type& allocator = allocator_type()) {
    check_opens_as(stored, base::describe_type("compact"));
    return {core_type(stored, cells, allocator), stored.hash_seed};
  }

 private:
  template <class, class, storage_policy, access_policy>
  friend class basic_compact_filter;

  basic_compact_filter(core_type cells, seed salt) : base(std::move(cells), salt) {}
};

template <class K, class H, class S, class A>
inline constexpr bool enable_stored_filter<basic_compact_filter<K, H, S, A>> = true;

}  // namespace bloomery

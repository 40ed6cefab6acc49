// The class template behind `compact_filter` and `concurrent_compact_filter`: a quotient filter
// with variable-length fingerprints. It grows, erases, counts and shrinks, and usually reads one
// cache line for a key.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/copies.hpp"
#include "bloomery/detail/capabilities.hpp"
#include "bloomery/detail/compact/compact_core_in.hpp"
#include "bloomery/detail/estimate_intersection.hpp"
#include "bloomery/keyed_filter.hpp"
#include "bloomery/max_error_rate.hpp"
#include "bloomery/optimize_for.hpp"
#include "bloomery/policy/access.hpp"
#include "bloomery/policy/storage.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery {

/// Keeps the requested false-positive rate at every size and under any mix of inserts and erases.
/// Its memory grows and shrinks with its keys. `keyed_filter` provides the inserts, erases and
/// lookups.
///
/// An insert throws `std::length_error`, and changes nothing, if the filter would pass
/// `growth_options::max_bytes`, if it would hold more keys than 64-bit digests can tell apart at
/// its rate, or if too many digests begin with the same bits.
///
/// A filter with few keys keeps them in a sorted array, and turns that into hash tables as it
/// grows.
///
/// The tables of a concurrent filter are split into 64 *stripes*, which are ranges of digests with
/// a lock each. A change locks one stripe, or the array, and a lookup normally takes no lock. If
/// threads race to insert the same new key, `insert` returns true in exactly one of them. Any
/// thread may call any member, but no other thread may use the filter during assignment, `swap` or
/// `slice_words`.
template <class Key, class Hasher = default_hasher, storage_policy Storage = storage::owned<>,
          access_policy Access = word_access::plain>
class basic_compact_filter
    : public keyed_filter<Key, Hasher, detail::compact_core_in<Storage, Access>> {
  using core_type = detail::compact_core_in<Storage, Access>;
  using base = keyed_filter<Key, Hasher, core_type>;
  using base::core;

  template <class S, class A>
  using rebind = basic_compact_filter<Key, Hasher, S, A>;

 public:
  using storage_type = Storage;
  using access_type = Access;
  using allocator_type = detail::allocator_of<Storage>;
  /// The read-only filter that `map` returns.
  using view_type = rebind<storage::view, word_access::plain>;
  /// This filter without thread safety.
  using plain_type = rebind<Storage, word_access::plain>;

  static constexpr detail::capabilities can{
      .erase = true, .count = true, .grow = true, .merge = true, .live_in_redis = true};

  /// Constructs an unallocated filter. Its first insert sizes it for `default_capacity` and
  /// `default_error_rate`.
  basic_compact_filter() = default;
  explicit basic_compact_filter(const allocator_type& allocator)
      : base(core_type(allocator), seed{}) {}

  /// Constructs an empty filter that keeps space for `first_capacity` keys until `shrink_to_fit`.
  /// Up to `default_capacity`, it takes that space only as keys come. Zero is taken as one.
  /// Throws `std::invalid_argument` if a value is out of range, which includes a rate too low for
  /// 64-bit digests at that capacity. Throws `std::length_error` for a capacity above 2^40.
  basic_compact_filter(std::uint64_t first_capacity, double error_rate, seed salt = {},
                       const allocator_type& allocator = allocator_type())
      : basic_compact_filter(first_capacity, error_rate, growth_options{}, salt, allocator) {}

  /// Also sets a memory cap, `growth.max_bytes`. Throws `std::length_error` if space for the first
  /// capacity would pass that cap, and `std::invalid_argument` if any other growth option is set.
  basic_compact_filter(std::uint64_t first_capacity, double error_rate,
                       const growth_options& growth, seed salt = {},
                       const allocator_type& allocator = allocator_type())
      : basic_compact_filter(first_capacity, error_rate, optimize_for::memory, growth, salt,
                             allocator) {}

  /// These two also choose the filter's *form*, `goal`, which is otherwise `optimize_for::memory`.
  basic_compact_filter(std::uint64_t first_capacity, double error_rate, optimize_for goal,
                       seed salt = {}, const allocator_type& allocator = allocator_type())
      : basic_compact_filter(first_capacity, error_rate, goal, growth_options{}, salt, allocator) {}
  basic_compact_filter(std::uint64_t first_capacity, double error_rate, optimize_for goal,
                       const growth_options& growth, seed salt = {},
                       const allocator_type& allocator = allocator_type()) requires
      not_read_only<core_type>
      : basic_compact_filter(detail::compact_settings::of(first_capacity, error_rate, goal, growth),
                             salt, allocator) {}

  /// For the library's own use: constructs an empty filter from valid settings. It is a template so
  /// that a braced list never converts to the settings.
  template <std::same_as<detail::compact_settings> Settings>
  basic_compact_filter(const Settings& settings, seed salt,
                       const allocator_type& allocator = allocator_type()) requires
      not_read_only<core_type> : base(core_type(settings, allocator), salt) {}

  /// These two let containers pass their allocator on (uses-allocator construction).
  template <std::convertible_to<allocator_type> Allocator>
  basic_compact_filter(std::uint64_t first_capacity, double error_rate, const Allocator& allocator)
      : basic_compact_filter(first_capacity, error_rate, seed{}, allocator) {}
  template <std::convertible_to<allocator_type> Allocator>
  basic_compact_filter(std::uint64_t first_capacity, double error_rate, optimize_for goal,
                       const Allocator& allocator)
      : basic_compact_filter(first_capacity, error_rate, goal, seed{}, allocator) {}

  /// Constructs a filter whose first capacity is the number of `keys`, and inserts them. `more` are
  /// the arguments that may follow a capacity and a rate, such as a seed.
  template <detail::key_range<Key, Hasher, digest> Keys = std::initializer_list<Key>, class... More>
  requires std::constructible_from<basic_compact_filter, std::uint64_t, double, const More&...>
  basic_compact_filter(Keys&& keys, double error_rate, const More&... more)
      : basic_compact_filter(detail::capacity_for(keys), error_rate, more...) {
    this->insert_many(keys);
  }

  /// Copies a compact filter that has another storage or access policy. Throws `format_error` if
  /// `other` is a view of damaged words.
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

  /// Inserts the key `times.count` times in one step. Returns true if the key tested absent before.
  /// Throws as any insert does, and `std::length_error` if `size()` would pass 2^62.
  template <detail::key_argument<Key, Hasher, digest> K = Key>
  bool insert(const K& key, copies times) requires not_read_only<core_type> {
    if (times.count == 0) return !this->may_contain(key);
    // Allocates before hashing, since a merge can change the seed of an unallocated filter.
    if (core().unallocated()) core().allocate();
    return core().insert(this->digest_of(key), times.count);
  }

  /// Returns the exact number of inserts minus the number of successful erases.
  [[nodiscard]] std::uint64_t size() const { return core().size(); }

  /// Returns at least the key's inserts minus its erases, if only inserted keys have been erased.
  /// The result is higher if the fingerprint of another key matches too.
  template <detail::key_argument<Key, Hasher, digest> K = Key>
  [[nodiscard]] std::uint64_t count(const K& key) const {
    return core().count(this->digest_of(key));
  }

  /// Returns the `count` of each key, in order.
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

  /// Returns the number of distinct keys that the filter has space for without growing.
  [[nodiscard]] std::uint64_t capacity() const { return core().capacity(); }
  /// Returns a number of distinct keys that the filter is sure to take before it refuses one, if
  /// their digests are evenly spread.
  [[nodiscard]] std::uint64_t max_capacity() const { return core().max_capacity(); }

  [[nodiscard]] growth_options growth() const { return {.max_bytes = core().settings().max_bytes}; }
  [[nodiscard]] double error_rate() const { return core().settings().error_rate; }
  [[nodiscard]] optimize_for optimized_for() const { return core().settings().goal; }

  /// Returns the false-positive rate that the filter stays under: `error_rate()`, or more after a
  /// merge.
  [[nodiscard]] double error_rate_bound() const { return core().error_rate_bound(); }

  /// Returns what the filter is and how full it is. In a large filter, it reads each table's header
  /// and counts the keys in a sample.
  [[nodiscard]] filter_stats stats() const {
    return {.kind = "compact",
            .keys = detail::whole_keys(core().sampled_size()),
            .capacity = capacity(),
            .error_rate = error_rate(),
            .current_error_rate = this->estimated_error_rate(),
            .size_bytes = sizeof *this + core().heap_bytes()};
  }

  // `reserve`, `shrink_to_fit`, `optimize` and `merge` build new tables beside the old ones, and so
  // need memory for both. They throw `std::length_error` if the filter would grow past its memory
  // cap. If they throw, no key or count has changed.

  /// Makes space for `keys` distinct keys at once, and keeps it as the constructor does. Throws
  /// `std::length_error` for more than 2^40 keys, and `std::invalid_argument` if the filter's rate
  /// is too low for 64-bit digests with that many keys.
  void reserve(std::uint64_t keys) requires not_read_only<core_type> { core().reserve(keys); }

  /// Frees the memory that the present keys do not need, including what was reserved.
  void shrink_to_fit() requires not_read_only<core_type> { core().shrink_to_fit(); }

  /// Converts the filter to the form `goal`, with all of its keys and counts.
  void optimize(optimize_for goal) requires not_read_only<core_type> { core().optimize(goal); }

  /// Adds the inserts of `other`, which may have any size, rate and form, in linear time. The
  /// false-positive rates add up. Throws `std::length_error` if the sum passes `rate_limit` (see
  /// `max_error_rate` for the default), and `std::invalid_argument` if the seeds differ. An
  /// unallocated filter becomes a copy of `other`, and then only an explicit `rate_limit` applies.
  template <storage_policy S, access_policy A>
  void merge(const basic_compact_filter<Key, Hasher, S, A>& other,
             std::optional<max_error_rate> rate_limit = {}) requires not_read_only<core_type> {
    merge(std::span(&other, 1), rate_limit);
  }

  /// Merges many filters with a single rebuild. That takes O(n log k) time for k filters with n
  /// keys in all.
  template <std::ranges::contiguous_range Filters,
            class Filter = std::ranges::range_value_t<Filters>>
  requires std::constructible_from<basic_compact_filter, const Filter&, allocator_type>
  void merge(const Filters& others, std::optional<max_error_rate> rate_limit = {}) {
    detail::check_merged_rate(0, 0, rate_limit);  // Refuses a bad limit before any work.
    std::vector<const detail::compact_core*> cores;
    const Filter* first = nullptr;
    for (const auto& other : others) {
      if (other.core().unallocated()) continue;
      if (first == nullptr) first = &other;
      first->check_same_seed(other.hash_seed());
      cores.push_back(&other.core());
    }
    if (first == nullptr) return;
    if (const auto lock = core().lock_allocation(); core().unallocated()) {
      core_type merged(*cores.front(), this->get_allocator());
      merged.merge(std::span(cores).subspan(1), rate_limit);
      this->take_seed(first->hash_seed());
      // This comes last, since other threads use the seed as soon as they see that the core is
      // allocated.
      core().adopt(std::move(merged));
      return;
    }
    this->check_same_seed(first->hash_seed());
    core().merge(cores, rate_limit);
  }

  /// Estimates the distinct keys that are in either filter. Throws `std::invalid_argument` if the
  /// seeds differ.
  template <storage_policy S, access_policy A>
  [[nodiscard]] double estimated_union_size(
      const basic_compact_filter<Key, Hasher, S, A>& other) const {
    if (!core().unallocated() && !other.core().unallocated())
      this->check_same_seed(other.hash_seed());
    return core().estimated_union_size(other.core());
  }

  /// Estimates the distinct keys that are in both filters. Throws as `estimated_union_size` does.
  template <storage_policy S, access_policy A>
  [[nodiscard]] double estimated_intersection_size(
      const basic_compact_filter<Key, Hasher, S, A>& other) const {
    return detail::estimate_intersection(*this, other);
  }

  /// Compares the seeds, the settings and every stored word. Filters that hold the same keys after
  /// different histories may be unequal.
  template <storage_policy S, access_policy A>
  [[nodiscard]] bool operator==(const basic_compact_filter<Key, Hasher, S, A>& other) const {
    return this->hash_seed() == other.hash_seed() && core().equals(other.core());
  }

  // The stored form: a descriptor, and a section for the array or for each table.

  /// Returns the descriptor of a new filter, without allocating one. The result has no sections.
  /// Throws as the constructor does.
  [[nodiscard]] static descriptor describe_new(std::uint64_t first_capacity, double error_rate,
                                               optimize_for goal, const growth_options& growth,
                                               seed salt = {}) {
    return describe_new(detail::compact_settings::of(first_capacity, error_rate, goal, growth),
                        salt);
  }
  [[nodiscard]] static descriptor describe_new(const detail::compact_settings& settings,
                                               seed salt) {
    settings.check_cap();
    descriptor result = base::describe_type("compact");
    result.hash_seed = salt;
    settings.describe(result);
    return result;
  }

  [[nodiscard]] descriptor describe() const {
    descriptor result = base::describe_type("compact");
    core().describe(result);
    // This comes second, since a merge can change the seed until the core is allocated.
    result.hash_seed = this->hash_seed();
    return result;
  }

  /// Returns the words of each section. The spans are valid until the filter next changes.
  [[nodiscard]] std::vector<std::span<const word>> slice_words() const {
    return core().table_words();
  }

  /// Rebuilds a filter from its descriptor, where `read_section(i)` returns section i as a
  /// `Storage`. A view checks only the headers of the tables, and any other filter checks every
  /// word. Throws `format_error` if the stored filter is damaged or of another type.
  template <std::invocable<std::size_t> ReadSection>
  [[nodiscard]] static basic_compact_filter restore(
      const descriptor& stored, ReadSection read_section,
      const allocator_type& allocator = allocator_type()) {
    check_opens_as(stored, base::describe_type("compact"));
    return {core_type(stored, read_section, allocator), stored.hash_seed};
  }

 private:
  template <class, class, storage_policy, access_policy>
  friend class basic_compact_filter;

  basic_compact_filter(core_type loaded, seed salt) : base(std::move(loaded), salt) {}
};

template <class K, class H, class S, class A>
inline constexpr bool enable_stored_filter<basic_compact_filter<K, H, S, A>> = true;

}  // namespace bloomery

// The operations on keys, which the filters share. Each hashes its keys into digests, and passes
// those to the filter's core; filter_core.hpp says what a core is.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <iterator>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include <boost/dynamic_bitset/dynamic_bitset.hpp>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/batch_answers.hpp"
#include "bloomery/detail/core_access.hpp"
#include "bloomery/detail/core_protocols.hpp"
#include "bloomery/detail/key_hashing.hpp"
#include "bloomery/detail/key_range.hpp"  // IWYU pragma: export
#include "bloomery/detail/propagation.hpp"
#include "bloomery/error.hpp"
#include "bloomery/filter_core.hpp"   // IWYU pragma: export
#include "bloomery/filter_stats.hpp"  // IWYU pragma: export
#include "bloomery/policy/cell.hpp"
#include "bloomery/policy/hasher.hpp"
#include "bloomery/policy/layout.hpp"
#include "bloomery/stored_filter.hpp"  // IWYU pragma: export

namespace bloomery {
namespace detail {

/// The common base of all filters. The `|=` and `&=` below accept only types that derive from it.
struct keyed_filter_tag {};

template <class Filter>
concept filter_with_stats = std::derived_from<Filter, keyed_filter_tag> &&
    requires(const Filter& filter) {
  { filter.stats() } -> std::same_as<filter_stats>;
};

/// Gives a filter the `layout_type` and `cell_type` of its core, if the core has them.
template <class Core>
struct policies_of : keyed_filter_tag {};
template <class Core>
requires layout_policy<typename Core::layout_type> && cell_policy<typename Core::cell_type>
struct policies_of<Core> : keyed_filter_tag {
  using layout_type = typename Core::layout_type;
  using cell_type = typename Core::cell_type;
};

}  // namespace detail

/// The base of every filter: a hasher and a seed in front of a core.
///
/// Const members may be called from many threads at once. On the concurrent filters so may the
/// other members, except assignment, `swap` and those that say otherwise.
///
/// A batch (`*_many`) takes any input range, and has the effect of a loop over its keys. Its
/// `answers` may be:
///
/// - a span, which needs an element for each key, or `std::invalid_argument` is thrown;
/// - a `std::vector<bool>`, which is resized;
/// - an output iterator, which is returned, past the last answer.
template <class Key, class Hasher, filter_core Core>
class keyed_filter : public detail::policies_of<Core> {
 public:
  using key_type = Key;
  using hasher = Hasher;
  using digest_type = typename Core::digest_type;

  /// Returns the digest that stands for `key` in every filter with this hasher and seed.
  template <detail::key_argument<Key, Hasher, digest_type> K = Key>
  [[nodiscard]] digest_type digest_of(const K& key) const {
    return current_hashing()(key);
  }

  /// Returns false only if `key` is certainly not in the filter. True may be a false positive.
  template <detail::key_argument<Key, Hasher, digest_type> K = Key>
  [[nodiscard, gnu::always_inline]] bool may_contain(const K& key) const {
    if (seed_may_change()) [[unlikely]]
      return false;  // The core is still empty.
    return core_.contains(hashing_(key));
  }

  /// Starts to fetch the memory that a call for `key` will need, and changes nothing.
  template <detail::key_argument<Key, Hasher, digest_type> K = Key>
  [[gnu::always_inline]] void prefetch([[maybe_unused]] const K& key) const {
    if constexpr (requires(const Core& cells, digest_type hashed) { cells.prefetch(hashed); }) {
      core_.prefetch(current_hashing()(key));
    }
  }

  /// Inserts `key`, and returns true if it tested absent before. Of threads that race to insert one
  /// new key, at least one gets true; docs/reference.md says on which filters exactly one does.
  template <detail::key_argument<Key, Hasher, digest_type> K = Key>
  [[gnu::always_inline]] bool insert(const K& key) requires not_read_only<Core> {
    finalize_seed();
    return core_.insert(hashing_(key));
  }

  /// Undoes one insert of `key`. Returns false, with nothing changed, if the key tests absent.
  ///
  /// Erase only what was inserted. Erasing a false positive lowers the counters of other keys,
  /// which may then test absent.
  template <detail::key_argument<Key, Hasher, digest_type> K = Key>
  bool erase(const K& key) requires made_of_counters<Core> {
    return core_.erase(current_hashing()(key));
  }

  /// Inserts the keys from `first` up to `last`, as one batch.
  template <std::input_iterator First, std::sentinel_for<First> Last>
  requires not_read_only<Core> &&
      detail::key_argument<std::iter_value_t<First>, Key, Hasher, digest_type>
  void insert(First first, Last last) {
    insert_many(detail::iterator_pair<First, Last>{std::move(first), std::move(last)});
  }

  // A compiler quotes the line of a deleted function, so the advice has to stay on that line.
  // clang-format off
  template <class K = Key> requires(!not_read_only<Core>)
  void insert(const K&) = delete;  // A view is read-only: load the filter, or attach it.
  template <class K = Key> requires(!made_of_counters<Core>)
  void erase(const K&) = delete;  // To erase, load or make a compact_filter, counting_filter or scalable_counting_filter.
  template <class Keys = std::initializer_list<Key>, class... Answers> requires(!made_of_counters<Core>)
  void erase_many(Keys&&, Answers&&...) = delete;  // To erase, load or make a compact_filter, counting_filter or scalable_counting_filter.
  template <class Given> requires not_read_only<Core> && (!detail::key_argument<Given, Key, Hasher, digest_type>)
  void insert(const Given&) = delete;  // The Given type is not this filter's Key: convert it to one.
  template <class Given> requires made_of_counters<Core> && (!detail::key_argument<Given, Key, Hasher, digest_type>)
  void erase(const Given&) = delete;  // The Given type is not this filter's Key: convert it to one.
  template <class Given> requires(!detail::key_argument<Given, Key, Hasher, digest_type>)
  void may_contain(const Given&) const = delete;  // The Given type is not this filter's Key: convert it to one.
  // clang-format on

  /// Returns `may_contain` of each key, as one bit for each.
  template <std::ranges::input_range Keys = std::initializer_list<Key>>
  [[nodiscard]] boost::dynamic_bitset<> may_contain_many(Keys&& keys) const {
    boost::dynamic_bitset<> bits;
    detail::answer_batch(current_hashing(), keys, bits,
                         [&](chunk digests, bool* out) { core_.contains(digests, out); });
    return bits;
  }

  /// Writes `may_contain` of each key to `answers`. With a span, a filter in this process's memory
  /// allocates nothing.
  template <std::ranges::input_range Keys = std::initializer_list<Key>,
            detail::answer_destination Out = std::span<bool>>
  auto may_contain_many(Keys&& keys, Out&& answers) const {
    return detail::look_up_batch(core(), current_hashing(), keys, std::forward<Out>(answers));
  }

  /// Inserts each key.
  template <std::ranges::input_range Keys = std::initializer_list<Key>>
  void insert_many(Keys&& keys) requires not_read_only<Core> {
    finalize_seed_unless_empty(keys);
    detail::insert_batch(core(), current_hashing(), keys);
  }

  /// Inserts each key, and writes to `answers` whether it tested absent before.
  template <std::ranges::input_range Keys = std::initializer_list<Key>,
            detail::answer_destination Out = std::span<bool>>
  auto insert_many(Keys&& keys, Out&& answers) requires not_read_only<Core> {
    finalize_seed_unless_empty(keys);
    return detail::answer_batch(current_hashing(), keys, std::forward<Out>(answers),
                                [&](chunk digests, bool* out) { core_.insert(digests, out); });
  }

  /// Undoes one insert of each key, with the caveat of `erase`.
  template <std::ranges::input_range Keys = std::initializer_list<Key>>
  void erase_many(Keys&& keys) requires made_of_counters<Core> {
    current_hashing().for_each_chunk(keys, [&](chunk digests) { core_.erase(digests, nullptr); });
  }

  /// Undoes one insert of each key, and writes to `answers` whether it tested present before.
  template <std::ranges::input_range Keys = std::initializer_list<Key>,
            detail::answer_destination Out = std::span<bool>>
  auto erase_many(Keys&& keys, Out&& answers) requires made_of_counters<Core> {
    return detail::answer_batch(current_hashing(), keys, std::forward<Out>(answers),
                                [&](chunk digests, bool* out) { core_.erase(digests, out); });
  }

  /// Forgets every key.
  void clear() requires not_read_only<Core> { core_.clear(); }

  [[nodiscard]] seed hash_seed() const noexcept { return current_hashing().salt; }

  [[nodiscard]] auto get_allocator() const requires requires(const Core& cells) {
    cells.get_allocator();
  }
  { return core_.get_allocator(); }

  /// Returns the memory that the cells take, including any counts past 15.
  [[nodiscard]] std::uint64_t size_bytes() const { return core_.size_bytes(); }

  /// Estimates the number of distinct keys. A Bloom filter reads every cell to do so.
  [[nodiscard]] double estimated_size() const { return core_.estimated_size(); }

  /// Estimates the current false-positive rate, from 0 to 1. A Bloom filter reads every cell.
  [[nodiscard]] double estimated_error_rate() const { return core_.estimated_error_rate(); }

 protected:
  keyed_filter() noexcept(std::is_nothrow_default_constructible_v<Core>) requires(
      std::is_default_constructible_v<Core>)
      : core_() {}
  keyed_filter(Core cells, seed salt) : core_(std::move(cells)), hashing_{salt} {}

  [[nodiscard]] Core& core() noexcept { return core_; }
  [[nodiscard]] const Core& core() const noexcept { return core_; }

  /// False for an allocator with state, with which a swap may have to copy the cells.
  static constexpr bool swaps_in_place = !detail::stateful_core<Core>;

  void swap_core_and_seed(keyed_filter& other) noexcept(swaps_in_place) {
    using std::swap;
    swap(core_, other.core_);
    swap(hashing_, other.hashing_);
  }

  /// Returns a descriptor with the fields that the type alone decides: the kind, the hasher and the
  /// key encoding, and the layout and the cell if the core has them.
  [[nodiscard]] static descriptor describe_type(std::string_view kind) {
    descriptor result = detail::descriptor_of_kind(kind);
    result.hashing = identity_of<Hasher, Key>();
    if constexpr (requires { typename detail::policies_of<Core>::layout_type; }) {
      result.cell_bits = Core::cell_type::bits;
      result.layout = Core::layout_type::name;
    }
    return result;
  }

  /// Replaces the seed. The core has to be unallocated, and the caller holds `lock_allocation`.
  void take_seed(seed salt) noexcept { hashing_ = hashing_type{salt}; }

  /// Throws `std::invalid_argument` unless a filter with the seed `other` has the same digests.
  void check_same_seed(seed other) const { hashing_.check_same(other); }

 private:
  friend struct detail::core_access;

  using chunk = std::span<const digest_type>;
  using hashing_type = detail::key_hashing<Key, Hasher, digest_type>;

  // The functions below guard `hashing_` against another thread's merge into a filter that has no
  // cells yet, which replaces the seed. They cost nothing unless the core is a
  // `detail::concurrently_allocated_core`.

  [[nodiscard, gnu::always_inline]] bool seed_may_change() const noexcept {
    if constexpr (detail::concurrently_allocated_core<Core>) return core_.unallocated();
    return false;
  }

  /// Returns a copy of `hashing_`, without a data race.
  [[nodiscard, gnu::always_inline]] hashing_type current_hashing() const noexcept {
    if constexpr (detail::concurrently_allocated_core<Core>) {
      if (core_.unallocated()) [[unlikely]]
        return hashing_under_lock();
    }
    return hashing_;
  }

  [[nodiscard, gnu::cold, gnu::noinline]] hashing_type hashing_under_lock() const noexcept {
    const auto lock = core_.lock_allocation();
    return hashing_;
  }

  /// Allocates the core, so that a key to insert is hashed with a seed that no longer changes.
  [[gnu::always_inline]] void finalize_seed() {
    if constexpr (detail::concurrently_allocated_core<Core>) {
      if (core_.unallocated()) [[unlikely]]
        core_.allocate();
    }
  }

  template <std::ranges::input_range Keys>
  void finalize_seed_unless_empty([[maybe_unused]] Keys& keys) {
    if constexpr (detail::concurrently_allocated_core<Core> &&
                  requires { std::ranges::empty(keys); }) {
      if (std::ranges::empty(keys)) return;
    }
    finalize_seed();
  }

  detail::allocator_aware_if_stateful<Core> core_;
  hashing_type hashing_{};
};

/// Writes the filter's `stats()` as one line, without a line break. Use `save` to store a filter.
template <detail::filter_with_stats Filter>
std::ostream& operator<<(std::ostream& out, const Filter& filter) {
  return out << filter.stats();
}

/// Calls `a.merge(b)`.
template <std::derived_from<detail::keyed_filter_tag> Filter, class Other>
requires requires(Filter& a, const Other& b) { a.merge(b); }
Filter& operator|=(Filter& a, const Other& b) {
  a.merge(b);
  return a;
}

/// Calls `a.intersect(b)`.
template <std::derived_from<detail::keyed_filter_tag> Filter, class Other>
requires requires(Filter& a, const Other& b) { a.intersect(b); }
Filter& operator&=(Filter& a, const Other& b) {
  a.intersect(b);
  return a;
}

}  // namespace bloomery

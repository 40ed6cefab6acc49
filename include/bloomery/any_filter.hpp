// any_filter: a filter whose kind is known only at run time, from a file or from a name.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/detail/any/any_core.hpp"
#include "bloomery/detail/estimate_intersection.hpp"
#include "bloomery/detail/forwarding/forwarding_filter.hpp"
#include "bloomery/detail/prehashed.hpp"
#include "bloomery/detail/with_snapshot.hpp"
#include "bloomery/max_error_rate.hpp"
#include "bloomery/optimize_for.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery {

/// Returns the kinds that `any_filter` and the command make by name, such as "scalable-counting".
[[nodiscard]] std::vector<std::string_view> kind_names();

/// Holds a non-concurrent filter of any built-in kind, layout and cell, and acts and saves as that
/// filter does. It has the members of every kind except `bits` and `get_allocator`, most of them
/// from `forwarding_filter`. A member that the present kind lacks throws `std::invalid_argument`,
/// which names the kinds that have it.
///
/// A default-constructed or moved-from `any_filter` is a scalable filter that has no cells yet.
template <class Key, class Hasher, detail::one_of<storage::owned<>, storage::view> Storage>
class basic_any_filter
    : public detail::forwarding_filter<Key, Hasher, detail::any_core<writable_storage<Storage>>> {
  using core_type = detail::any_core<writable_storage<Storage>>;
  using base = detail::forwarding_filter<Key, Hasher, core_type>;
  using base::core;

  template <class S>
  using with_storage = basic_any_filter<Key, Hasher, S>;

 public:
  using storage_type = Storage;
  /// What `map` returns.
  using view_type = with_storage<storage::view>;
  /// What `to_bits` returns.
  using bits_type = with_storage<storage::owned<>>;

  basic_any_filter() = default;
  basic_any_filter(const basic_any_filter&) = default;
  basic_any_filter& operator=(const basic_any_filter&) = default;
  basic_any_filter(basic_any_filter&& other) noexcept { *this = std::move(other); }
  /// The seed moves with the cells, so `other` is left with the default seed.
  basic_any_filter& operator=(basic_any_filter&& other) noexcept {
    base taken = std::exchange<base>(other, basic_any_filter());
    static_cast<base&>(*this) = std::move(taken);
    return *this;
  }
  ~basic_any_filter() = default;

  /// Makes a filter of a `kind` in `kind_names()`. Throws as the constructor of that kind does.
  basic_any_filter(std::string_view kind, std::uint64_t capacity, double error_rate,
                   seed salt = {}) requires not_read_only<core_type>
      : basic_any_filter(detail::make_filter({kind, capacity, error_rate, salt,
                                              identity_of<Hasher, Key>()})) {}

  /// Makes a filter of the kind "expiring", whose keys last for `lifetime`.
  basic_any_filter(std::string_view kind, std::uint64_t capacity, double error_rate,
                   std::chrono::milliseconds lifetime,
                   seed salt = {}) requires not_read_only<core_type>
      : basic_any_filter(detail::make_filter({kind, capacity, error_rate, salt,
                                              identity_of<Hasher, Key>(), lifetime})) {}

  /// Makes a filter of the kind "compact", optimized for `goal`.
  basic_any_filter(std::string_view kind, std::uint64_t capacity, double error_rate,
                   optimize_for goal, seed salt = {}) requires not_read_only<core_type>
      : basic_any_filter(detail::make_filter({kind, capacity, error_rate, salt,
                                              identity_of<Hasher, Key>(), std::nullopt, goal})) {}

  /// Makes a filter whose capacity is the number of `keys`, and inserts them. `more` are the
  /// arguments that may follow a capacity and a rate, such as a seed.
  template <detail::key_range<Key, Hasher, digest> Keys = std::initializer_list<Key>, class... More>
  requires std::constructible_from<basic_any_filter, std::string_view, std::uint64_t, double,
                                   const More&...>
  basic_any_filter(std::string_view kind, Keys&& keys, double error_rate, const More&... more)
      : basic_any_filter(kind, detail::capacity_for(keys), error_rate, more...) {
    this->insert_many(keys);
  }

  /// Copies a view, or a filter whose type is known. Throws `format_error` if `other` has another
  /// key type or hasher.
  template <stored_filter Filter>
  explicit basic_any_filter(const Filter& other) requires not_read_only<core_type>
      : basic_any_filter(copy_of(other)) {}

  void swap(basic_any_filter& other) noexcept { this->swap_core_and_seed(other); }

  /// Adds the keys of `other`. Throws `format_error` if `other` has another kind, layout or cell,
  /// but a default-constructed filter merges with any. `rate_limit` applies to the kinds that grow.
  template <class S>
  void merge(const with_storage<S>& other, std::optional<max_error_rate> rate_limit =
                                               std::nullopt) requires not_read_only<core_type> {
    if (!other.core().pointer()) return;
    if (core().pointer()) return merge_filters(std::array{&other.core().read()}, rate_limit);
    if (rate_limit && other.core().read().can().grow) {
      detail::check_merged_rate(other.estimated_error_rate(), other.error_rate(), rate_limit);
    }
    *this = basic_any_filter(other);
  }

  /// Adds the keys of all of `others`, in one pass if they are compact filters. It works on a copy,
  /// so that nothing has changed if it throws.
  template <std::ranges::contiguous_range Filters>
  requires detail::one_of<std::ranges::range_value_t<Filters>, basic_any_filter, view_type> &&
      not_read_only<core_type>
  void merge(const Filters& others, std::optional<max_error_rate> rate_limit = std::nullopt) {
    basic_any_filter sum(*this);
    std::vector<const detail::local_filter*> parts;
    for (const auto& other : others) {
      if (!sum.core().pointer()) {
        sum.merge(other, rate_limit);
      } else if (other.core().pointer()) {
        parts.push_back(&other.core().read());
      }
    }
    if (!parts.empty()) sum.merge_filters(parts, rate_limit);
    swap(sum);
  }

  /// Keeps the keys that are in both. Throws `format_error` as `merge` does.
  template <class S>
  void intersect(const with_storage<S>& other) requires not_read_only<core_type> {
    core().write().intersect(other.core().read());
  }

  /// Returns a filter of bits that gives the same answers as this fixed-size counting filter.
  [[nodiscard]] bits_type to_bits() const { return bits_type(core().read().to_bits()); }

  template <class S>
  [[nodiscard]] double estimated_union_size(const with_storage<S>& other) const {
    if (!core().pointer() || !other.core().pointer()) {
      return this->estimated_size() + other.estimated_size();
    }
    return core().read().estimated_union_size(other.core().read());
  }

  template <class S>
  [[nodiscard]] double estimated_intersection_size(const with_storage<S>& other) const {
    return detail::estimate_intersection(*this, other);
  }

  /// Two filters are equal if they save as the same bytes.
  template <class S>
  [[nodiscard]] bool operator==(const with_storage<S>& other) const {
    return describe() == other.describe() &&
           std::ranges::equal(slice_words(), other.slice_words(), std::ranges::equal);
  }

  // An `any_filter` is stored exactly as the filter that it holds would be.

  [[nodiscard]] descriptor describe() const { return with_own_key_type(core().read().describe()); }

  [[nodiscard]] std::vector<std::span<const word>> slice_words() const {
    return core().read().slice_words();
  }

  /// See `basic_filter::restore`.
  template <std::invocable<std::size_t> Cells>
  [[nodiscard]] static basic_any_filter restore(const descriptor& stored, Cells cells) {
    check_key_type(stored);
    return basic_any_filter(
        detail::restore_filter(stored, detail::section_source<Storage>(std::ref(cells))));
  }

 private:
  template <class, class, detail::one_of<storage::owned<>, storage::view>>
  friend class basic_any_filter;

  /// `any_filter<digest>` does no hashing, so it opens a filter of any key type and hasher.
  static constexpr bool takes_any_key_type = std::same_as<Hasher, detail::prehashed>;

  explicit basic_any_filter(const std::shared_ptr<detail::local_filter>& filter)
      : base(core_type(filter), filter->describe().hash_seed) {}

  void merge_filters(std::span<const detail::local_filter* const> others,
                     std::optional<max_error_rate> rate_limit) {
    core().write().merge(others, rate_limit);
    // A filter that had no cells has taken the seed of the first filter that it merged.
    this->take_seed(core().read().describe().hash_seed);
  }

  static descriptor with_own_key_type(descriptor description) {
    if constexpr (!takes_any_key_type) description.hashing = identity_of<Hasher, Key>();
    return description;
  }

  static void check_key_type(const descriptor& stored) {
    if constexpr (!takes_any_key_type) check_opens_as(stored, with_own_key_type(stored));
  }

  template <stored_filter Filter>
  static basic_any_filter copy_of(const Filter& other) {
    return detail::with_snapshot(other, [](const auto& snapshot) {
      const descriptor description = snapshot.describe();
      check_key_type(description);
      return basic_any_filter(detail::copy_filter(description, snapshot.slice_words()));
    });
  }
};

template <class K, class H, class S>
inline constexpr bool enable_stored_filter<basic_any_filter<K, H, S>> = true;

/// `any_filter<digest>` opens a filter of any key type and hasher, and records that same key type
/// and hasher when it is saved.
template <class Key, class Hasher = std::conditional_t<std::same_as<Key, digest>, detail::prehashed,
                                                       default_hasher>>
using any_filter = basic_any_filter<Key, Hasher, storage::owned<>>;

}  // namespace bloomery

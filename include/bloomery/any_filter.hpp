// A filter whose kind is known only at run time: whichever was stored, or was asked for by name.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/detail/digest_filter.hpp"
#include "bloomery/keyed_filter.hpp"
#include "bloomery/max_error_rate.hpp"
#include "bloomery/optimize_for.hpp"

namespace bloomery {

/// The kinds that `any_filter` and the command make by name, such as "scalable-counting".
[[nodiscard]] std::vector<std::string_view> kind_names();

/// Holds a plain filter of any built-in kind, layout and cell, and acts and saves as that does. An
/// operation that the kind lacks throws `std::invalid_argument`, which names the kind.
///
/// One made without arguments, or moved from, is a scalable filter that has no cells yet.
template <class Key, class Hasher, detail::one_of<storage::owned<>, storage::view> Storage>
class basic_any_filter
    : public keyed_filter<Key, Hasher, detail::any_core<writable_storage<Storage>>> {
  using core_type = detail::any_core<writable_storage<Storage>>;
  using base = keyed_filter<Key, Hasher, core_type>;
  using base::core;

  template <class S>
  using twin = basic_any_filter<Key, Hasher, S>;
  static constexpr bool any_keys = std::same_as<Hasher, detail::prehashed>;

 public:
  using storage_type = Storage;
  /// What `map` returns.
  using view_type = twin<storage::view>;

  basic_any_filter() = default;
  basic_any_filter(const basic_any_filter&) = default;
  basic_any_filter& operator=(const basic_any_filter&) = default;
  basic_any_filter(basic_any_filter&& other) noexcept { *this = std::move(other); }
  /// The seed goes with what is held, so `other` is left with the default one.
  basic_any_filter& operator=(basic_any_filter&& other) noexcept {
    base taken = std::exchange<base>(other, basic_any_filter());
    static_cast<base&>(*this) = std::move(taken);
    return *this;
  }
  ~basic_any_filter() = default;

  /// `kind` is one of `kind_names()`. Throws as the constructor of that kind does.
  basic_any_filter(std::string_view kind, std::uint64_t capacity, double error_rate,
                   seed salt = {}) requires not_read_only<core_type>
      : basic_any_filter(detail::make_filter({kind, capacity, error_rate, salt,
                                              identity_of<Hasher, Key>()})) {}

  /// For the kind "expiring".
  basic_any_filter(std::string_view kind, std::uint64_t capacity, double error_rate,
                   std::chrono::milliseconds lifetime,
                   seed salt = {}) requires not_read_only<core_type>
      : basic_any_filter(detail::make_filter({kind, capacity, error_rate, salt,
                                              identity_of<Hasher, Key>(), lifetime})) {}

  /// For the kind "compact".
  basic_any_filter(std::string_view kind, std::uint64_t capacity, double error_rate,
                   optimize_for goal, seed salt = {}) requires not_read_only<core_type>
      : basic_any_filter(detail::make_filter({kind, capacity, error_rate, salt,
                                              identity_of<Hasher, Key>(), std::nullopt, goal})) {}

  explicit basic_any_filter(const std::shared_ptr<detail::digest_filter>& held)
      : base(core_type(held), held->summary().salt) {}

  /// Copies a view, or a filter of a type that is known.
  template <stored_filter Filter>
  explicit basic_any_filter(const Filter& other) requires not_read_only<core_type>
      : basic_any_filter(copy_of(other)) {}

  void swap(basic_any_filter& other) noexcept { this->swap_core_and_seed(other); }

  /// The nearest of `kind_names()`.
  [[nodiscard]] std::string kind() const { return std::string(core().read().kind()); }
  [[nodiscard]] bool can_erase() const { return core().read().can().erase; }
  [[nodiscard]] std::uint64_t capacity() const { return core().read().capacity(); }
  [[nodiscard]] double error_rate() const { return core().read().summary().error_rate; }
  /// None for a kind that has only one form.
  [[nodiscard]] std::optional<optimize_for> optimized_for() const {
    return core().read().summary().goal;
  }

  template <detail::key_argument<Key, Hasher, digest> K = Key>
  [[nodiscard]] std::uint64_t count(const K& key) const {
    return core().read().count(this->digest_of(key));
  }

  /// Merge and intersect throw `format_error` if `other` is of another kind, layout or cell. One
  /// that was made without arguments merges with any. `accepted` is for the kinds that grow.
  template <class S>
  void merge(const twin<S>& other, std::optional<max_error_rate> accepted = std::nullopt) requires
      not_read_only<core_type> {
    if (!other.core().held()) return;
    if (!core().held()) {
      if (accepted && other.core().read().can().grow) {
        detail::check_merged_rate(other.estimated_error_rate(), other.error_rate(), accepted);
      }
      *this = basic_any_filter(other);
      return;
    }
    core().write().merge(std::array{&other.core().read()}, accepted);
    const seed salt = core().read().summary().salt;  // One without cells has taken the other's.
    *this = basic_any_filter(std::move(core()), salt);
  }

  template <class S>
  void intersect(const twin<S>& other) requires not_read_only<core_type> {
    core().write().intersect(other.core().read());
  }

  std::uint64_t fold(double error_rate) requires not_read_only<core_type> {
    return core().write().fold(error_rate);
  }

  void optimize(optimize_for goal) requires not_read_only<core_type> {
    core().write().optimize(goal);
  }

  template <class S>
  [[nodiscard]] double estimated_union_size(const twin<S>& other) const {
    if (!core().held() || !other.core().held()) {
      return this->estimated_size() + other.estimated_size();
    }
    return core().read().estimated_union_size(other.core().read());
  }

  template <class S>
  [[nodiscard]] double estimated_intersection_size(const twin<S>& other) const {
    return detail::estimate_intersection(*this, other);
  }

  /// Equal filters save as the same bytes.
  template <class S>
  [[nodiscard]] bool operator==(const twin<S>& other) const {
    return describe() == other.describe() &&
           std::ranges::equal(slice_words(), other.slice_words(), std::ranges::equal);
  }

  [[nodiscard]] descriptor describe() const {
    return any_keys ? core().read().describe() : with_own_keys(core().read().describe());
  }

  [[nodiscard]] std::vector<std::span<const word>> slice_words() const {
    return core().read().slice_words();
  }

  /// See `basic_filter::restore`.
  template <std::invocable<std::size_t> Cells>
  [[nodiscard]] static basic_any_filter restore(const descriptor& stored, Cells cells) {
    if (!any_keys) check_opens_as(stored, with_own_keys(stored));
    return basic_any_filter(
        detail::restore_filter(stored, detail::section_source<Storage>(std::ref(cells))));
  }

 private:
  template <class, class, detail::one_of<storage::owned<>, storage::view>>
  friend class basic_any_filter;

  basic_any_filter(core_type held, seed salt) : base(std::move(held), salt) {}

  static descriptor with_own_keys(descriptor made) {
    made.hashing = identity_of<Hasher, Key>();
    return made;
  }

  template <stored_filter Filter>
  static basic_any_filter copy_of(const Filter& other) {
    return detail::with_snapshot(other, [](const auto& still) {
      const descriptor made = still.describe();
      return restore(made, [&, words = still.slice_words()](std::size_t at) {
        Storage cells(at < made.slices.size() ? made.slices[at].shape.cells * made.cell_bits
                                              : words[at].size() * word_bits);
        std::ranges::copy(words[at], cells.words().begin());
        return cells;
      });
    });
  }
};

template <class K, class H, class S>
inline constexpr bool enable_stored_filter<basic_any_filter<K, H, S>> = true;

/// With `digest` as its key, it opens a filter of any key type and hasher, and saves it as such.
template <class Key, class Hasher = std::conditional_t<std::same_as<Key, digest>, detail::prehashed,
                                                       default_hasher>>
using any_filter = basic_any_filter<Key, Hasher, storage::owned<>>;

}  // namespace bloomery

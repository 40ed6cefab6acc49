// basic_static_filter: the class behind static_filter, with its storage as a template parameter.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/detail/capabilities.hpp"
#include "bloomery/detail/static/ribbon_builder.hpp"
#include "bloomery/detail/static/static_core.hpp"
#include "bloomery/keyed_filter.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery {

/// A ribbon filter: the smallest filter, for keys that are all known in advance. It is built once
/// and never changes, so any number of threads may look up keys in it.
template <class Key, class Hasher = default_hasher, storage_policy Storage = storage::owned<>>
class basic_static_filter : public keyed_filter<Key, Hasher, detail::static_core<Storage>> {
  using core_type = detail::static_core<Storage>;
  using base = keyed_filter<Key, Hasher, core_type>;
  using base::core;
  using solution = detail::ribbon_builder::solution;

 public:
  using storage_type = Storage;
  using allocator_type = detail::allocator_of<Storage>;
  /// The filter that `map` returns, which reads its bytes in place.
  using view_type = basic_static_filter<Key, Hasher, storage::view>;

  static constexpr detail::capabilities can{.insert = false};

  /// Collects keys from a caller that has no range of them, and builds the filter that the
  /// constructor would. It keeps a digest of each key, and not the key.
  class builder {
   public:
    /// Throws `std::invalid_argument` unless `error_rate` is between 0 and 1.
    explicit builder(double error_rate, seed salt = {}) : digests_(error_rate), hashing_(salt) {}

    template <detail::key_argument<Key, Hasher, digest> K = Key>
    void add(const K& key) {
      const digest hashed = hashing_(key);
      digests_.add({&hashed, 1});
    }

    template <std::ranges::input_range Keys = std::initializer_list<Key>>
    void add_many(Keys&& keys) {
      hashing_.for_each_chunk(keys, [&](std::span<const digest> chunk) { digests_.add(chunk); });
    }

    /// Returns the filter of all keys so far, and keeps them for a later `build`. Throws as the
    /// filter's constructor does.
    [[nodiscard]] basic_static_filter build(const allocator_type& allocator = allocator_type()) {
      return {digests_.solve(), hashing_.salt, allocator};
    }

    /// Forgets the keys, so that the builder and its memory can serve for another filter.
    void clear() noexcept { digests_.clear(); }

   private:
    friend basic_static_filter;

    builder(double error_rate, seed salt, std::size_t expected_keys)
        : digests_(error_rate, expected_keys), hashing_(salt) {}

    detail::ribbon_builder digests_;
    detail::key_hashing<Key, Hasher, digest> hashing_;
  };

  /// Constructs the filter of no keys.
  basic_static_filter() = default;
  explicit basic_static_filter(const allocator_type& allocator)
      : base(core_type(allocator), seed{}) {}

  /// Builds the filter of `keys`, which it reads once: keys or digests, in any order and with any
  /// repeats. The same set, rate and seed always give the same bytes.
  ///
  /// Throws `std::invalid_argument` unless `error_rate` is between 0 and 1, and within reach of
  /// 64-bit digests for that many keys. Throws `std::length_error` past 10^11 distinct keys.
  template <std::ranges::input_range Keys = std::initializer_list<Key>>
  requires writable_storage<Storage> &&
      detail::key_argument<std::ranges::range_value_t<Keys>, Key, Hasher, digest>
      basic_static_filter(Keys&& keys, double error_rate, seed salt = {},
                          const allocator_type& allocator = allocator_type())
      : basic_static_filter(solve(keys, error_rate, salt), salt, allocator) {}

  /// Supports uses-allocator construction, as in `std::pmr` containers.
  template <std::ranges::input_range Keys, std::convertible_to<allocator_type> Allocator>
  basic_static_filter(Keys&& keys, double error_rate, const Allocator& allocator)
      : basic_static_filter(keys, error_rate, seed{}, allocator) {}

  /// Copies the result of a `ribbon_builder`, whose digests were hashed with `salt`.
  basic_static_filter(const solution& solved, seed salt,
                      const allocator_type& allocator = allocator_type())
      : base(core_type(solved.settings, solved.bytes, allocator), salt) {}

  /// Copies a filter with another storage, such as a view.
  template <storage_policy S>
  explicit basic_static_filter(const basic_static_filter<Key, Hasher, S>& other) requires
      writable_storage<Storage>
      : basic_static_filter(other,
                            detail::allocator_for_copy<allocator_type>(other.get_allocator())) {}

  template <storage_policy S>
  basic_static_filter(const basic_static_filter<Key, Hasher, S>& other,
                      const allocator_type& allocator) requires writable_storage<Storage>
      : base(core_type(other.core().settings(), other.core().bytes(), allocator),
             other.hash_seed()) {}

  void swap(basic_static_filter& other) noexcept(base::swaps_in_place) {
    this->swap_core_and_seed(other);
  }
  friend void swap(basic_static_filter& a, basic_static_filter& b) noexcept(base::swaps_in_place) {
    a.swap(b);
  }

  // The compiler quotes the deleted function's line in its error, so the advice is on that line.
  // clang-format off
  template <class K = Key>
  void insert(const K&) = delete;  // A static_filter never changes: build another from all of the keys.
  // clang-format on

  /// Returns the exact number of distinct digests that the filter was built from.
  [[nodiscard]] std::uint64_t size() const noexcept { return core().settings().distinct_keys; }
  /// Returns `size()`: a static filter is always full.
  [[nodiscard]] std::uint64_t capacity() const noexcept { return size(); }

  /// Returns the requested false-positive rate. `estimated_error_rate` returns the exact rate,
  /// which is no higher.
  [[nodiscard]] double error_rate() const noexcept { return core().settings().error_rate; }

  /// Returns what the filter is and what it holds. It reads no slot.
  [[nodiscard]] filter_stats stats() const {
    return {.kind = "static",
            .keys = size(),
            .capacity = capacity(),
            .error_rate = error_rate(),
            .current_error_rate = this->estimated_error_rate(),
            .size_bytes = sizeof *this + core().words().size_bytes()};
  }

  /// Compares the seeds and the ribbons' bytes, but not the requested rates. Equal filters give the
  /// same answers.
  template <storage_policy S>
  [[nodiscard]] bool operator==(const basic_static_filter<Key, Hasher, S>& other) const {
    return this->hash_seed() == other.hash_seed() &&
           core().settings().slot_bits == other.core().settings().slot_bits &&
           std::ranges::equal(core().bytes(), other.core().bytes());
  }

  // The stored form: a descriptor, and one section of words unless the filter is empty.

  /// Returns everything about the filter except its words.
  [[nodiscard]] descriptor describe() const {
    descriptor result = base::describe_type("static");
    result.hash_seed = this->hash_seed();
    core().settings().describe(result);
    return result;
  }

  /// Returns the words of the one section, or no span if the filter is empty.
  [[nodiscard]] std::vector<std::span<const word>> slice_words() const {
    if (size() == 0) return {};
    return {core().words()};
  }

  /// Rebuilds a filter from a validated descriptor. `storage_of(0)` returns the storage that holds
  /// the section's words. Throws `format_error` unless `stored` describes a filter of this type,
  /// and the words fit it.
  template <std::invocable<std::size_t> StorageOf>
  [[nodiscard]] static basic_static_filter restore(
      const descriptor& stored, StorageOf storage_of,
      const allocator_type& allocator = allocator_type()) {
    check_opens_as(stored, base::describe_type("static"));
    const auto settings = detail::static_settings::of(stored);
    Storage words =
        settings.size_bytes == 0 ? detail::make_storage<Storage>(allocator) : storage_of(0);
    return {core_type(settings, std::move(words)), stored.hash_seed};
  }

 private:
  template <class, class, storage_policy>
  friend class basic_static_filter;

  basic_static_filter(core_type restored, seed salt) : base(std::move(restored), salt) {}

  /// Hashes `keys`, and solves the ribbon of their digests.
  template <std::ranges::input_range Keys>
  static solution solve(Keys& keys, double error_rate, seed salt) {
    std::size_t expected_keys = 0;
    if constexpr (std::ranges::sized_range<Keys>) {
      expected_keys = static_cast<std::size_t>(std::ranges::size(keys));
    }
    builder collected(error_rate, salt, expected_keys);
    collected.add_many(keys);
    return collected.digests_.solve();
  }
};

template <class K, class H, class S>
inline constexpr bool enable_stored_filter<basic_static_filter<K, H, S>> = true;

}  // namespace bloomery

// The smallest filter, for keys that are all known in advance.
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

#include "bloomery/detail/static/static_core.hpp"
#include "bloomery/keyed_filter.hpp"

namespace bloomery {

/// It is built once and never changes, so any number of threads may ask it.
template <class Key, class Hasher = default_hasher, storage_policy Storage = storage::owned<>>
class basic_static_filter : public keyed_filter<Key, Hasher, detail::static_core<Storage>> {
  using core_type = detail::static_core<Storage>;
  using base = keyed_filter<Key, Hasher, core_type>;
  using base::core;
  using solution = detail::ribbon_builder::solution;

 public:
  using storage_type = Storage;
  using allocator_type = detail::allocator_of<Storage>;
  /// What `map` returns.
  using view_type = basic_static_filter<Key, Hasher, storage::view>;

  static constexpr detail::capabilities can{.insert = false};

  /// Holds no key.
  basic_static_filter() = default;
  explicit basic_static_filter(const allocator_type& allocator)
      : base(core_type(allocator), seed{}) {}

  /// Reads `keys` once: keys or digests, in any order and with any repeats. One set, rate and seed
  /// give one filter, byte for byte. Throws `std::invalid_argument` for a rate that is none, or
  /// that 64-bit digests cannot give so many keys.
  template <std::ranges::input_range Keys = std::initializer_list<Key>>
  requires writable_storage<Storage> &&
      detail::key_argument<std::ranges::range_value_t<Keys>, Key, Hasher, digest>
      basic_static_filter(Keys&& keys, double error_rate, seed salt = {},
                          const allocator_type& allocator = allocator_type())
      : basic_static_filter(solve(keys, error_rate, salt), salt, allocator) {}

  /// For containers that hand their allocator on.
  template <std::ranges::input_range Keys, std::convertible_to<allocator_type> Allocator>
  basic_static_filter(Keys&& keys, double error_rate, const Allocator& allocator)
      : basic_static_filter(keys, error_rate, seed{}, allocator) {}

  basic_static_filter(const solution& solved, seed salt,
                      const allocator_type& allocator = allocator_type())
      : base(core_type(solved.settings, solved.bytes, allocator), salt) {}

  /// Copies a view.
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

  // clang-format off
  template <class K = Key>
  void insert(const K&) = delete;  // A static_filter never changes: build another from all of the keys.
  // clang-format on

  /// Both are the number of distinct digests that it was built from.
  [[nodiscard]] std::uint64_t size() const noexcept { return core().settings().distinct_keys; }
  [[nodiscard]] std::uint64_t capacity() const noexcept { return size(); }

  /// The rate that was asked for. `estimated_error_rate` is the true one, which is no higher.
  [[nodiscard]] double error_rate() const noexcept { return core().settings().error_rate; }

  /// Equal filters have the same seed and slots, and so give the same answers.
  template <storage_policy S>
  [[nodiscard]] bool operator==(const basic_static_filter<Key, Hasher, S>& other) const {
    return this->hash_seed() == other.hash_seed() &&
           core().settings().slot_bits == other.core().settings().slot_bits &&
           std::ranges::equal(core().bytes(), other.core().bytes());
  }

  // The stored form: a descriptor, and one section unless it is empty.

  [[nodiscard]] descriptor describe() const {
    descriptor result = base::describe_type("static");
    result.hash_seed = this->hash_seed();
    core().settings().describe(result);
    return result;
  }

  [[nodiscard]] std::vector<std::span<const word>> slice_words() const {
    if (size() == 0) return {};
    return {core().words()};
  }

  /// See `basic_filter::restore`.
  template <std::invocable<std::size_t> Cells>
  [[nodiscard]] static basic_static_filter restore(
      const descriptor& stored, Cells cells, const allocator_type& allocator = allocator_type()) {
    check_opens_as(stored, base::describe_type("static"));
    const auto settings = detail::static_settings::of(stored);
    Storage words = settings.size_bytes == 0 ? detail::make_storage<Storage>(allocator) : cells(0);
    return {core_type(settings, std::move(words)), stored.hash_seed};
  }

 private:
  template <class, class, storage_policy>
  friend class basic_static_filter;

  basic_static_filter(core_type cells, seed salt) : base(std::move(cells), salt) {}

  template <std::ranges::input_range Keys>
  static solution solve(Keys& keys, double error_rate, seed salt) {
    std::size_t expected = 0;
    if constexpr (std::ranges::sized_range<Keys>) {
      expected = static_cast<std::size_t>(std::ranges::size(keys));
    }
    detail::ribbon_builder builder(error_rate, expected);
    detail::key_hashing<Key, Hasher, digest>(salt).for_each_chunk(
        keys, [&](std::span<const digest> digests) { builder.add(digests); });
    return std::move(builder).finish();
  }
};

template <class K, class H, class S>
inline constexpr bool enable_stored_filter<basic_static_filter<K, H, S>> = true;

}  // namespace bloomery

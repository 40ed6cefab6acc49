// The members that an attached filter that logs, a Redis filter and `any_filter` forward to the
// filter that they wrap. They are stated here once, so that no wrapper can lack one by oversight.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <span>
#include <vector>

#include "bloomery/copies.hpp"
#include "bloomery/detail/forwarding/calls.hpp"
#include "bloomery/keyed_filter.hpp"

namespace bloomery::detail {

/// `Core` can make the read-only `Call` on the filter that it wraps.
template <class Core, class Call>
concept forwards_query = requires(const Core& core, const Call& query) {
  core.query(query);
};

/// `Core` can make the modifying `Call` on the filter that it wraps.
template <class Core, class Call>
concept forwards_modification = requires(Core& core, const Call& modification) {
  core.modify(modification);
};

/// A `keyed_filter` that also has each member below if its `Core` forwards that call. Each has the
/// same meaning as on the wrapped filter; docs/reference.md describes them.
template <class Key, class Hasher, filter_core Core>
class forwarding_filter : public keyed_filter<Key, Hasher, Core> {
  using base = keyed_filter<Key, Hasher, Core>;

 public:
  [[nodiscard]] auto describe() const requires forwards_query<Core, call::describe> {
    return this->core().query(call::describe{});
  }
  [[nodiscard]] auto stats() const requires forwards_query<Core, call::stats> {
    return this->core().query(call::stats{});
  }
  [[nodiscard]] auto kind() const requires forwards_query<Core, call::kind> {
    return this->core().query(call::kind{});
  }
  [[nodiscard]] auto can_erase() const requires forwards_query<Core, call::can_erase> {
    return this->core().query(call::can_erase{});
  }
  [[nodiscard]] auto capacity() const requires forwards_query<Core, call::capacity> {
    return this->core().query(call::capacity{});
  }
  [[nodiscard]] auto max_capacity() const requires forwards_query<Core, call::max_capacity> {
    return this->core().query(call::max_capacity{});
  }
  [[nodiscard]] auto size() const requires forwards_query<Core, call::size> {
    return this->core().query(call::size{});
  }
  [[nodiscard]] auto error_rate() const requires forwards_query<Core, call::error_rate> {
    return this->core().query(call::error_rate{});
  }
  [[nodiscard]] auto error_rate_bound() const requires
      forwards_query<Core, call::error_rate_bound> {
    return this->core().query(call::error_rate_bound{});
  }
  [[nodiscard]] auto growth() const requires forwards_query<Core, call::growth> {
    return this->core().query(call::growth{});
  }
  [[nodiscard]] auto optimized_for() const requires forwards_query<Core, call::optimized_for> {
    return this->core().query(call::optimized_for{});
  }
  [[nodiscard]] auto shape() const requires forwards_query<Core, call::shape> {
    return this->core().query(call::shape{});
  }
  [[nodiscard]] auto slice_count() const requires forwards_query<Core, call::slice_count> {
    return this->core().query(call::slice_count{});
  }
  [[nodiscard]] auto pending_erases() const requires forwards_query<Core, call::pending_erases> {
    return this->core().query(call::pending_erases{});
  }
  [[nodiscard]] auto saturated_counters() const requires
      forwards_query<Core, call::saturated_counters> {
    return this->core().query(call::saturated_counters{});
  }
  [[nodiscard]] auto generations() const requires forwards_query<Core, call::generations> {
    return this->core().query(call::generations{});
  }
  [[nodiscard]] auto horizon() const requires forwards_query<Core, call::horizon> {
    return this->core().query(call::horizon{});
  }
  [[nodiscard]] auto lifetime() const requires forwards_query<Core, call::lifetime> {
    return this->core().query(call::lifetime{});
  }
  [[nodiscard]] const auto& bits() const requires forwards_query<Core, call::bits> {
    return this->core().query(call::bits{});
  }
  [[nodiscard]] auto to_bits() const requires forwards_query<Core, call::to_bits> {
    return this->core().query(call::to_bits{});
  }

  template <key_argument<Key, Hasher, digest> K = Key>
  [[nodiscard]] auto count(const K& key) const requires forwards_query<Core, call::count> {
    return this->core().query(call::count{this->digest_of(key)});
  }

  template <std::ranges::input_range Keys = std::initializer_list<Key>>
  [[nodiscard]] std::vector<std::uint64_t> count_many(Keys&& keys) const requires
      forwards_query<Core, call::count_many> {
    std::vector<digest> digests;
    if constexpr (std::ranges::sized_range<Keys>) digests.reserve(std::ranges::size(keys));
    key_hashing<Key, Hasher, digest>{this->hash_seed()}.for_each_chunk(
        keys, [&](std::span<const digest> chunk) {
          digests.insert(digests.end(), chunk.begin(), chunk.end());
        });
    return this->core().query(call::count_many{digests});
  }

  using base::insert;

  template <key_argument<Key, Hasher, digest> K = Key>
  bool insert(const K& key,
              copies times) requires forwards_modification<Core, call::insert_copies> {
    if (times.count == 0) return !this->may_contain(key);
    return this->core().modify(call::insert_copies{this->digest_of(key), times});
  }

  void advance() requires forwards_modification<Core, call::advance> {
    this->core().modify(call::advance{});
  }
  void reserve(std::uint64_t keys) requires forwards_modification<Core, call::reserve> {
    this->core().modify(call::reserve{keys});
  }
  void shrink_to_fit() requires forwards_modification<Core, call::shrink_to_fit> {
    this->core().modify(call::shrink_to_fit{});
  }
  void optimize(optimize_for goal) requires forwards_modification<Core, call::optimize> {
    this->core().modify(call::optimize{goal});
  }
  void retry_pending_erases() requires forwards_modification<Core, call::retry_pending_erases> {
    this->core().modify(call::retry_pending_erases{});
  }
  std::uint64_t fold(double target_rate) requires forwards_modification<Core, call::fold> {
    return this->core().modify(call::fold{target_rate});
  }

 protected:
  using base::base;
};

}  // namespace bloomery::detail

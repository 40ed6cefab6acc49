// The operations on keys that every filter has: a hasher in front of a core that sees digests.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <boost/dynamic_bitset/dynamic_bitset.hpp>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/key_chunks.hpp"
#include "bloomery/detail/kind.hpp"
#include "bloomery/detail/propagation.hpp"
#include "bloomery/error.hpp"
#include "bloomery/policy/cell.hpp"
#include "bloomery/policy/hasher.hpp"
#include "bloomery/policy/layout.hpp"

namespace bloomery {

/// What answers digests: a slice, a chain, a table or a server. A chunk has at most 1,024. If
/// `writable` it also has `clear` and `insert`, and if `erasable` also `erase`, those two in both
/// forms; their `answers` may be null. It may have `prefetch` for one digest.
template <class C>
concept filter_core = requires(const C& core, typename C::digest_type hashed,
                               std::span<const typename C::digest_type> chunk, bool* answers) {
  { C::writable } -> std::convertible_to<bool>;
  { C::erasable } -> std::convertible_to<bool>;
  { core.contains(hashed) } -> std::same_as<bool>;
  core.contains(chunk, answers);
};

/// A view cannot be changed.
template <class Core>
concept not_read_only = Core::writable;

/// Bits cannot forget a key; the kinds that count can.
template <class Core>
concept made_of_counters = Core::erasable;

namespace detail {

/// Appends answers to a bitset.
void append_answers(boost::dynamic_bitset<>& bits, std::span<const bool> answers);

/// What `|=` and `&=` are for.
struct any_keyed_filter {};

/// A filter shows the layout and the cell of its core, if that has any.
template <class Core>
struct policies_of : any_keyed_filter {};
template <class Core>
requires layout_policy<typename Core::layout_type> && cell_policy<typename Core::cell_type>
struct policies_of<Core> : any_keyed_filter {
  using layout_type = typename Core::layout_type;
  using cell_type = typename Core::cell_type;
};

struct core_access;

/// An array is none: it goes on converting to a span, whose size is checked.
template <class Out>
concept answer_iterator = std::output_iterator < std::remove_cvref_t<Out>,
bool > ;

template <class Out>
concept answer_span = std::convertible_to<Out, std::span<bool>>;

/// Where a batch puts its answers.
template <class Out>
concept answer_place = answer_span<Out> || answer_iterator<Out> || std::same_as < Out,
        std::vector<bool>
& > ;

}  // namespace detail

/// Const members may be called from many threads at once. So may the others on the concurrent
/// kinds, unless they say otherwise.
///
/// A batch means what the loop over its keys means. It takes any input range. A span of `answers`
/// needs an element for each key, or `std::invalid_argument` is thrown; a vector is resized; and an
/// output iterator is returned, past the last answer.
template <class Key, class Hasher, filter_core Core>
class keyed_filter : public detail::policies_of<Core> {
 public:
  using key_type = Key;
  using hasher = Hasher;
  using digest_type = typename Core::digest_type;

  /// The digest that stands for `key` in every filter with this hasher and seed.
  template <detail::key_argument<Key, Hasher, digest_type> K = Key>
  [[nodiscard]] digest_type digest_of(const K& key) const {
    return hash()(key);
  }

  /// False means that the key is certainly not in the filter.
  template <detail::key_argument<Key, Hasher, digest_type> K = Key>
  [[nodiscard, gnu::always_inline]] bool may_contain(const K& key) const {
    if constexpr (allocates_concurrently) {
      if (core_.unallocated()) [[unlikely]]
        return false;
    }
    return core_.contains(hash_(key));
  }

  /// Starts to fetch the memory that a call for `key` will need, and changes nothing.
  template <detail::key_argument<Key, Hasher, digest_type> K = Key>
  [[gnu::always_inline]] void prefetch([[maybe_unused]] const K& key) const {
    if constexpr (requires(const Core& cells, digest_type hashed) { cells.prefetch(hashed); }) {
      core_.prefetch(hash()(key));
    }
  }

  /// True if the key tested absent before. Of threads that race to insert one new key, at least
  /// one is told so; docs/reference.md says which kinds tell exactly one.
  template <detail::key_argument<Key, Hasher, digest_type> K = Key>
  [[gnu::always_inline]] bool insert(const K& key) requires not_read_only<Core> {
    settle_seed();
    return core_.insert(hash_(key));
  }

  /// Undoes one insert. False, with nothing changed, if the key tests absent.
  ///
  /// Erase only what was inserted. A key that is merely a false positive lowers the counters of
  /// others, which may then test absent.
  template <detail::key_argument<Key, Hasher, digest_type> K = Key>
  bool erase(const K& key) requires made_of_counters<Core> {
    return core_.erase(hash()(key));
  }

  template <std::input_iterator First, std::sentinel_for<First> Last>
  requires not_read_only<Core> &&
      detail::key_argument<std::iter_value_t<First>, Key, Hasher, digest_type>
  void insert(First first, Last last) {
    insert_many(detail::keys_between<First, Last>{std::move(first), std::move(last)});
  }

  // A compiler quotes the line of a deleted function, and with it the advice.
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

  /// One bit per key.
  template <std::ranges::input_range Keys = std::initializer_list<Key>>
  [[nodiscard]] boost::dynamic_bitset<> may_contain_many(Keys&& keys) const {
    boost::dynamic_bitset<> bits;
    hash().for_each_chunk(keys, [&](chunk digests) {
      std::array<bool, kernel::chunk_size> answers;
      core_.contains(digests, answers.data());
      detail::append_answers(bits, std::span(answers).first(digests.size()));
    });
    return bits;
  }

  /// With a span, it allocates nothing.
  template <std::ranges::input_range Keys = std::initializer_list<Key>,
            detail::answer_place Out = std::span<bool>>
  auto may_contain_many(Keys&& keys, Out&& answers) const {
    if constexpr (fused<Keys> && detail::answer_span<Out>) {
      const std::span<bool> room = answers;
      check_room(room, std::ranges::size(keys));
      if (core_.try_contains(hash().integers(keys), room.data())) return;
    }
    return answer_into(keys, std::forward<Out>(answers),
                       [&](chunk digests, bool* out) { core_.contains(digests, out); });
  }

  template <std::ranges::input_range Keys = std::initializer_list<Key>>
  void insert_many(Keys&& keys) requires not_read_only<Core> {
    settle_seed_for(keys);
    if constexpr (fused<Keys>) {
      if (core_.try_insert(hash().integers(keys), nullptr)) return;
    }
    if constexpr (std::ranges::sized_range<Keys> && requires { requires Core::sorts; }) {
      auto sorter = core_.sorter(static_cast<std::size_t>(std::ranges::size(keys)));
      hash().for_each_chunk(keys, [&](chunk digests) { sorter.add(digests); });
    } else {
      hash().for_each_chunk(keys, [&](chunk digests) { core_.insert(digests, nullptr); });
    }
  }

  template <std::ranges::input_range Keys = std::initializer_list<Key>,
            detail::answer_place Out = std::span<bool>>
  auto insert_many(Keys&& keys, Out&& answers) requires not_read_only<Core> {
    settle_seed_for(keys);
    return answer_into(keys, std::forward<Out>(answers),
                       [&](chunk digests, bool* out) { core_.insert(digests, out); });
  }

  template <std::ranges::input_range Keys = std::initializer_list<Key>>
  void erase_many(Keys&& keys) requires made_of_counters<Core> {
    hash().for_each_chunk(keys, [&](chunk digests) { core_.erase(digests, nullptr); });
  }

  template <std::ranges::input_range Keys = std::initializer_list<Key>,
            detail::answer_place Out = std::span<bool>>
  auto erase_many(Keys&& keys, Out&& answers) requires made_of_counters<Core> {
    return answer_into(keys, std::forward<Out>(answers),
                       [&](chunk digests, bool* out) { core_.erase(digests, out); });
  }

  /// Forgets every key.
  void clear() requires not_read_only<Core> { core_.clear(); }

  [[nodiscard]] seed hash_seed() const noexcept { return hash().salt; }

  [[nodiscard]] auto get_allocator() const requires requires(const Core& cells) {
    cells.get_allocator();
  }
  { return core_.get_allocator(); }

  /// The memory that the cells take.
  [[nodiscard]] std::uint64_t size_bytes() const { return core_.size_bytes(); }

  /// The number of distinct keys, judged by the cells that are set. It reads every cell.
  [[nodiscard]] double estimated_size() const { return core_.estimated_size(); }

  /// The chance that an absent key tests present now, from 0 to 1. It reads every cell.
  [[nodiscard]] double estimated_error_rate() const { return core_.estimated_error_rate(); }

 protected:
  keyed_filter() noexcept(std::is_nothrow_default_constructible_v<Core>) requires(
      std::is_default_constructible_v<Core>)
      : core_() {}
  keyed_filter(Core cells, seed salt) : core_(std::move(cells)), hash_{salt} {}

  [[nodiscard]] Core& core() noexcept { return core_; }
  [[nodiscard]] const Core& core() const noexcept { return core_; }

  static constexpr bool swaps_in_place = !detail::stateful_core<Core>;

  void swap_core_and_seed(keyed_filter& other) noexcept(swaps_in_place) {
    using std::swap;
    swap(core_, other.core_);
    swap(hash_, other.hash_);
  }

  /// The part of a descriptor that the type alone decides.
  [[nodiscard]] static descriptor describe_type(std::string_view kind) {
    descriptor result = detail::of_kind(kind);
    result.hashing = identity_of<Hasher, Key>();
    if constexpr (requires { typename detail::policies_of<Core>::layout_type; }) {
      result.cell_bits = Core::cell_type::bits;
      result.layout = Core::layout_type::name;
    }
    return result;
  }

  /// For a filter that has no cells yet, while `lock_allocation` holds.
  void take_seed(seed salt) noexcept { hash_ = hashing{salt}; }

  void check_same_seed(seed other) const { hash_.check_same(other); }

 private:
  friend struct detail::core_access;

  using chunk = std::span<const digest_type>;

  using hashing = detail::key_hashing<Key, Hasher, digest_type>;

  /// The core may be able to hash and probe such keys in one pass.
  template <class Keys>
  static constexpr bool fused = hashing::template is_integer_array<Keys>&& requires {
    requires Core::fuses;
  };

  /// Until such a core has cells, another thread's merge may change the seed.
  static constexpr bool allocates_concurrently = requires {
    requires Core::allocates_concurrently;
  };

  [[nodiscard, gnu::always_inline]] hashing hash() const noexcept {
    if constexpr (allocates_concurrently) {
      if (core_.unallocated()) [[unlikely]]
        return hash_while_unallocated();
    }
    return hash_;
  }

  [[nodiscard, gnu::cold, gnu::noinline]] hashing hash_while_unallocated() const noexcept {
    const auto held = core_.lock_allocation();
    return hash_;
  }

  /// A key that is to be inserted must be hashed with the seed that stays.
  [[gnu::always_inline]] void settle_seed() {
    if constexpr (allocates_concurrently) {
      if (core_.unallocated()) [[unlikely]]
        core_.allocate();
    }
  }

  template <std::ranges::input_range Keys>
  void settle_seed_for([[maybe_unused]] Keys& keys) {
    if constexpr (allocates_concurrently && requires { std::ranges::empty(keys); }) {
      if (std::ranges::empty(keys)) return;
    }
    settle_seed();
  }

  static void check_room(std::span<bool> answers, std::size_t keys) {
    if (keys <= answers.size()) return;
    detail::fail<std::invalid_argument>("there is room for ", answers.size(),
                                        " answers, but there are ", keys, " keys or more");
  }

  template <std::ranges::input_range Keys, std::invocable<chunk, bool*> Answer>
  void answer_into(Keys& keys, std::span<bool> answers, Answer answer) const {
    if constexpr (std::ranges::sized_range<Keys>) {
      check_room(answers, static_cast<std::size_t>(std::ranges::size(keys)));
    }
    std::size_t done = 0;
    hash().for_each_chunk(keys, [&](chunk digests) {
      check_room(answers, done + digests.size());
      answer(digests, answers.data() + done);
      done += digests.size();
    });
  }

  template <std::ranges::input_range Keys, std::invocable<chunk, bool*> Answer>
  void answer_into(Keys& keys, std::vector<bool>& answers, Answer answer) const {
    answers.clear();
    answer_into(keys, std::back_inserter(answers), answer);
  }

  template <std::ranges::input_range Keys, detail::answer_iterator Out,
            std::invocable<chunk, bool*> Answer>
  auto answer_into(Keys& keys, Out&& first, Answer answer) const {
    auto out = std::forward<Out>(first);
    hash().for_each_chunk(keys, [&](chunk digests) {
      std::array<bool, kernel::chunk_size> answers;
      answer(digests, answers.data());
      for (const bool each : std::span(answers).first(digests.size())) *out++ = each;
    });
    return out;
  }

  detail::propagating_if_needed<Core> core_;
  hashing hash_{};
};

/// `a.merge(b)`.
template <std::derived_from<detail::any_keyed_filter> Filter, class Other>
requires requires(Filter& a, const Other& b) { a.merge(b); }
Filter& operator|=(Filter& a, const Other& b) {
  a.merge(b);
  return a;
}

/// `a.intersect(b)`.
template <std::derived_from<detail::any_keyed_filter> Filter, class Other>
requires requires(Filter& a, const Other& b) { a.intersect(b); }
Filter& operator&=(Filter& a, const Other& b) {
  a.intersect(b);
  return a;
}

/// For the library's own code that works on digests, whatever the filter.
struct detail::core_access {
  template <class Key, class Hasher, filter_core Core>
  static Core& of(keyed_filter<Key, Hasher, Core>& filter) noexcept {
    return filter.core_;
  }
  template <class Key, class Hasher, filter_core Core>
  static const Core& of(const keyed_filter<Key, Hasher, Core>& filter) noexcept {
    return filter.core_;
  }
};

}  // namespace bloomery

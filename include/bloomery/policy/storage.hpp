// Storage policies: who owns the words.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <boost/dynamic_bitset/dynamic_bitset.hpp>
#include <boost/dynamic_bitset/serialization.hpp>

#include "bloomery/detail/propagation.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/mix.hpp"
#include "bloomery/policy/allocator.hpp"

namespace bloomery {

using default_allocator = aligned_allocator<word>;

/// Made without arguments, or moved from, a storage has no words and their address is null.
template <class S>
concept storage_policy = std::copyable<S> && requires(const S& storage) {
  { storage.words() } -> std::same_as<std::span<const word>>;
};

/// A storage that can be made with a number of zero bits, and changed.
template <class S>
concept writable_storage = storage_policy<S> &&
    (std::constructible_from<S, std::uint64_t> ||
     std::constructible_from<S, std::uint64_t, typename S::allocator_type>)&&requires(S& storage) {
  { storage.words() } -> std::same_as<std::span<word>>;
};

/// A standard allocator of words, with or without state.
template <class A>
concept word_allocator = std::same_as<typename A::value_type, word> && std::copy_constructible<A>;

namespace detail {

/// `boost::dynamic_bitset` has no `data()`, but shows its vector of blocks to any archive. This
/// one only notes the address, and compiles to nothing.
template <class Blocks>
struct block_finder {
  Blocks* found = nullptr;

  template <class Member>
  block_finder& operator&(const Member& member) noexcept {
    using value = std::remove_cvref_t<decltype(member.value())>;
    static_assert(std::same_as<value, Blocks> || std::integral<value>,
                  "boost::dynamic_bitset is no longer a size and a vector of blocks");
    if constexpr (std::same_as<value, Blocks>) found = &member.value();
    return *this;
  }
};

template <class Block, class Allocator>
std::span<Block> blocks_of(boost::dynamic_bitset<Block, Allocator>& bits) noexcept {
  block_finder<std::vector<Block, Allocator>> finder;
  boost::serialization::serialize(finder, bits, 0U);
  return *finder.found;
}

}  // namespace detail

namespace storage {

/// Words in a `boost::dynamic_bitset`. Its allocator follows every copy and move.
template <word_allocator Allocator = aligned_allocator<word>>
class owned {
 public:
  using allocator_type = Allocator;
  using bitset_type = boost::dynamic_bitset<word, detail::carried_if_needed<Allocator>>;

  owned() noexcept requires std::default_initializable<Allocator> : owned(Allocator()) {}
  explicit owned(std::uint64_t bit_count) requires std::default_initializable<Allocator>
      : owned(bit_count, Allocator()) {}
  explicit owned(const Allocator& allocator) : bits_(carried(allocator)) {}
  owned(std::uint64_t bit_count, const Allocator& allocator)
      : bits_(bit_count, 0UL, carried(allocator)) {}
  owned(const owned&) = default;
  // The bitset's own moves are not noexcept, and its copy assignment can fail halfway.
  owned(owned&& other) noexcept : bits_(other.bits_.get_allocator()) { bits_.swap(other.bits_); }
  owned& operator=(owned&& other) noexcept {
    owned(std::move(other)).bits_.swap(bits_);
    return *this;
  }
  owned& operator=(const owned& other) { return *this = owned(other); }
  ~owned() = default;

  /// `bit_count` bits that `fill(std::span<word>)` supplies piece by piece. Unless `all_there`
  /// vouches for the source, memory is taken in eightfold steps as the pieces arrive: a false count
  /// then costs little, and a true one at most an eighth extra.
  template <std::invocable<std::span<word>> Fill>
  [[nodiscard]] static owned filled(std::uint64_t bit_count, bool all_there, Fill fill,
                                    const Allocator& allocator = Allocator()) {
    constexpr std::uint64_t piece_bits = std::uint64_t{1} << 19;  // 64 KiB: zeroed in cache
    owned result(allocator);
    while (result.bits_.size() < bit_count) {
      const std::uint64_t done = result.bits_.size();
      const std::uint64_t next = std::min(bit_count, done + piece_bits);
      std::uint64_t room = bit_count;
      while (!all_there && room / 8 >= next) room /= 8;
      result.bits_.reserve(room);
      result.bits_.resize(next);
      const std::span<word> piece = result.words().subspan(done / word_bits);
      // The bitset asserts, when it dies, that its unused bits are clear.
      const auto clear = [](word* last) { *last = 0; };
      std::unique_ptr<word, decltype(clear)> if_fill_throws(&piece.back(), clear);
      fill(piece);
      static_cast<void>(if_fill_throws.release());
    }
    return result;
  }

  [[nodiscard]] std::span<word> words() noexcept { return detail::blocks_of(bits_); }
  [[nodiscard]] std::span<const word> words() const noexcept {
    return detail::blocks_of(const_cast<bitset_type&>(bits_));  // Archives take no const.
  }
  [[nodiscard]] const bitset_type& bits() const noexcept { return bits_; }
  [[nodiscard]] Allocator get_allocator() const noexcept { return bits_.get_allocator(); }

 private:
  using carried = detail::carried_if_needed<Allocator>;

  bitset_type bits_;
};

/// Words that someone else holds. Copies share them, and keep their `owner` alive.
class view {
 public:
  view() = default;
  view(std::span<const word> words, const std::shared_ptr<const void>& owner) noexcept
      : first_(owner, words.data()), count_(words.size()) {}

  [[nodiscard]] std::span<const word> words() const noexcept {
    return {first_.get(), first_ ? count_ : 0};
  }

 private:
  std::shared_ptr<const word> first_;
  std::size_t count_ = 0;
};

}  // namespace storage

namespace detail {

// Only `storage::owned` has an allocator. These treat every other storage alike.

template <class Allocator>
[[nodiscard]] Allocator allocator_in(const storage::owned<Allocator>& cells) noexcept {
  return cells.get_allocator();
}
template <class Storage>
[[nodiscard]] no_allocator allocator_in(const Storage& /*cells*/) noexcept {
  return {};
}

template <class Storage>
using allocator_of = decltype(detail::allocator_in(std::declval<const Storage&>()));

/// Its words are known to come from `operator new`.
template <class Storage>
concept heap_storage = std::same_as<Storage, storage::owned<>> ||
    std::same_as<Storage, storage::owned<std::allocator<word>>> || requires {
  requires Storage::uses_heap;
};

/// With so many zero bits or, without a count, with no words.
template <class Storage, std::same_as<std::uint64_t>... Count>
[[nodiscard]] Storage make_storage([[maybe_unused]] const allocator_of<Storage>& allocator,
                                   Count... bit_count) {
  if constexpr (std::same_as<allocator_of<Storage>, no_allocator>) {
    return Storage(bit_count...);
  } else {
    return Storage(bit_count..., allocator);
  }
}

/// As `storage::owned::filled`, for any storage. One that can only be made whole is made once the
/// words are known to exist.
template <writable_storage Storage, std::invocable<std::span<word>> Fill>
[[nodiscard]] Storage filled(std::uint64_t bit_count, bool all_there, Fill fill,
                             [[maybe_unused]] const allocator_of<Storage>& allocator) {
  if constexpr (!std::same_as<allocator_of<Storage>, no_allocator>) {
    return Storage::filled(bit_count, all_there, fill, allocator);
  } else if constexpr (requires { Storage::filled(bit_count, all_there, fill); }) {
    return Storage::filled(bit_count, all_there, fill);
  } else if (all_there) {
    Storage cells(bit_count);
    if (bit_count != 0) fill(cells.words());
    return cells;
  } else {
    const auto arrived = storage::owned<>::filled(bit_count, all_there, fill);
    Storage cells(bit_count);
    std::ranges::copy(arrived.words(), cells.words().begin());
    return cells;
  }
}

}  // namespace detail
}  // namespace bloomery

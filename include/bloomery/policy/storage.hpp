// Storage policies: where the words of a filter's cells are. `storage::owned` allocates them, and
// `storage::view` reads words that exist elsewhere, such as in a memory-mapped file.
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

/// `words()` returns the packed cells. In a default-constructed or moved-from storage, that span is
/// empty and its `data()` is null.
template <class S>
concept storage_policy = std::copyable<S> && requires(const S& storage) {
  { storage.words() } -> std::same_as<std::span<const word>>;
};

/// A storage whose words can be changed. It is constructed from a number of bits, all zero at
/// first, and perhaps an allocator.
template <class S>
concept writable_storage = storage_policy<S> &&
    (std::constructible_from<S, std::uint64_t> ||
     std::constructible_from<S, std::uint64_t, typename S::allocator_type>)&&requires(S& storage) {
  { storage.words() } -> std::same_as<std::span<word>>;
};

/// A standard allocator of words, stateless or stateful.
template <class A>
concept word_allocator = std::same_as<typename A::value_type, word> && std::copy_constructible<A>;

namespace detail {

/// `boost::dynamic_bitset` has no `data()`, but passes its vector of words, which it calls blocks,
/// to any Boost.Serialization archive. This fake archive only notes the address of that vector, and
/// optimizes to nothing.
template <class Blocks>
struct block_finding_archive {
  Blocks* blocks = nullptr;

  template <class Member>
  block_finding_archive& operator&(const Member& member) noexcept {
    using value = std::remove_cvref_t<decltype(member.value())>;
    static_assert(std::same_as<value, Blocks> || std::integral<value>,
                  "boost::dynamic_bitset is no longer a size and a vector of blocks");
    if constexpr (std::same_as<value, Blocks>) blocks = &member.value();
    return *this;
  }
};

/// Returns the bitset's own words, without copying them.
template <class Block, class Allocator>
std::span<Block> blocks_of(boost::dynamic_bitset<Block, Allocator>& bits) noexcept {
  block_finding_archive<std::vector<Block, Allocator>> archive;
  boost::serialization::serialize(archive, bits, 0U);
  return {archive.blocks->data(), archive.blocks->size()};
}

}  // namespace detail

namespace storage {

/// Owns its words, in a `boost::dynamic_bitset`. The allocator propagates on every copy, move and
/// swap.
template <word_allocator Allocator = aligned_allocator<word>>
class owned {
 public:
  using allocator_type = Allocator;
  using bitset_type = boost::dynamic_bitset<word, detail::internal_allocator<Allocator>>;

  owned() noexcept requires std::default_initializable<Allocator> : owned(Allocator()) {}
  explicit owned(std::uint64_t bit_count) requires std::default_initializable<Allocator>
      : owned(bit_count, Allocator()) {}
  explicit owned(const Allocator& allocator) : bits_(bitset_allocator(allocator)) {}
  owned(std::uint64_t bit_count, const Allocator& allocator)
      : bits_(bit_count, 0UL, bitset_allocator(allocator)) {}
  owned(const owned&) = default;
  // The bitset's own moves are not noexcept, and its copy assignment can fail halfway.
  owned(owned&& other) noexcept : bits_(other.bits_.get_allocator()) { bits_.swap(other.bits_); }
  owned& operator=(owned&& other) noexcept {
    owned(std::move(other)).bits_.swap(bits_);
    return *this;
  }
  owned& operator=(const owned& other) { return *this = owned(other); }
  ~owned() = default;

  /// Returns a storage of `bit_count` bits, whose words `fill(std::span<word>)` writes piece by
  /// piece. `size_verified` says that the source is known to hold that many bits. Otherwise memory
  /// grows eightfold at a time as pieces arrive, so that a corrupt `bit_count` allocates little.
  /// With a correct one, the peak is an eighth above the final size.
  template <std::invocable<std::span<word>> Fill>
  [[nodiscard]] static owned filled(std::uint64_t bit_count, bool size_verified, Fill fill,
                                    const Allocator& allocator = Allocator()) {
    // A piece of 64 KiB is still in the cache after zeroing, when `fill` writes it.
    constexpr std::uint64_t piece_bits = std::uint64_t{1} << 19;
    owned result(allocator);
    while (result.bits_.size() < bit_count) {
      const std::uint64_t old_size = result.bits_.size();
      const std::uint64_t new_size = std::min(bit_count, old_size + piece_bits);
      std::uint64_t reserved_bits = bit_count;
      while (!size_verified && reserved_bits / 8 >= new_size) reserved_bits /= 8;
      result.bits_.reserve(reserved_bits);
      result.bits_.resize(new_size);
      const std::span<word> piece = result.words().subspan(old_size / word_bits);
      // The bitset's destructor asserts that its unused bits are zero, so a scope guard clears the
      // last word if `fill` throws.
      const auto clear_word = [](word* last) { *last = 0; };
      std::unique_ptr<word, decltype(clear_word)> guard(&piece.back(), clear_word);
      fill(piece);
      static_cast<void>(guard.release());
    }
    return result;
  }

  [[nodiscard]] std::span<word> words() noexcept { return detail::blocks_of(bits_); }
  [[nodiscard]] std::span<const word> words() const noexcept {
    return detail::blocks_of(const_cast<bitset_type&>(bits_));  // `serialize` needs non-const.
  }
  [[nodiscard]] const bitset_type& bits() const noexcept { return bits_; }
  [[nodiscard]] Allocator get_allocator() const noexcept { return bits_.get_allocator(); }

 private:
  using bitset_allocator = detail::internal_allocator<Allocator>;

  bitset_type bits_;
};

/// Refers to read-only words that it does not own. Copies refer to the same words, and keep `owner`
/// alive. `owner` may be null if the caller keeps the words alive.
class view {
 public:
  view() = default;
  view(std::span<const word> words, const std::shared_ptr<const void>& owner) noexcept
      : words_(owner, words.data()), count_(words.size()) {}

  [[nodiscard]] std::span<const word> words() const noexcept {
    return {words_.get(), words_ ? count_ : 0};
  }

 private:
  std::shared_ptr<const word> words_;
  std::size_t count_ = 0;
};

}  // namespace storage

namespace detail {

// Helpers for code that is generic over the storage. Only `storage::owned` has an allocator; for
// any other storage, `no_allocator` takes its place.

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

/// A storage whose words are known to come from `operator new`. Any other storage can say so with a
/// true `uses_heap`.
template <class Storage>
concept heap_storage = std::same_as<Storage, storage::owned<>> ||
    std::same_as<Storage, storage::owned<std::allocator<word>>> || requires {
  requires Storage::uses_heap;
};

/// Returns a storage of `bit_count` zero bits or, without that argument, one that has no words.
template <class Storage, std::same_as<std::uint64_t>... Count>
[[nodiscard]] Storage make_storage([[maybe_unused]] const allocator_of<Storage>& allocator,
                                   Count... bit_count) {
  if constexpr (std::same_as<allocator_of<Storage>, no_allocator>) {
    return Storage(bit_count...);
  } else {
    return Storage(bit_count..., allocator);
  }
}

/// Does what `storage::owned::filled` does, for any storage. If `Storage` has no `filled` and the
/// size is not verified, the words are read into a temporary buffer first, so that a corrupt count
/// causes no large allocation.
template <writable_storage Storage, std::invocable<std::span<word>> Fill>
[[nodiscard]] Storage filled(std::uint64_t bit_count, bool size_verified, Fill fill,
                             [[maybe_unused]] const allocator_of<Storage>& allocator) {
  if constexpr (!std::same_as<allocator_of<Storage>, no_allocator>) {
    return Storage::filled(bit_count, size_verified, fill, allocator);
  } else if constexpr (requires { Storage::filled(bit_count, size_verified, fill); }) {
    return Storage::filled(bit_count, size_verified, fill);
  } else if (size_verified) {
    Storage cells(bit_count);
    if (bit_count != 0) fill(cells.words());
    return cells;
  } else {
    const auto buffer = storage::owned<>::filled(bit_count, size_verified, fill);
    Storage cells(bit_count);
    std::ranges::copy(buffer.words(), cells.words().begin());
    return cells;
  }
}

}  // namespace detail
}  // namespace bloomery

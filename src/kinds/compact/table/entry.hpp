// The entries that a compact filter stores, and operations on sorted lists of them.
//
// An entry is a variable-length prefix of a 64-bit digest, with a count. A digest tests present if
// any entry is a prefix of it. hash_table.hpp has the glossary of the whole filter.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <boost/core/noinit_adaptor.hpp>

#include "bloomery/digest.hpp"

namespace bloomery::detail::compact {

/// The most leading bits of a digest that can select its table.
inline constexpr unsigned max_depth = 16;
/// Entries have at least `max_depth` bits, so that no entry spans two tables.
inline constexpr unsigned min_entry_length = max_depth;
/// One bit of the word is left for the terminator.
inline constexpr unsigned max_entry_length = word_bits - 1;
/// The coverage of an entry of `max_entry_length` bits.
inline constexpr word min_coverage = 2;

/// The limit on a filter's total count. The sum of two such counts cannot overflow.
inline constexpr std::uint64_t max_inserts = std::uint64_t{1} << 62;

/// A prefix of a digest, and the number of inserts that it stands for.
struct entry {
  /// The prefix, then a one (the *terminator*), then zeros. As a number, this is the midpoint of
  /// the digests that the entry matches.
  word bits;
  std::uint64_t count;

  /// Returns the number of bits in the prefix.
  [[nodiscard]] unsigned length() const noexcept {
    return max_entry_length - static_cast<unsigned>(std::countr_zero(bits));
  }
  /// Returns the number of digests that the entry matches, 2^(64 - length). The entry adds its
  /// coverage over 2^64 to the false-positive rate.
  [[nodiscard]] std::uint64_t coverage() const noexcept { return (bits & -bits) << 1; }
  /// Returns the lowest digest that the entry matches.
  [[nodiscard]] word first() const noexcept { return bits & (bits - 1); }
  [[nodiscard]] bool matches(word hashed) const noexcept { return hashed - first() < coverage(); }

  /// Returns the part of `bits` after its first `address_bits + 1` bits. That is zero if the entry
  /// is void (see `is_void`), and is always below 2^63.
  [[nodiscard]] word bits_past(unsigned address_bits) const noexcept {
    return bits & (~word{0} >> 1 >> address_bits);
  }
  /// Tells whether the entry is *void* in a table that takes `address_bits` bits of a digest to
  /// find a quotient: `length() <= address_bits`, so no bit is left for a fingerprint.
  [[nodiscard]] bool is_void(unsigned address_bits) const noexcept {
    return bits_past(address_bits) == 0;
  }
};

/// A vector whose `resize` leaves new elements uninitialized, for buffers that are written first.
template <class Element>
using scratch_vector = std::vector<Element, boost::noinit_adaptor<std::allocator<Element>>>;

/// Entries in strictly ascending order of `bits`.
using entry_list = scratch_vector<entry>;

/// Returns the `entry::bits` for the first `length` bits of a digest.
[[nodiscard]] constexpr word prefix_of(word hashed, unsigned length) noexcept {
  return ((hashed >> (max_entry_length - length)) | 1) << (max_entry_length - length);
}

/// All digests that share their first `depth` bits. Ranges form a binary tree.
struct digest_range {
  word first = 0;  ///< The lowest digest: the common bits, then zeros.
  unsigned depth = 0;

  [[nodiscard]] word last() const noexcept { return first | (~word{0} >> depth); }
  /// Returns the lower half if `upper` is 0, and the upper half if it is 1.
  [[nodiscard]] digest_range half(word upper) const noexcept {
    return {first | (upper << (max_entry_length - depth)), depth + 1};
  }
  /// Returns the range of which this range is a half.
  [[nodiscard]] digest_range parent() const noexcept {
    return {first & ~(word{1} << (word_bits - depth)), depth - 1};
  }
  /// Returns range number `index` of the 2^depth ranges at `depth`.
  [[nodiscard]] static digest_range nth(word index, unsigned depth) noexcept {
    return {index << 1 << (max_entry_length - depth), depth};
  }
};

/// Truncates sorted entries to at most `length` bits in place, and combines equal neighbours by
/// adding their counts. A shorter entry matches more digests, so no key is lost. Returns the
/// resulting entries, which are at the front of `entries`.
[[nodiscard]] std::span<entry> truncate_entries(std::span<entry> entries,
                                                unsigned length = max_entry_length);

/// Merges two sorted lists, and adds the counts of entries that are in both.
[[nodiscard]] entry_list merge_entries(std::span<const entry> left, std::span<const entry> right);

/// Returns the part of a sorted list that lies in `range`.
[[nodiscard]] std::span<const entry> entries_within(digest_range range,
                                                    std::span<const entry> entries);

/// Returns the sum of the coverages that the entries would have if truncated to `length` bits.
[[nodiscard]] __uint128_t total_coverage(std::span<const entry> entries,
                                         unsigned length = max_entry_length) noexcept;

/// Returns the sum of the entries' counts.
[[nodiscard]] __uint128_t total_count(std::span<const entry> entries) noexcept;

/// Throws `std::length_error` if a filter's total count would be above `max_inserts`.
void check_total_count(__uint128_t inserts);

/// Throws the `format_error` that reports a damaged compact filter.
[[noreturn]] void fail_damaged(const char* problem);

/// Throws `format_error` unless `entries` are in strictly ascending order, lie in `range`, have
/// `min_entry_length` to `length` bits, and have counts above zero.
void check_entries(std::span<const entry> entries, digest_range range, unsigned length);

/// Tells whether `entries[index]` is *innermost*: a prefix of no other entry in the sorted list.
[[nodiscard]] bool is_innermost(std::span<const entry> entries, std::size_t index) noexcept;

/// Counts the innermost entries, which estimates the number of distinct keys: a key that is stored
/// at two lengths, after growth or a merge, counts once.
[[nodiscard]] std::uint64_t count_innermost(std::span<const entry> entries) noexcept;

}  // namespace bloomery::detail::compact

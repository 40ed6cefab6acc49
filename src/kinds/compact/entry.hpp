// What a compact filter holds: prefixes of digests, each with a count.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <boost/core/noinit_adaptor.hpp>

#include "bloomery/digest.hpp"

namespace bloomery::detail::compact {

/// No entry is shorter than a table's own prefix can be, so each lies in one table.
inline constexpr unsigned max_depth = 16;
inline constexpr unsigned least_length = max_depth;
inline constexpr unsigned max_length = word_bits - 1;

/// Counts stay under this, so that no sum of two wraps round.
inline constexpr std::uint64_t max_inserts = std::uint64_t{1} << 62;

/// The first bits of a digest, then a one, then zeros: the middle of the digests that it matches.
struct entry {
  word bits;
  std::uint64_t count;

  [[nodiscard]] unsigned length() const noexcept {
    return max_length - static_cast<unsigned>(std::countr_zero(bits));
  }
  /// The digests that it matches. An error rate is the sum of these over 2^64.
  [[nodiscard]] std::uint64_t mass() const noexcept { return (bits & -bits) << 1; }
  [[nodiscard]] word first() const noexcept { return bits & (bits - 1); }
  [[nodiscard]] bool matches(word hashed) const noexcept { return hashed - first() < mass(); }
};

/// For what is written before it is read: `resize` leaves the new elements as it finds them.
template <class Element>
using scratch_vector = std::vector<Element, boost::noinit_adaptor<std::allocator<Element>>>;

/// In ascending order of `bits`, and no two alike.
using entry_list = scratch_vector<entry>;

[[nodiscard]] constexpr word prefix_of(word hashed, unsigned length) noexcept {
  return ((hashed >> (max_length - length)) | 1) << (max_length - length);
}

/// The digests that begin with the first `depth` bits of `first`, whose other bits are zero.
struct digest_range {
  word first = 0;
  unsigned depth = 0;

  [[nodiscard]] word last() const noexcept { return first | (~word{0} >> depth); }
  [[nodiscard]] digest_range half(word upper) const noexcept {
    return {first | (upper << (max_length - depth)), depth + 1};
  }
  /// The range of which this is a half.
  [[nodiscard]] digest_range whole() const noexcept {
    return {first & ~(word{1} << (word_bits - depth)), depth - 1};
  }
  /// Range number `index` of those of a depth.
  [[nodiscard]] static digest_range at(word index, unsigned depth) noexcept {
    return {index << 1 << (max_length - depth), depth};
  }
};

/// Cuts all entries to `length`, and adds up neighbours that are alike. A cut entry matches more,
/// so no key is lost. Returns those that are left, at the front.
[[nodiscard]] std::span<entry> tidy(std::span<entry> entries, unsigned length = max_length);

/// The entries of both lists. The counts of those that are alike add up.
[[nodiscard]] entry_list merged(std::span<const entry> some, std::span<const entry> others);

/// Those of `entries` that lie in `range`.
[[nodiscard]] std::span<const entry> within(digest_range range, std::span<const entry> entries);

/// The sum of the masses, if the entries were cut to `length`.
[[nodiscard]] __uint128_t mass_of(std::span<const entry> entries,
                                  unsigned length = max_length) noexcept;

/// Throws the `format_error` of a damaged filter.
[[noreturn]] void refuse_damaged(const char* what);

/// Does so unless `entries` are in order, lie in `range`, and are no longer than `length`.
void check_entries(std::span<const entry> entries, digest_range range, unsigned length);

/// Whether an entry has no longer one within it.
[[nodiscard]] bool is_innermost(std::span<const entry> entries, std::size_t at) noexcept;

/// The number of such entries. A key that two filters held at different lengths counts once.
[[nodiscard]] std::uint64_t innermost(std::span<const entry> entries) noexcept;

}  // namespace bloomery::detail::compact

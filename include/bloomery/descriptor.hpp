// `descriptor`, a filter's metadata: everything about it except the words that hold its cells.
// Files, archives and Redis all store a filter as a descriptor plus those words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "bloomery/chain_options.hpp"              // IWYU pragma: export
#include "bloomery/detail/descriptor_hashing.hpp"  // IWYU pragma: export
#include "bloomery/detail/descriptor_helpers.hpp"  // IWYU pragma: export
#include "bloomery/digest.hpp"
#include "bloomery/error.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/hash_identity.hpp"  // IWYU pragma: export

namespace bloomery {

/// The newest format version that this library reads. It writes each filter in the oldest version
/// that can represent it.
inline constexpr std::uint32_t format_version = 2;

/// The limit on a filter's slices. With a growth factor of 2, memory runs out long before; slow
/// growth and merges can reach it.
inline constexpr std::size_t max_slices = 1024;

/// The limit on `descriptor::sections`.
inline constexpr std::uint32_t max_sections = 1U << 20;

/// The kinds of filter that format 1 stores as a number. Every other kind is `named`, and has its
/// name in `descriptor::own_kind`.
enum class filter_kind : std::uint8_t { named = 0, fixed = 1, scalable = 2, window = 3 };

/// The metadata of one slice, which is one cell array of a Bloom filter.
struct slice_descriptor {
  geometry shape{};
  /// What the slice was sized for. Both are zero if it was constructed from a geometry.
  std::uint64_t capacity = 0;
  double error_rate = 0;
  /// The count that tells when a chain's slice is full: new keys in a scalable or expiring filter,
  /// occupied cells in a scalable counting filter, and inserts in a window filter. A fixed-size
  /// filter uses this field as a flag, which is 1 if the filter was constructed without a capacity.
  std::uint64_t load = 0;

  friend constexpr bool operator==(const slice_descriptor&, const slice_descriptor&) = default;
};

/// A kind that has no slices, such as the compact or the static filter, leaves `cell_bits`,
/// `layout` and the fields from `growth` to `erases_since_retry` at their defaults, and uses
/// `own_kind`, `parameters` and `sections`.
struct descriptor {
  filter_kind kind = filter_kind::fixed;
  std::uint8_t cell_bits = 1;
  std::string layout{};  ///< The layout policy's `name`.
  hash_identity hashing{};
  seed hash_seed{};
  /// What the filter was sized for. Both are zero if it was constructed from a geometry.
  std::uint64_t capacity = 0;
  double error_rate = 0;
  growth_options growth{};  ///< Scalable filters only.
  window_options window{};  ///< Window filters only.
  /// Oldest first. Empty if the filter has not allocated its cells yet.
  std::vector<slice_descriptor> slices{};
  /// Scalable counting filters only: the digests, sorted, of erases that were deferred because
  /// several slices matched the key; and the number of erases since those were last retried.
  std::vector<digest> pending_erases{};
  std::uint64_t erases_since_retry = 0;

  /// The kind's name if `kind` is `named`, and otherwise empty.
  std::string own_kind{};
  /// Any further metadata, in an encoding that the kind defines.
  std::vector<std::byte> parameters{};
  /// The number of word arrays, each of any length, that are stored after those of the slices.
  std::uint32_t sections = 0;

  friend bool operator==(const descriptor&, const descriptor&) = default;
};

/// Returns the memory that the cells of all slices take.
[[nodiscard]] std::uint64_t size_bytes(const descriptor& description) noexcept;

/// Returns the kind as messages show it: "standard", "blocked counting", "scalable blocked", ...
[[nodiscard]] std::string kind_name(const descriptor& description);

/// Throws `format_error`, naming the field, unless the fields are in range and suit the kind. The
/// contents of `parameters` and of the sections are left for the kind's `restore` to check.
void validate(const descriptor& description);

/// Checks that the filter described by `stored` can be opened as the type described by `expected`.
/// Throws `format_error` if they differ in kind, layout, cell width, hasher or key encoding, or in
/// `hash_identity::fingerprint` unless that of `expected` is zero. What an older release recorded
/// for the same hashing counts as equal.
void check_opens_as(const descriptor& stored, const descriptor& expected);

/// Serializes a descriptor as docs/formats.md specifies. Throws `format_error` if it is not valid.
[[nodiscard]] std::vector<std::byte> encode(const descriptor& description);

/// Parses and validates a descriptor. Throws `format_error` if `bytes` are truncated, invalid, or
/// longer than the descriptor.
[[nodiscard]] descriptor decode_descriptor(std::span<const std::byte> bytes);

}  // namespace bloomery

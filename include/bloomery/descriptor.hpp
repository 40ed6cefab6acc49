// Everything about a filter except its words. Archives, files and Redis all store this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bloomery/digest.hpp"
#include "bloomery/error.hpp"
#include "bloomery/geometry.hpp"

namespace bloomery {

/// The newest version of the stored form that this library reads. It writes the oldest that serves.
inline constexpr std::uint32_t format_version = 2;

/// The longest chain. Doubling exhausts any memory long before; slow growth and merges can meet it.
inline constexpr std::size_t max_slices = 1024;

/// The most sections that a filter's words are stored in, beside its slices.
inline constexpr std::uint32_t max_sections = 1U << 20;

/// The kinds that format 1 has a number for. Every later one is `named`, in `own_kind`.
enum class filter_kind : std::uint8_t { named = 0, fixed = 1, scalable = 2, window = 3 };

/// How a scalable filter grows.
struct growth_options {
  /// Each slice holds this many times the keys of the one before; from 1 to 1024.
  double growth_factor = 2;
  /// Each slice gets this share of the error rate of the one before; between 0 and 1.
  double tightening_ratio = 0.9;
  /// An insert that would take the cells past this throws `std::length_error`.
  std::uint64_t max_bytes = std::numeric_limits<std::uint64_t>::max();

  friend constexpr bool operator==(const growth_options&, const growth_options&) = default;
};

/// How a window filter forgets.
struct window_options {
  /// Slices that take turns, from 2 to 64. More forget more punctually, and are slower.
  std::uint32_t generations = 5;

  friend constexpr bool operator==(const window_options&, const window_options&) = default;
};

/// Each throws `std::invalid_argument` naming an option that is out of range.
void check_options(const growth_options& options);
void check_options(const window_options& options);

/// How keys become digests. Two filters agree on a key only if they agree on all of this.
struct hash_identity {
  std::string hasher;
  std::string key_encoding;
  /// Stands for code outside our control that the digests depend on; zero if there is none.
  std::uint64_t fingerprint = 0;
  /// Not stored. Gives what releases 1.0 and 1.1 recorded for such keys, if that was different.
  hash_identity (*earlier)() = nullptr;

  friend bool operator==(const hash_identity& a, const hash_identity& b) {
    return a.hasher == b.hasher && a.key_encoding == b.key_encoding &&
           a.fingerprint == b.fingerprint;
  }
};

namespace detail {

/// The default hasher's name; and its name in a filter that hashes UUIDs or wide text as bytes.
inline constexpr std::string_view first_hasher = "bloomery-1";
inline constexpr std::string_view portable_hasher = "bloomery-2";

/// Where the standard library hashes a part of the key, its encoding ends with this and a
/// fingerprint of that hash. Releases up to 1.2 recorded none.
inline constexpr std::string_view standard_hash_mark = "@std-";
[[nodiscard]] hash_identity without_standard_hash(hash_identity hashing);

/// A fingerprint that is the top half of `earlier`, 24 bits of `sample`, and a byte that marks this
/// form. It still agrees with `earlier | 1`, which is what release 1.0 stored.
inline constexpr std::uint8_t refined_mark = 0xfe;
constexpr std::uint64_t refined_fingerprint(std::uint64_t earlier, std::uint64_t sample) noexcept {
  return (earlier >> 32 << 32) | (sample & 0xffffff00) | refined_mark;
}

}  // namespace detail

/// One slice, and what it was sized for (zero if it was made from a geometry).
struct slice_descriptor {
  geometry shape{};
  std::uint64_t capacity = 0;
  double error_rate = 0;
  /// What decides when a chain's slice is full: new keys in a scalable filter, occupied cells in a
  /// scalable counting filter, inserts in a window. In a fixed-size filter it is 1 if that was
  /// made without a capacity, and otherwise zero.
  std::uint64_t load = 0;

  friend constexpr bool operator==(const slice_descriptor&, const slice_descriptor&) = default;
};

/// A kind that is not made of slices leaves `cell_bits`, `layout` and the fields from `growth` to
/// `erases_since_retry` as they are here, and keeps what it needs in the last three.
struct descriptor {
  filter_kind kind = filter_kind::fixed;
  std::uint8_t cell_bits = 1;
  std::string layout{};
  hash_identity hashing{};
  seed hash_seed{};
  /// What the filter was asked for; zero if it was made from a geometry.
  std::uint64_t capacity = 0;
  double error_rate = 0;
  growth_options growth{};  ///< Scalable filters only.
  window_options window{};  ///< Window filters only.
  /// Oldest first. None if the filter has no cells yet.
  std::vector<slice_descriptor> slices{};
  /// Scalable counting filters only: erases that wait for their slice to be known, in order.
  std::vector<digest> pending_erases{};
  std::uint64_t erases_since_retry = 0;

  std::string own_kind{};
  /// Whatever else the kind has to store, in an encoding of its own.
  std::vector<std::byte> parameters{};
  /// The runs of words, of any length, that follow those of the slices.
  std::uint32_t sections = 0;

  friend bool operator==(const descriptor&, const descriptor&) = default;
};

/// The memory that the cells of all slices take.
[[nodiscard]] std::uint64_t size_bytes(const descriptor& description) noexcept;

/// The kind in words, such as "standard", "blocked counting" or "scalable blocked".
[[nodiscard]] std::string kind_name(const descriptor& description);

/// Throws `format_error`, naming the field, unless the fields are in range and fit the kind. What
/// the `parameters` and `sections` mean is for the kind's `restore` to check.
void validate(const descriptor& description);

/// Throws `format_error`, naming both sides, unless `stored` has the kind, layout, cell, hasher and
/// key encoding of `wanted`, and its fingerprint where `wanted` has one.
void check_opens_as(const descriptor& stored, const descriptor& wanted);

/// The bytes that docs/formats.md describes. Throws `format_error` if `description` is not valid.
[[nodiscard]] std::vector<std::byte> encode(const descriptor& description);

/// The validated descriptor that takes up all of `bytes`. Throws `format_error`.
[[nodiscard]] descriptor decode_descriptor(std::span<const std::byte> bytes);

namespace detail {

/// The name that the kind is stored and listed under, whether it has a number or not.
[[nodiscard]] std::string_view stored_kind(const descriptor& description);
/// A descriptor with nothing but its kind.
[[nodiscard]] descriptor of_kind(std::string_view name);

/// How the filter really hashes: `hashing`, or its earlier form if the seed says so.
[[nodiscard]] hash_identity stored_identity(const descriptor& description);
/// The form for the seed of a descriptor that has been read.
[[nodiscard]] key_form key_form_of(const hash_identity& stored);
/// The part of `check_opens_as` that is about keys.
void check_hashes_as(const descriptor& stored, const descriptor& wanted);
/// As `check_opens_as` for two filters, which must give a key one digest if their seeds are equal.
void check_combines(const descriptor& theirs, descriptor ours);
/// Why filters of the first and of the portable hasher do not combine, and what to do.
[[nodiscard]] std::string_view other_digests() noexcept;

/// The oldest version that can express the descriptor.
[[nodiscard]] std::uint32_t format_of(const descriptor& description) noexcept;

/// Runs a check of arguments on stored fields, in which a bad value is a `format_error`.
void check_stored_fields(const std::function<void()>& check,
                         std::string_view complaint = "the descriptor is not valid");

/// Whether the slices' cells count, and are not bits.
[[nodiscard]] inline bool has_counters(const descriptor& description) noexcept {
  return description.cell_bits > 1;
}

}  // namespace detail
}  // namespace bloomery

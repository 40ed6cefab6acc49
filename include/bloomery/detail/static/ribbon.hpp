// The static filter's structure: a ribbon, in which each key is a linear equation over 64 adjacent
// slots, and the slots hold a solution. A few keys of a crowded stretch are bumped to a further
// layer, as in Dillinger, Hübschle-Schneider, Sanders and Walzer's "bumped ribbon retrieval".
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/kernel/inline_columns.hpp"
#include "bloomery/detail/static/layer.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/policy/allocator.hpp"

namespace bloomery::detail {

/// Answers digests from another's bytes, which need no alignment. It never reads outside them.
class ribbon {
 public:
  using digest_type = digest;
  static constexpr bool writable = false;
  static constexpr bool erasable = false;

  ribbon() = default;
  /// Throws `format_error` unless `layers` are whole ones with slots of so many bits.
  ribbon(std::span<const std::byte> layers, unsigned slot_bits);

  /// From RAM a lookup pays for each instruction, so one test stands for all that is unusual.
  [[nodiscard, gnu::always_inline]] bool contains(digest hashed) const noexcept {
    const ribbons::equation asked(hashed, inlined_.starts);
    if (inlined_.bumps(asked)) [[unlikely]]
      return contains_in_any_layer(hashed);
    const std::byte* const groups = inlined_.groups_of(asked);
    const word sum = kernel::sum_of_columns(groups, groups + inlined_.group_bytes, hashed.value);
    return ((sum ^ asked.rank) & slot_mask_) == 0;
  }

  void contains(std::span<const digest> digests, bool* answers) const;
  void prefetch(digest hashed) const noexcept;

  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return bytes_; }
  [[nodiscard]] std::uint64_t size_bytes() const noexcept { return bytes_.size(); }
  [[nodiscard]] unsigned slot_bits() const noexcept { return slot_bits_; }

 private:
  /// Pure, so that a caller's loop keeps the members in registers.
  [[nodiscard, gnu::pure]] bool contains_in_any_layer(digest hashed) const noexcept;

  std::span<const std::byte> bytes_;
  unsigned slot_bits_ = 1;
  word slot_mask_ = 1;
  ribbons::layer first_ = ribbons::no_layer;
  ribbons::layer inlined_ = ribbons::no_layer;  ///< The first, if one vector has all of its bits.
};

/// What a static filter stores beside its words.
struct static_settings {
  std::uint64_t distinct_keys = 0;
  double error_rate = default_error_rate;
  unsigned slot_bits = 7;
  std::uint64_t size_bytes = 0;

  /// With the bytes that so many keys are expected to take. Throws `std::invalid_argument` for a
  /// rate that 64-bit digests cannot give them, and `std::length_error` for too many.
  [[nodiscard]] static static_settings plan(std::uint64_t keys, double error_rate);
  /// Throws `format_error` for a field that is out of range.
  [[nodiscard]] static static_settings of(const descriptor& stored);

  void describe(descriptor& made) const;
  /// The chance that another digest tests present.
  [[nodiscard]] double true_error_rate() const noexcept;
};

/// Collects digests, in any order and with any repeats, and then solves their ribbon.
class ribbon_builder {
 public:
  struct solution {
    static_settings settings;
    std::vector<std::byte> bytes;
  };

  /// Throws as `static_settings::plan` does for one key. `expected_keys` only saves time.
  explicit ribbon_builder(double error_rate, std::size_t expected_keys = 0);

  void add(std::span<const digest> digests);

  /// Throws as `static_settings::plan` does.
  [[nodiscard]] solution finish() &&;

 private:
  double error_rate_;
  std::vector<word, aligned_allocator<word>> places_;
};

}  // namespace bloomery::detail

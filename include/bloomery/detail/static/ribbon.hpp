// Lookups in a ribbon filter, which is what a static filter is. Each key is a linear equation over
// a band of 64 adjacent slots, and the slots hold a solution of all keys' equations. Where the
// equations depend on each other, a few keys are bumped to a further layer, as in Dillinger,
// Hübschle-Schneider, Sanders and Walzer's "bumped ribbon retrieval" (BuRR). layer.hpp has the
// layout and the terms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bloomery/detail/kernel/inline_columns.hpp"
#include "bloomery/detail/static/layer.hpp"
#include "bloomery/digest.hpp"

namespace bloomery::detail {

/// A read-only core over bytes that it does not own, and that need no alignment. It never reads
/// outside them, even if they are damaged.
class ribbon {
 public:
  using digest_type = digest;
  static constexpr bool writable = false;
  static constexpr bool erasable = false;

  /// Constructs the ribbon of no keys.
  ribbon() = default;
  /// Throws `format_error` unless `slot_bits` is from 1 to 64 and `layers` is a sequence of whole
  /// layers.
  ribbon(std::span<const std::byte> layers, unsigned slot_bits);

  /// When the ribbon is not in the cache, fewer instructions let the cache misses of more lookups
  /// overlap. So one branch covers both rare cases: a bumped key, and a ribbon whose `fast_layer_`
  /// is `no_layer`.
  [[nodiscard, gnu::always_inline]] bool contains(digest hashed) const noexcept {
    const ribbons::equation key(hashed, fast_layer_.band_count);
    if (fast_layer_.bumps(key)) [[unlikely]]
      return contains_in_any_layer(hashed);
    const std::byte* const band = fast_layer_.band_of(key);
    const word retrieved =
        kernel::sum_of_columns(band, band + fast_layer_.group_bytes, hashed.value);
    return ((retrieved ^ key.rank) & slot_mask_) == 0;
  }

  void contains(std::span<const digest> digests, bool* answers) const;
  /// Prefetches the digest's band in the first layer.
  void prefetch(digest hashed) const noexcept;

  [[nodiscard]] std::span<const std::byte> bytes() const noexcept { return bytes_; }
  [[nodiscard]] std::uint64_t size_bytes() const noexcept { return bytes_.size(); }
  [[nodiscard]] unsigned slot_bits() const noexcept { return slot_bits_; }

 private:
  /// The general lookup, for any layer, slot width and CPU. It is marked pure so that a caller's
  /// loop can keep the members in registers.
  [[nodiscard, gnu::pure]] bool contains_in_any_layer(digest hashed) const noexcept;

  std::span<const std::byte> bytes_;
  unsigned slot_bits_ = 1;
  word slot_mask_ = 1;  ///< The low `slot_bits_` bits.
  ribbons::layer first_layer_ = ribbons::no_layer;
  /// The first layer if the inlined lookup can read it, with one vector load for each group.
  /// Otherwise `no_layer`, which bumps every key.
  ribbons::layer fast_layer_ = ribbons::no_layer;
};

}  // namespace bloomery::detail

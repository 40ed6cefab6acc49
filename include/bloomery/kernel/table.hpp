// The entry points of one compiled kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>

#include "bloomery/core/digest.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/cell.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery::kernel {

/// The most digests in one call. A chunk and its scratch space stay in the first-level cache, and
/// the pause while a prefetch pipeline fills is spread over many keys.
inline constexpr std::size_t chunk_size = 1024;

/// Slices up to this size are taken to be in a core's own cache, where prefetching only costs.
inline constexpr std::size_t cached_bytes = std::size_t{1} << 20;

/// Each does what the slice's loop over the digests does. `answers` has one element per digest;
/// where the words change it may be null.
template <class Walk, cell_policy Cell>
struct batches {
  using read = void(const Walk&, std::span<const word>, std::span<const digest>, bool* answers);
  using write = void(const Walk&, std::span<word>, std::span<const digest>, bool* answers);

  read* contains;
  write* insert;
  write* erase;  ///< Null for bits.
};

/// Passes over whole arrays of words of equal length.
template <cell_policy Cell>
struct sweeps {
  void (*merge)(std::span<word> into, std::span<const word> from);
  /// The cells that are occupied in `a`, in `b` or in both.
  std::uint64_t (*count_occupied)(std::span<const word> a, std::span<const word> b);
};

struct table {
  /// `mix` of `count` consecutive 64-bit values, which may be the digests' own memory.
  void (*mix)(const void* values, std::size_t count, seed salt, digest* digests);

  /// Keeps the elements of two arrays whose flag is `wanted`, in order, and returns how many they
  /// are. The arrays have room for `chunk_size` elements.
  std::size_t (*compact)(digest* digests, word* tags, std::span<const bool> flags, bool wanted);

  std::tuple<batches<layout::scattered, cell::bit>, batches<layout::scattered, cell::counter>,
             batches<layout::blocked, cell::bit>, batches<layout::blocked, cell::counter>>
      by_layout;
  std::tuple<sweeps<cell::bit>, sweeps<cell::counter>> by_cell;
};

/// The kernel that `kernel_name` names.
[[nodiscard]] const table& active();

}  // namespace bloomery::kernel

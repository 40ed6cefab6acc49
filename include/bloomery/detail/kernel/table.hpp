// The entry points of the Bloom filters' families of loops.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "bloomery/detail/kernel/dispatch.hpp"
#include "bloomery/detail/kernel/excess.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/cell.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery::kernel {

/// The most digests in one call. A chunk and its scratch space stay in the first-level cache, and
/// the pause while a prefetch pipeline fills is spread over many keys.
inline constexpr std::size_t chunk_size = 1024;

/// Slices up to this size are taken to be in a core's own cache, where prefetching only costs.
inline constexpr std::size_t cached_bytes = std::size_t{512} << 10;

template <class Cell>
concept built_in_cell = std::same_as<Cell, cell::bit> || std::same_as<Cell, cell::counter>;

template <class Layout>
concept built_in_scattered =
    std::same_as<Layout, layout::classic> || std::same_as<Layout, layout::partitioned>;

/// The type of a function that raises cells. For counters it takes one argument more.
template <cell_policy Cell, class ForCounters, class Result, class... Arguments>
using raising = std::conditional_t<counting_cell<Cell>, Result(Arguments..., ForCounters),
                                   Result(Arguments...)>;

/// Each does what the slice's loop over the digests does. `answers` has one element per digest;
/// where the words change it may be null. No `erase` or `lower` of a kernel moves a full counter,
/// so they are only for slices that have no excess.
template <class Layout, cell_policy Cell>
struct batches {
  using read = void(const Layout&, std::span<const word>, std::span<const digest>, bool* answers);
  using write = void(const Layout&, std::span<word>, std::span<const digest>, bool* answers);

  read* contains;
  raising<Cell, spill, void, const Layout&, std::span<word>, std::span<const digest>, bool*>*
      insert;
  write* erase;  ///< Null for bits.
};

using half_word [[gnu::may_alias]] = std::uint32_t;

/// A key's scattered cells: the half word that holds each, and its lowest bit there.
struct alignas(32) scattered_spots {
  static constexpr std::uint32_t most = 8;

  std::array<std::uint32_t, most> places;
  std::array<std::uint32_t, most> ones;
};

/// Each does what the slice's member of that name does for one digest, and is null where the
/// accelerator has no use for it.
template <class Layout, cell_policy Cell>
struct alignas(cache_line_bytes) single_calls {
  bool (*contains)(const Layout&, const word*, digest) noexcept = nullptr;
  raising<Cell, excess&, bool, const Layout&, word*, digest>* insert = nullptr;
  bool (*erase)(const Layout&, word*, digest) noexcept = nullptr;
  unsigned (*raise)(const Layout&, word*, digest, excess&) noexcept = nullptr;
  unsigned (*lower)(const Layout&, word*, digest) noexcept = nullptr;

  /// Returns the half word that the places count from. Only kernels with vectors for it have it.
  std::size_t (*locate)(const Layout&, digest, scattered_spots&) noexcept = nullptr;

  // Of one block that fills a cache line: `vector_line`'s members.
  bool (*test_line)(const word* block, word pattern) noexcept = nullptr;
  raising<Cell, spill, bool, word*, word>* raise_line = nullptr;
};

/// Passes over whole arrays of words of equal length.
template <cell_policy Cell>
struct sweeps {
  /// Returns how many words it did. It stops before counters that could add up to 15.
  std::size_t (*merge)(std::span<word> into, std::span<const word> from);
  /// The cells that are occupied in `a`, in `b` or in both.
  std::uint64_t (*count_occupied)(std::span<const word> a, std::span<const word> b);
};

/// An array of 64-bit integer keys, of any length, that `mix` has yet to turn into digests.
struct integers {
  const void* values;
  std::size_t count;
  seed salt;
};

/// The most common job, in one pass: integers against bits with one cache line to a key. Hashing
/// then runs in the shadow of the probes. Null but with AVX-512: neither AVX2 nor the scattered
/// layouts gained by it.
struct fused_batches {
  void (*contains)(const layout::blocked&, std::span<const word>, integers, bool* answers);
  void (*insert)(const layout::blocked&, std::span<word>, integers, bool* answers);
};

/// Steps that prepare a chunk.
struct chunk_calls {
  /// The keys may be in the digests' own memory.
  void (*mix)(integers keys, digest* digests);

  /// Keeps the elements of two arrays whose flag is `wanted`, in order, and returns how many they
  /// are. The arrays have room for `chunk_size` elements.
  std::size_t (*keep_flagged)(digest* digests, word* tags, std::span<const bool> flags,
                              bool wanted);
};

/// Defined for each of the above by a source in src/kernel/families.
template <class Calls>
struct family {
  static const per_cpu<Calls> table;
};

#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wundefined-var-template"
#endif

template <class Calls>
[[nodiscard]] const Calls& active() {
  return family<Calls>::table.checked();
}

template <class Layout, cell_policy Cell>
[[nodiscard, gnu::always_inline]] inline const single_calls<Layout, Cell>& single() noexcept {
  return family<single_calls<Layout, Cell>>::table.at_hand();
}

#ifdef __clang__
#pragma clang diagnostic pop
#endif

}  // namespace bloomery::kernel

// The entry points of the Bloom filters' families of loops.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "bloomery/detail/kernel/chain_link.hpp"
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

/// The calls for one digest. Code for a fixed number of probes has no loop and no branch between
/// them, so each call has a version for each value of the layout's `probes_in_vector`.
template <class Layout, cell_policy Cell>
struct alignas(cache_line_bytes) scattered_calls {
  template <class Function>
  using versions = std::array<Function*, Layout::vector_probes + 1>;

  // As the slice's members. But `insert` into bits gives no answer, and is null if inline code is
  // faster.
  versions<bool(const Layout&, const word*, digest) noexcept> contains{};
  versions<
      std::conditional_t<counting_cell<Cell>, bool(const Layout&, word*, digest, excess&) noexcept,
                         void(const Layout&, word*, digest) noexcept>>
      insert{};
  versions<bool(const Layout&, word*, digest) noexcept> erase{};  ///< Null for bits.
};

/// Each does what the slice's member of that name does for one digest, and is null where the
/// accelerator has no use for it.
template <cell_policy Cell>
struct alignas(cache_line_bytes) blocked_calls {
  using blocked = layout::blocked;

  bool (*contains)(const blocked&, const word*, digest) noexcept = nullptr;
  raising<Cell, excess&, bool, const blocked&, word*, digest>* insert = nullptr;
  /// As `insert`, if a key has two blocks that each fill a cache line, as at a rate of 1e-4.
  raising<Cell, excess&, bool, const blocked&, word*, digest>* insert_two_lines = nullptr;
  bool (*erase)(const blocked&, word*, digest) noexcept = nullptr;
  unsigned (*raise)(const blocked&, word*, digest, excess&) noexcept = nullptr;
  unsigned (*lower)(const blocked&, word*, digest) noexcept = nullptr;

  // Of one block that fills a cache line: `vector_line`'s members. A `spill` comes as its two
  // fields, since GCC would pack the struct through a vector and the stack.
  bool (*test_line)(const word* block, word pattern) noexcept = nullptr;
  std::conditional_t<counting_cell<Cell>, bool(word*, word, word*, excess*), bool(word*, word)>*
      raise_line = nullptr;

  /// Of a chain: tries `count` links, at least one, from `newest` down. Each is `stride` bytes
  /// before the last. Returns how many are left at the first match, itself included, or zero.
  std::size_t (*newest_match)(const chain_link* newest, std::size_t count, std::size_t stride,
                              digest) noexcept = nullptr;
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

/// As `active`, for a single key.
template <class Calls>
[[nodiscard, gnu::always_inline]] inline const Calls& single() noexcept {
  return family<Calls>::table.at_hand();
}

#ifdef __clang__
#pragma clang diagnostic pop
#endif

}  // namespace bloomery::kernel

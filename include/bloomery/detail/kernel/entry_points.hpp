// The entry points of the Bloom filters' kernels: a struct of function pointers for each family of
// loops. src/kernel fills in each struct once for each CPU.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "bloomery/detail/kernel/chain_link.hpp"
#include "bloomery/detail/kernel/dispatch.hpp"
#include "bloomery/detail/kernel/full_counts.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/cell.hpp"
#include "bloomery/policy/scattered_layout.hpp"

namespace bloomery::kernel {

/// The maximum number of digests in a *chunk*, the part of a batch that one call takes. A chunk and
/// its scratch space stay in the first-level cache, and the stall while a prefetch pipeline fills
/// is spread over many keys.
inline constexpr std::size_t chunk_size = 1024;

/// A slice of up to this size is taken to be in a CPU's private cache, where prefetching only
/// wastes time.
inline constexpr std::size_t cached_bytes = std::size_t{512} << 10;

template <class Cell>
concept built_in_cell = std::same_as<Cell, cell::bit> || std::same_as<Cell, cell::counter>;

template <class Layout>
concept built_in_scattered =
    std::same_as<Layout, layout::classic> || std::same_as<Layout, layout::partitioned>;

/// The type of a function that raises cells. For counters it takes a `ForCounters` after its
/// `Arguments`, through which it reaches the counts of full counters; see full_counts.hpp.
template <cell_policy Cell, class ForCounters, class Result, class... Arguments>
using raising_function = std::conditional_t<counting_cell<Cell>, Result(Arguments..., ForCounters),
                                            Result(Arguments...)>;

/// The calls for a chunk. Each has the effect of a loop of the slice's single calls. `answers` has
/// an element for each digest, and may be null in an insert or an erase. No `erase` or `lower` of
/// any kernel moves a full counter, so those are only for a slice whose `full_count_map` is empty.
template <class Layout, cell_policy Cell>
struct batches {
  using read = void(const Layout&, std::span<const word>, std::span<const digest>, bool* answers);
  using write = void(const Layout&, std::span<word>, std::span<const digest>, bool* answers);

  read* contains;
  raising_function<Cell, counter_sink, void, const Layout&, std::span<word>,
                   std::span<const digest>, bool*>* insert;
  write* erase;  ///< Null for bits.
};

/// Half of a word, through which vector code may read and write words.
using half_word [[gnu::may_alias]] = std::uint32_t;

/// The calls for one digest in the classic or the partitioned layout. Code for a fixed number of
/// probes has no loop and no branch between probes, so each call has a version for each value of
/// the layout's `probes_in_vector`. Version zero takes any number of probes, and serves layouts
/// with more than eight. `scattered_singles::fill` in src/kernel/loops names the function behind
/// each.
template <class Layout, cell_policy Cell>
struct alignas(cache_line_bytes) scattered_calls {
  template <class Function>
  using versions = std::array<Function*, Layout::vector_probes + 1>;

  // Each does what the slice's member of that name does. But `insert` into bits gives no answer,
  // and is null where inline code is faster.
  versions<bool(const Layout&, const word*, digest) noexcept> contains{};
  versions<std::conditional_t<counting_cell<Cell>,
                              bool(const Layout&, word*, digest, full_count_map&) noexcept,
                              void(const Layout&, word*, digest) noexcept>>
      insert{};
  versions<bool(const Layout&, word*, digest) noexcept> erase{};  ///< Null for bits.
};

/// The calls for one digest in the blocked layout. `contains`, `insert`, `erase`, `raise` and
/// `lower` do what the slice's member of that name does. The last three are null for bits.
template <cell_policy Cell>
struct alignas(cache_line_bytes) blocked_calls {
  using blocked = layout::blocked;

  bool (*contains)(const blocked&, const word*, digest) noexcept = nullptr;
  raising_function<Cell, full_count_map&, bool, const blocked&, word*, digest>* insert = nullptr;
  /// As `insert`, where a key has two blocks that each fill a cache line, as at a rate of 1e-4.
  raising_function<Cell, full_count_map&, bool, const blocked&, word*, digest>* insert_two_lines =
      nullptr;
  bool (*erase)(const blocked&, word*, digest) noexcept = nullptr;
  unsigned (*raise)(const blocked&, word*, digest, full_count_map&) noexcept = nullptr;
  unsigned (*lower)(const blocked&, word*, digest) noexcept = nullptr;

  // `vector_line::test` and `raise`, for one block that fills a cache line. A `counter_sink` comes
  // as its two fields, since GCC would pass the struct through a vector and the stack.
  bool (*test_line)(const word* block, word pattern) noexcept = nullptr;
  std::conditional_t<counting_cell<Cell>, bool(word*, word, word*, full_count_map*),
                     bool(word*, word)>* raise_line = nullptr;

  /// Looks a digest up in `count` slices of a chain, at least one, from `newest` to the oldest.
  /// Each link lies `stride` bytes before the next newer one. Returns the position of the newest
  /// slice that matches, counting the oldest as 1, or zero if none matches.
  std::size_t (*newest_match)(const chain_link* newest, std::size_t count, std::size_t stride,
                              digest) noexcept = nullptr;
};

/// Passes over two whole arrays of words, which have equal lengths.
template <cell_policy Cell>
struct sweeps {
  /// Merges words from the front, and returns how many. It stops before the first word in which
  /// either array has a counter of eight or more, since a sum there could reach 15.
  std::size_t (*merge)(std::span<word> target, std::span<const word> source);
  /// Counts the cells that are occupied in `a`, in `b` or in both.
  std::uint64_t (*count_occupied)(std::span<const word> a, std::span<const word> b);
};

/// An array of 64-bit integer keys, of any length, that `mix` has yet to turn into digests.
struct integers {
  const void* values;
  std::size_t count;
  seed salt;
};

/// The most common batches, hashed and probed in one pass: integer keys, in blocked bits with one
/// cache line for each key. Hashing then overlaps the probes' wait for memory. Both pointers are
/// null except with AVX-512. Fusing gained nothing with AVX2, nor in the scattered layouts.
struct fused_batches {
  void (*contains)(const layout::blocked&, std::span<const word>, integers, bool* answers);
  void (*insert)(const layout::blocked&, std::span<word>, integers, bool* answers);
};

/// The steps that prepare a chunk, whatever the layout.
struct chunk_calls {
  /// Hashes integers into `digests`. The keys may be in the digests' own memory.
  void (*mix)(integers keys, digest* digests);

  /// Compacts two parallel arrays to the elements whose flag equals `kept_value`, in order, and
  /// returns their number. Each array has a capacity of `chunk_size` elements.
  std::size_t (*keep_flagged)(digest* digests, word* tags, std::span<const bool> flags,
                              bool kept_value);
};

/// Holds one of the structs above for each CPU. A source in src/kernel/families instantiates it.
template <class Calls>
struct family {
  static const per_cpu<Calls> entry_points_by_cpu;
};

#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wundefined-var-template"
#endif

/// Returns the active CPU's entry points for a batch. Throws as `choose_cpu` does.
template <class Calls>
[[nodiscard]] const Calls& checked_entry_points() {
  return family<Calls>::entry_points_by_cpu.checked();
}

/// Returns the active CPU's entry points for a single key, without calling `choose_cpu`.
template <class Calls>
[[nodiscard, gnu::always_inline]] inline const Calls& entry_points() noexcept {
  return family<Calls>::entry_points_by_cpu.for_active_cpu();
}

#ifdef __clang__
#pragma clang diagnostic pop
#endif

}  // namespace bloomery::kernel

// The classic and the partitioned layout. Both scatter a key: each probe picks its cell
// independently, and so usually costs a cache miss.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "bloomery/digest.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/mix.hpp"
#include "bloomery/policy/layout.hpp"

namespace bloomery::layout {

/// The probe sequence of both layouts. The digest picks a region (see `geometry`). Then each step
/// of a multiplicative congruential generator picks a cell in the current *window*, a range of
/// `window_cells` cells, and the window advances by `stride`.
///
/// Unlike with double hashing (`h1 + i * h2`), two keys that have some probes in common are no
/// likelier to have the rest in common.
struct scattered {
  using digest_type = digest;
  /// The generator's first state is the digest XOR this constant, so that a digest of zero does not
  /// give the state zero, which would never change.
  static constexpr std::uint64_t state_salt = 0x5bd1e995;
  /// The most probes whose cell indexes fit in one SIMD vector.
  static constexpr std::uint32_t vector_probes = 8;

  std::uint32_t probes = 0;
  std::uint32_t regions = 0;
  std::uint32_t region_cells = 0;
  /// The cells that one probe chooses among: the whole region, or one partition of it.
  std::uint32_t window_cells = 0;
  /// Zero in the classic layout, and `window_cells` in the partitioned one.
  std::uint32_t stride = 0;
  /// Equals `probes` if one vector holds them, and is otherwise zero. It indexes the kernel's entry
  /// points, which are specialised for each number of probes.
  std::uint32_t probes_in_vector = probes <= vector_probes ? probes : 0;

  /// Iterates over a digest's cells.
  template <bool Partitioned>
  class basic_cursor {
   public:
    basic_cursor(const scattered& layout, digest hashed) noexcept
        : state_(hashed.value ^ state_salt),
          window_start_(detail::scale(hashed.value, layout.regions) * layout.region_cells),
          window_cells_(layout.window_cells) {}

    /// Returns the index of the next cell. Call it `probes` times.
    std::uint64_t next() noexcept {
      state_ *= detail::probe_multiplier;
      // Equals `scale_small(state_, window_cells_)`, but takes one instruction less.
      const std::uint64_t cell = window_start_ + detail::scale(state_ >> 32, window_cells_ << 32);
      if constexpr (Partitioned) window_start_ += window_cells_;
      return cell;
    }

   private:
    std::uint64_t state_;
    std::uint64_t window_start_;
    std::uint64_t window_cells_;
  };
};

/// Has all members of the classic and the partitioned layout except `name`. `layout_policy` and
/// `foldable_layout` describe the members.
template <bool Partitioned>
struct basic_scattered : scattered {
  using cursor = basic_cursor<Partitioned>;

  basic_scattered() = default;
  explicit basic_scattered(const geometry& shape) noexcept;

  template <std::predicate<std::uint64_t> Visit>
  bool probe(digest hashed, Visit visit) const {
    cursor cells(*this, hashed);
    for (std::uint32_t remaining = probes; remaining != 0; --remaining) {
      if (!visit(cells.next())) return false;
    }
    return true;
  }

  [[nodiscard]] static geometry fit(geometry shape, unsigned cell_bits = 1);
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double rate, unsigned cell_bits = 1);
  [[nodiscard]] static double error_rate(const geometry& shape, double keys);
  [[nodiscard]] static fold_plan folding(const geometry& shape) noexcept;
};

/// Every probe ranges over the key's whole region, as in the textbook Bloom filter. This layout
/// needs the least space.
struct classic : basic_scattered<false> {
  static constexpr std::string_view name = "classic";
  using basic_scattered::basic_scattered;
};

/// Every probe has its own partition of the key's region, so no two probes of a key coincide.
struct partitioned : basic_scattered<true> {
  static constexpr std::string_view name = "partitioned";
  using basic_scattered::basic_scattered;
};

}  // namespace bloomery::layout

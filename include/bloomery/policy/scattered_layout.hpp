// The classic and the partitioned layout: each probe picks a cell of its own.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "bloomery/digest.hpp"
#include "bloomery/geometry.hpp"
#include "bloomery/mix.hpp"
#include "bloomery/policy/layout.hpp"

namespace bloomery::layout {

/// The probe sequence that both layouts share. The digest picks a region; then each step of a
/// multiplicative generator picks one of `window_cells`, and the window moves on by `stride`.
/// Unlike `h1 + i * h2`, two keys that share some probes are no likelier to share the rest.
struct scattered {
  using digest_type = digest;
  /// Keeps a digest of zero from giving a state of zero, which would never change.
  static constexpr std::uint64_t state_salt = 0x5bd1e995;
  /// A key with up to this many probes has all of its cells in one vector.
  static constexpr std::uint32_t vector_probes = 8;

  std::uint32_t probes = 0;
  std::uint32_t regions = 0;
  std::uint32_t region_cells = 0;
  std::uint32_t window_cells = 0;
  std::uint32_t stride = 0;
  /// `probes` if one vector holds them, else zero: it indexes the kernel's code for that number.
  std::uint32_t probes_in_vector = probes <= vector_probes ? probes : 0;

  /// A digest's cells, one after another.
  template <bool Strides>
  class basic_cursor {
   public:
    basic_cursor(const scattered& probing, digest hashed) noexcept
        : state_(hashed.value ^ state_salt),
          first_(detail::scale(hashed.value, probing.regions) * probing.region_cells),
          window_cells_(probing.window_cells) {}

    std::uint64_t next() noexcept {
      state_ *= detail::probe_multiplier;
      // `scale_small`, in one instruction less.
      const std::uint64_t cell = first_ + detail::scale(state_ >> 32, window_cells_ << 32);
      if constexpr (Strides) first_ += window_cells_;
      return cell;
    }

   private:
    std::uint64_t state_;
    std::uint64_t first_;
    std::uint64_t window_cells_;
  };
};

/// Either layout, but for its name.
template <bool Strides>
struct basic_scattered : scattered {
  using cursor = basic_cursor<Strides>;

  basic_scattered() = default;
  explicit basic_scattered(const geometry& shape) noexcept;

  template <std::predicate<std::uint64_t> Visit>
  bool probe(digest hashed, Visit visit) const {
    cursor at(*this, hashed);
    for (std::uint32_t left = probes; left != 0; --left) {
      if (!visit(at.next())) return false;
    }
    return true;
  }

  [[nodiscard]] static geometry fit(geometry shape, unsigned cell_bits = 1);
  [[nodiscard]] static geometry plan(std::uint64_t capacity, double rate, unsigned cell_bits = 1);
  [[nodiscard]] static double error_rate(const geometry& shape, double keys);
  [[nodiscard]] static fold_plan folding(const geometry& shape) noexcept;
};

/// Every probe ranges over the key's whole region: the textbook filter, and the smallest.
struct classic : basic_scattered<false> {
  static constexpr std::string_view name = "classic";
  using basic_scattered::basic_scattered;
};

/// Every probe has its own part of the key's region, so no two probes of a key coincide.
struct partitioned : basic_scattered<true> {
  static constexpr std::string_view name = "partitioned";
  using basic_scattered::basic_scattered;
};

}  // namespace bloomery::layout

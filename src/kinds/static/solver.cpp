// Solves one layer of a ribbon filter: Gaussian elimination over GF(2), bucket by bucket, and then
// back-substitution. A bucket whose equations are linearly dependent raises its threshold, and so
// bumps keys, until they are independent. layer.hpp defines slot, group, band, bucket, rank,
// threshold and position.
//
// The result does not depend on the order of the equations. They determine which slots are free
// variables, and those are set to zero.
#include "solver.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <iterator>

#include "../../kernel/cpu/primitives.hpp"
#include "bloomery/detail/kernel/dispatch.hpp"
#include "bloomery/detail/static/layer.hpp"

namespace bloomery::detail::ribbons {
namespace {

/// A layer is solved one *segment* at a time, whose pivot rows take 2 MiB. Each boundary between
/// segments bumps a few hundred keys.
constexpr std::uint64_t groups_per_segment = 128 * groups_per_bucket;

class layer_solver {
 public:
  layer_solver(std::uint64_t groups, unsigned slot_bits, std::byte* bytes)
      : band_count_(groups - 1), slot_bits_(slot_bits), groups_(bytes + sizeof(group_count)) {}

  /// Writes the layer's slots and thresholds, and returns the bumped positions.
  std::vector<word> solve(std::span<const word> positions) {
    std::vector<word> bumped;
    for (segment_start_ = 0; segment_start_ < band_count_; segment_start_ += groups_per_segment) {
      const std::uint64_t segment_end = std::min(band_count_, segment_start_ + groups_per_segment);
      // The segment's last band reaches one group further.
      pivots_.assign((segment_end - segment_start_ + 1) * slots_per_group, {});
      for (std::uint64_t group = segment_start_; group < segment_end; group += groups_per_bucket) {
        const auto bucket_end = std::ranges::find_if(positions, [&](word position) {
          return scale(position, band_count_) >= group + groups_per_bucket;
        });
        const threshold min_rank = add_bucket(group, {positions.begin(), bucket_end});
        if (min_rank != 0) {
          std::copy_if(positions.begin(), bucket_end, std::back_inserter(bumped),
                       [&](word position) {
                         return equation(digest_at(position), band_count_).rank < min_rank;
                       });
          if (band_count_ + 1 == min_groups) return bumped;  // This layer stores no threshold.
          store_threshold(group / groups_per_bucket, min_rank);
        }
        positions = {bucket_end, positions.end()};
      }
      back_substitute();
    }
    return bumped;
  }

 private:
  /// One equation: the XOR of the slots that `coefficients` selects equals `result`.
  struct row {
    word coefficients;
    word result;
  };

  /// The rows of one band that await elimination. Bit 0 of their coefficients is the band's first
  /// slot. At most 64 can be independent.
  struct band_rows {
    using four_words [[gnu::vector_size(32), gnu::may_alias]] = word;

    alignas(sizeof(four_words)) std::array<word, word_bits + 4> coefficients{};
    alignas(sizeof(four_words)) std::array<word, word_bits + 4> results{};

    /// Makes each of the first `count` rows the pivot of its lowest remaining slot, stores it at
    /// that slot of `band_pivots`, and eliminates the slot from the later rows, four at a time.
    /// Returns false if the rows are linearly dependent.
    bool eliminate(std::size_t count, row* band_pivots) noexcept {
      for (std::size_t i = 0; i < count; ++i) {
        const row pivot{coefficients[i], results[i]};
        if (pivot.coefficients == 0) return false;
        const int slot = std::countr_zero(pivot.coefficients);
        band_pivots[slot] = {pivot.coefficients >> slot, pivot.result};
        // The aligned vector may include rows up to i. Those are already copied to `band_pivots`,
        // so changing them here is safe.
        for (std::size_t next = i / 4 * 4; next < count; next += 4) {
          four_words& others = reinterpret_cast<four_words&>(coefficients[next]);
          const four_words has_slot = -(others >> slot & 1);
          others ^= has_slot & pivot.coefficients;
          reinterpret_cast<four_words&>(results[next]) ^= has_slot & pivot.result;
        }
      }
      return true;
    }
  };

  [[nodiscard]] std::byte* group_at(std::uint64_t group) const noexcept {
    return groups_ + group * slot_bits_ * sizeof(column);
  }

  void store_threshold(std::uint64_t bucket, threshold value) noexcept {
    std::byte* const thresholds = group_at(band_count_ + 1);  // They follow the last group.
    std::memcpy(thresholds + bucket * sizeof value, &value, sizeof value);
  }

  /// Adds the keys of the bucket that starts at `first_group`. Returns its threshold: the first of
  /// 0, 4, 8, 16, ... that leaves the equations independent. 256 bumps all keys, and cannot fail.
  threshold add_bucket(std::uint64_t first_group, std::span<const word> positions) {
    const std::span<row> rest =
        std::span(pivots_).subspan((first_group - segment_start_) * slots_per_group);
    const std::span<row> bucket_pivots =
        rest.first(std::min<std::size_t>(rest.size(), (groups_per_bucket + 1) * slots_per_group));
    // The previous bucket has pivots in this one's first group. Undoing an attempt restores them.
    std::array<row, slots_per_group> inherited{};
    std::copy_n(bucket_pivots.begin(), slots_per_group, inherited.begin());
    for (threshold min_rank = 0;; min_rank = std::max<threshold>(4, 2 * min_rank)) {
      if (try_add_equations(positions, min_rank)) return min_rank;
      std::fill(std::ranges::copy(inherited, bucket_pivots.begin()).out, bucket_pivots.end(),
                row{});
    }
  }

  /// Eliminates the equations of the keys whose rank is at least `min_rank`, one band at a time.
  /// Returns false, with `pivots_` partly changed, if they are linearly dependent.
  bool try_add_equations(std::span<const word> positions, threshold min_rank) noexcept {
    band_rows rows;
    for (auto next = positions.begin(); next != positions.end();) {
      const std::uint64_t group = scale(*next, band_count_);
      row* const band_pivots = &pivots_[(group - segment_start_) * slots_per_group];
      std::size_t count = 0;
      // First come the pivots that the previous band left in this group. A pivot has bit 0 set, so
      // `count` passes over slots without one, and needs no branch.
      for (unsigned slot = 0; slot < slots_per_group; ++slot) {
        rows.coefficients[count] = band_pivots[slot].coefficients << slot;
        rows.results[count] = band_pivots[slot].result;
        count += band_pivots[slot].coefficients % 2;
      }
      for (; next != positions.end(); ++next) {
        const equation key(digest_at(*next), band_count_);
        if (key.group != group) break;
        if (key.rank < min_rank) continue;
        if (count == word_bits) return false;  // The band has more equations than slots.
        const row added = row_of(key);
        rows.coefficients[count] = added.coefficients;
        rows.results[count++] = added.result;
      }
      if (!rows.eliminate(count, band_pivots)) return false;
    }
    return true;
  }

  /// Returns the row for a key's equation. A segment's first group is also the previous segment's
  /// last, and is solved already. So its slots are constants, and move to the right-hand side.
  [[nodiscard]] row row_of(const equation& key) const noexcept {
    const word coefficients = key.hashed.value;
    if (key.group != segment_start_ || segment_start_ == 0) {
      return {coefficients, key.fingerprint()};
    }
    // The band's second group is still all zeros, so this is the XOR over the first.
    return {coefficients >> slots_per_group << slots_per_group,
            key.fingerprint() ^ xor_of_slots(group_at(segment_start_), slot_bits_, coefficients)};
  }

  /// Computes the segment's slots from the last to the first, and writes each group's columns.
  void back_substitute() noexcept {
    // `windows[j]` has bit j of the 64 slots that were computed last, the latest in its lowest bit.
    std::array<word, word_bits> windows{};
    const std::size_t first_unsolved = segment_start_ == 0 ? 0 : slots_per_group;
    for (std::size_t slot = pivots_.size(); slot-- != first_unsolved;) {
      row pivot = pivots_[slot];
      for (word& window : std::span(windows).first(slot_bits_)) {
        window *= 2;
        window |=
            (static_cast<word>(__builtin_parityll(window & pivot.coefficients)) ^ pivot.result) % 2;
        pivot.result /= 2;
      }
      if (slot % slots_per_group != 0) continue;
      std::byte* const group = group_at(segment_start_ + slot / slots_per_group);
      for (unsigned bit = 0; bit < slot_bits_; ++bit) {
        std::memcpy(group + bit * sizeof(column), &windows[bit], sizeof(column));
      }
    }
  }

  std::uint64_t band_count_;
  unsigned slot_bits_;
  std::byte* groups_;
  std::uint64_t segment_start_ = 0;  ///< The first group of the current segment.
  /// The segment's matrix in row echelon form. Each slot has the row whose pivot it is, shifted so
  /// that bit 0 is that slot. A free slot has a row of zeros.
  std::vector<row> pivots_;
};

// The solver is compiled once for the baseline CPU, and on x86-64 once more for AVX2.

using solve_function = std::vector<word> (*)(layer_solver&, std::span<const word>);

std::vector<word> solve_portably(layer_solver& solver, std::span<const word> positions) {
  return solver.solve(positions);
}

#ifdef __x86_64__
[[gnu::flatten]] BLOOMERY_AVX2 std::vector<word> solve_with_avx2(layer_solver& solver,
                                                                 std::span<const word> positions) {
  return solver.solve(positions);
}

constinit const kernel::per_cpu<solve_function> solvers{solve_portably, solve_with_avx2};
#else
constinit const kernel::per_cpu<solve_function> solvers{solve_portably};
#endif

}  // namespace

std::vector<word> solve_layer(std::span<const word> positions, std::uint64_t groups,
                              unsigned slot_bits, std::byte* bytes) {
  std::memcpy(bytes, &groups, sizeof(group_count));
  layer_solver solver(groups, slot_bits, bytes);
  return solvers.checked()(solver, positions);
}

}  // namespace bloomery::detail::ribbons

// Gaussian elimination for one layer. Its result does not depend on the order of the equations:
// they fix which slots are free, and those are zero.
#include <algorithm>
#include <array>
#include <bit>
#include <iterator>

#include "../../kernel/cpu/primitives.hpp"
#include "bloomery/detail/kernel/dispatch.hpp"
#include "bloomery/detail/static/layer.hpp"

namespace bloomery::detail::ribbons {
namespace {

/// So many groups are solved at a time, in 2 MiB. Each seam bumps a few hundred keys.
constexpr std::uint64_t stretch_groups = 128 * bucket_groups;

class layer_solver {
 public:
  layer_solver(std::uint64_t groups, unsigned slot_bits, std::byte* bytes)
      : starts_(groups - 1), slot_bits_(slot_bits), groups_(bytes + sizeof(group_count)) {}

  std::vector<word> solve(std::span<const word> places) {
    std::vector<word> bumped;
    for (first_group_ = 0; first_group_ < starts_; first_group_ += stretch_groups) {
      const std::uint64_t end = std::min(starts_, first_group_ + stretch_groups);
      rows_.assign((end - first_group_ + 1) * group_slots, {});
      for (std::uint64_t group = first_group_; group < end; group += bucket_groups) {
        const auto after = std::ranges::find_if(
            places, [&](word place) { return scale(place, starts_) >= group + bucket_groups; });
        const threshold least = add_bucket(group, {places.begin(), after});
        if (least != 0) {
          std::copy_if(places.begin(), after, std::back_inserter(bumped), [&](word place) {
            return equation(digest_at(place), starts_).rank < least;
          });
          if (starts_ + 1 == fewest_groups) return bumped;
          std::memcpy(group_at(starts_ + 1) + group / bucket_groups * sizeof least, &least,
                      sizeof least);
        }
        places = {after, places.end()};
      }
      substitute_back();
    }
    return bumped;
  }

 private:
  /// An equation that begins at some slot.
  struct row {
    word chosen;
    word sum;
  };

  /// The equations that begin in one group.
  struct open_rows {
    using four [[gnu::vector_size(32), gnu::may_alias]] = word;

    alignas(sizeof(four)) std::array<word, word_bits + 4> chosen{};
    alignas(sizeof(four)) std::array<word, word_bits + 4> sums{};

    /// Gives each row the lowest slot that it still names, and takes that slot out of the rows
    /// after it, four at a time. False if they depend on each other.
    bool eliminate(std::size_t count, row* slots) noexcept {
      for (std::size_t at = 0; at < count; ++at) {
        const row pivot{chosen[at], sums[at]};
        if (pivot.chosen == 0) return false;
        const int slot = std::countr_zero(pivot.chosen);
        slots[slot] = {pivot.chosen >> slot, pivot.sum};
        for (std::size_t next = at / 4 * 4; next < count; next += 4) {
          four& others = reinterpret_cast<four&>(chosen[next]);
          const four named = -(others >> slot & 1);
          others ^= named & pivot.chosen;
          reinterpret_cast<four&>(sums[next]) ^= named & pivot.sum;
        }
      }
      return true;
    }
  };

  [[nodiscard]] std::byte* group_at(std::uint64_t group) const noexcept {
    return groups_ + group * slot_bits_ * sizeof(column);
  }

  /// Returns the first threshold that leaves the equations independent. At 256 none is left.
  threshold add_bucket(std::uint64_t group, std::span<const word> places) {
    const std::span<row> rest = std::span(rows_).subspan((group - first_group_) * group_slots);
    const std::span<row> own =
        rest.first(std::min<std::size_t>(rest.size(), (bucket_groups + 1) * group_slots));
    std::array<row, group_slots> inherited{};
    std::copy_n(own.begin(), group_slots, inherited.begin());
    for (threshold least = 0;; least = std::max<threshold>(4, 2 * least)) {
      if (add_equations(places, least)) return least;
      std::fill(std::ranges::copy(inherited, own.begin()).out, own.end(), row{});
    }
  }

  bool add_equations(std::span<const word> places, threshold least) noexcept {
    open_rows open;
    for (auto next = places.begin(); next != places.end();) {
      const std::uint64_t group = scale(*next, starts_);
      row* const slots = &rows_[(group - first_group_) * group_slots];
      std::size_t count = 0;
      for (unsigned slot = 0; slot < group_slots; ++slot) {  // Those that the group before left.
        open.chosen[count] = slots[slot].chosen << slot;
        open.sums[count] = slots[slot].sum;
        count += slots[slot].chosen % 2;
      }
      for (; next != places.end(); ++next) {
        const equation added(digest_at(*next), starts_);
        if (added.group != group) break;
        if (added.rank < least) continue;
        if (count == word_bits) return false;
        const row made = row_of(added);
        open.chosen[count] = made.chosen;
        open.sums[count++] = made.sum;
      }
      if (!open.eliminate(count, slots)) return false;
    }
    return true;
  }

  /// The first group of a stretch was the last of the one before, and is settled.
  [[nodiscard]] row row_of(const equation& given) const noexcept {
    const word chosen = given.hashed.value;
    if (given.group != first_group_ || first_group_ == 0) return {chosen, given.fingerprint()};
    return {chosen >> group_slots << group_slots,
            given.fingerprint() ^ sum_of_slots(group_at(first_group_), slot_bits_, chosen)};
  }

  void substitute_back() noexcept {
    std::array<word, word_bits> later{};  // For each bit of a slot, that of the next 64 slots.
    const std::size_t settled = first_group_ == 0 ? 0 : group_slots;
    for (std::size_t slot = rows_.size(); slot-- != settled;) {
      row solved = rows_[slot];
      for (word& bits : std::span(later).first(slot_bits_)) {
        bits *= 2;
        bits |= (static_cast<word>(__builtin_parityll(bits & solved.chosen)) ^ solved.sum) % 2;
        solved.sum /= 2;
      }
      if (slot % group_slots != 0) continue;
      std::byte* const group = group_at(first_group_ + slot / group_slots);
      for (unsigned bit = 0; bit < slot_bits_; ++bit) {
        std::memcpy(group + bit * sizeof(column), &later[bit], sizeof(column));
      }
    }
  }

  std::uint64_t starts_;
  unsigned slot_bits_;
  std::byte* groups_;
  std::uint64_t first_group_ = 0;  ///< Of the stretch at hand.
  std::vector<row> rows_;          ///< For each of its slots, the one that begins there, or zeros.
};

using solve_call = std::vector<word> (*)(layer_solver&, std::span<const word>);

std::vector<word> solve_plainly(layer_solver& solver, std::span<const word> places) {
  return solver.solve(places);
}

#ifdef __x86_64__
[[gnu::flatten]] BLOOMERY_AVX2 std::vector<word> solve_with_avx2(layer_solver& solver,
                                                                 std::span<const word> places) {
  return solver.solve(places);
}

constinit const kernel::per_cpu<solve_call> solvers{solve_plainly, solve_with_avx2};
#else
constinit const kernel::per_cpu<solve_call> solvers{solve_plainly};
#endif

}  // namespace

std::vector<word> solve_layer(std::span<const word> places, std::uint64_t groups,
                              unsigned slot_bits, std::byte* bytes) {
  std::memcpy(bytes, &groups, sizeof(group_count));
  layer_solver solver(groups, slot_bits, bytes);
  return solvers.checked()(solver, places);
}

}  // namespace bloomery::detail::ribbons

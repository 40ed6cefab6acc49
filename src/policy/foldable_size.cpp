// Finds foldable sizes in a list of 13-smooth numbers, which is computed at compile time.
// foldable_size.hpp says which sizes are foldable.
#include "foldable_size.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <limits>
#include <span>

#include "bloomery/mix.hpp"

namespace bloomery::layout {
namespace {

constexpr std::uint32_t max_smooth_number = 1 << 18;

/// The numbers up to `max_smooth_number` that have no prime factor above 13, ascending. Each is the
/// smallest unlisted product of a listed number and such a prime, as in Hamming's problem.
constexpr auto smooth_numbers = [] {
  struct next_multiple {
    std::uint32_t prime;
    const std::uint32_t* factor;  ///< The listed number to multiply by `prime`.
  };
  std::array<std::uint32_t, 2616> numbers{1};
  const std::uint32_t* const one = numbers.data();
  std::array<next_multiple, 6> multiples{
      {{2, one}, {3, one}, {5, one}, {7, one}, {11, one}, {13, one}}};
  std::uint32_t previous = 1;
  // Clang counts each call towards its limit on constant evaluation, so the inner loop avoids them.
  for (std::uint32_t& number : std::span(numbers).subspan(1)) {
    number = std::numeric_limits<std::uint32_t>::max();
    for (next_multiple& next : multiples) {
      if (*next.factor * next.prime == previous) ++next.factor;
      if (*next.factor * next.prime < number) number = *next.factor * next.prime;
    }
    previous = number;
  }
  return numbers;
}();
static_assert(smooth_numbers.back() == max_smooth_number);

}  // namespace

std::uint64_t round_up_to_foldable(std::uint64_t places) {
  if (places <= 16) return places;
  // A power of two that brings `places` within the range of the list.
  const std::uint64_t step =
      std::max<std::uint64_t>(2, std::bit_floor(places) / (max_smooth_number / 2));
  const std::uint64_t steps = detail::divide_up(places, step);
  // The list's nth number is at least n, which shortens the search for small sizes.
  const std::span candidates =
      std::span(smooth_numbers).first(std::min<std::size_t>(smooth_numbers.size(), steps));
  return step * *std::ranges::lower_bound(candidates, steps);
}

}  // namespace bloomery::layout

#include "calls.hpp"

#include <concepts>
#include <cstdint>

#include "lane_lines.hpp"
#include "packed_lines.hpp"
#include "steps.hpp"

namespace bloomery::detail::compact {
namespace {

/// `Cutter` and `Lister` are the same format on a CPU whose code serves as well: the first for the
/// steps of growth, and the second for the rarer work on whole tables. Sharing it keeps the library
/// small.
template <line_policy Lines, line_policy Cutter = Lines, line_policy Lister = Lines>
consteval cpu_calls calls_for() {
  using cpu = typename Lines::cpu;
  using on_stripe = steps<Lines>;
  using general = typename Lines::general;
  using general_cpu = typename general::cpu;
  using lister_cpu = typename Lister::cpu;
  return {
      .contains = cpu::template call<&on_stripe::contains_one>,
      .insert = cpu::template call<&on_stripe::template change_one<insertion>>,
      .erase = cpu::template call<&on_stripe::template change_one<erasure>>,
      .contains_many = cpu::template call<&on_stripe::template contains_many<held_stripe>>,
      .insert_many = &on_stripe::template change_many<insertion>,
      .erase_many = &on_stripe::template change_many<erasure>,
      .contains_unlocked = cpu::template call<&on_stripe::template contains_many<shared_stripes>>,
      .contains_anywhere = general_cpu::template call<&contains_anywhere<general>>,
      .insert_once = general_cpu::template call<&insert_once<general>>,
      .insert_copies = general_cpu::template call<&insert_anywhere<general>>,
      .erase_once = general_cpu::template call<&erase_once<general>>,
      .count = general_cpu::template call<&count_matches<general>>,
      .slots_at = lister_cpu::template call<&slots_at<Lister>>,
      .insert_slot = general_cpu::template call<&insert_value<general>>,
      .unpack = lister_cpu::template call<&unpack<Lister>>,
      .pack = lister_cpu::template call<&pack<Lister>>,
      .recut = Cutter::cpu::template call<&Cutter::recut>,
      .tally_lines = Cutter::cpu::template call<&tally_lines<Cutter>>,
      .find_close_pairs = lister_cpu::template call<&Lister::find_close_pairs>,
  };
}

constexpr kernel::per_cpu<cpu_calls> packed_calls{
    calls_for<packed_lines<portable_cpu>>(),
#ifdef __x86_64__
    calls_for<packed_lines<avx2_cpu<false>>>(),
    calls_for<packed_lines<avx2_cpu<true>>>(),
#endif
};

template <std::unsigned_integral Lane>
consteval kernel::per_cpu<cpu_calls> lane_calls() {
#ifdef __x86_64__
  using any_avx2 = lane_lines<avx2_lanes<false>, Lane>;
  using avx512 = lane_lines<avx512_lanes, Lane>;
  return {calls_for<lane_lines<portable_lanes, Lane>>(), calls_for<any_avx2>(),
          calls_for<lane_lines<avx2_lanes<true>, Lane>, any_avx2, any_avx2>(),
          calls_for<avx512, avx512, any_avx2>()};
#elif defined(__aarch64__)
  return {calls_for<lane_lines<portable_lanes, Lane>>(), calls_for<lane_lines<neon_lanes, Lane>>()};
#else
  return {calls_for<lane_lines<portable_lanes, Lane>>()};
#endif
}

}  // namespace

constinit const std::array<kernel::per_cpu<cpu_calls>, line_formats> calls_by_format{
    packed_calls, lane_calls<std::uint16_t>(), lane_calls<std::uint32_t>()};

}  // namespace bloomery::detail::compact

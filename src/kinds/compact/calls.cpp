// Instantiates the compact filter's kernels, one for each line format and instruction set.
#include "calls.hpp"

#include <concepts>
#include <cstdint>

#include "lines/lane_format.hpp"
#include "lines/packed_format.hpp"
#include "operations/set_operations.hpp"
#include "operations/stripe_operations.hpp"

namespace bloomery::detail::compact {
namespace {

/// Fills in the entry points for `Lines`. The other two parameters are the same format, but may
/// name a lesser CPU whose code is as fast: `ResizeLines` for resizing and validating a table, and
/// `BulkLines` for the rarer passes over one. Reusing that code keeps the library small.
template <line_policy Lines, line_policy ResizeLines = Lines, line_policy BulkLines = Lines>
consteval compact_kernel make_kernel() {
  static_assert(counting_probe<typename Lines::probe, typename Lines::target>);
  using cpu = typename Lines::cpu;
  using operations = stripe_operations<Lines>;
  using fallback = typename Lines::fallback;
  using fallback_cpu = typename fallback::cpu;
  using bulk_cpu = typename BulkLines::cpu;
  return {
      .contains = cpu::template call<&operations::contains_one>,
      .insert = cpu::template call<&operations::template change_one<insertion>>,
      .erase = cpu::template call<&operations::template change_one<erasure>>,
      .contains_many = cpu::template call<&operations::template contains_many<exclusive_stripe>>,
      .insert_many = &operations::template change_many<insertion>,
      .erase_many = &operations::template change_many<erasure>,
      .contains_many_lock_free =
          cpu::template call<&operations::template contains_many<concurrent_stripes>>,
      .contains_general = fallback_cpu::template call<&contains_general<fallback>>,
      .insert_once = fallback_cpu::template call<&insert_once<fallback>>,
      .insert_copies = fallback_cpu::template call<&insert_general<fallback>>,
      .erase_once = fallback_cpu::template call<&erase_once<fallback>>,
      .count = fallback_cpu::template call<&count_matches<fallback>>,
      .slots_at = bulk_cpu::template call<&slots_at<BulkLines>>,
      .insert_slot = fallback_cpu::template call<&insert_slot<fallback>>,
      .unpack = bulk_cpu::template call<&unpack<BulkLines>>,
      .pack = bulk_cpu::template call<&pack<BulkLines>>,
      .copy_slots = ResizeLines::cpu::template call<&ResizeLines::copy_slots>,
      .validate_lines = ResizeLines::cpu::template call<&validate_lines<ResizeLines>>,
      .find_prefix_pairs = bulk_cpu::template call<&BulkLines::find_prefix_pairs>,
  };
}

/// Fills in the entry points for a digest set. Its passes over a table are those of packed lines.
template <cpu_policy Cpu>
consteval compact_kernel make_set_kernel() {
  using operations = stripe_operations<set_format<Cpu>>;
  using set = set_operations<Cpu>;
  compact_kernel calls = make_kernel<packed_format<Cpu>>();
  calls.contains = Cpu::template call<&set::contains_in_stripe>;
  calls.insert = Cpu::template call<&operations::template change_one<typename set::set_insertion>>;
  calls.erase = Cpu::template call<&operations::template change_one<typename set::set_erasure>>;
  calls.contains_many = Cpu::template call<&operations::template contains_many<exclusive_stripe>>;
  calls.insert_many = &operations::template change_many<typename set::set_insertion>;
  calls.erase_many = &operations::template change_many<typename set::set_erasure>;
  calls.contains_many_lock_free =
      Cpu::template call<&operations::template contains_many<concurrent_stripes>>;
  calls.contains_general = Cpu::template call<&set::contains>;
  calls.insert_once = Cpu::template call<&set::insert>;
  calls.insert_copies = Cpu::template call<&set::insert_copies>;
  calls.erase_once = Cpu::template call<&set::erase>;
  calls.count = Cpu::template call<&set::count>;
  return calls;
}

// Each list is in the order of `kernel::cpu`, and its last element also serves all later CPUs.
constexpr kernel::per_cpu<compact_kernel> packed_kernels{
    make_kernel<packed_format<portable_cpu>>(),
#ifdef __x86_64__
    make_kernel<packed_format<avx2_cpu<false>>>(),
    make_kernel<packed_format<avx2_cpu<true>>>(),
#endif
};

constexpr kernel::per_cpu<compact_kernel> set_kernels{
    make_set_kernel<portable_cpu>(),
#ifdef __x86_64__
    make_set_kernel<avx2_cpu<false>>(),
    make_set_kernel<avx2_cpu<true>>(),
#endif
};

template <std::unsigned_integral Lane>
consteval kernel::per_cpu<compact_kernel> lane_kernels() {
#ifdef __x86_64__
  using any_avx2 = lane_format<avx2_lanes<false>, Lane>;
  using avx512 = lane_format<avx512_lanes, Lane>;
  return {make_kernel<lane_format<portable_lanes, Lane>>(), make_kernel<any_avx2>(),
          make_kernel<lane_format<avx2_lanes<true>, Lane>, any_avx2, any_avx2>(),
          make_kernel<avx512, avx512, any_avx2>()};
#elif defined(__aarch64__)
  return {make_kernel<lane_format<portable_lanes, Lane>>(),
          make_kernel<lane_format<neon_lanes, Lane>>()};
#else
  return {make_kernel<lane_format<portable_lanes, Lane>>()};
#endif
}

}  // namespace

constinit const std::array<kernel::per_cpu<compact_kernel>, line_format_count> kernels_by_format{
    packed_kernels, lane_kernels<std::uint16_t>(), lane_kernels<std::uint32_t>(), set_kernels};

}  // namespace bloomery::detail::compact

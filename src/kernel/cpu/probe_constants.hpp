// The constant vectors with which `vector_probe` finds all of one key's scattered cells at once.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "bloomery/policy/scattered_layout.hpp"
#include "primitives.hpp"

namespace bloomery::kernel::avx2 {

/// The constants for one number of probes. Lanes past the last probe repeat that probe, so they
/// need no mask and touch no other cache line.
struct alignas(32) probe_constants {
  static constexpr std::uint32_t count = layout::scattered::vector_probes;
  using lanes = std::array<std::uint32_t, count>;

  // The next two hold each lane's element of `probe_powers`, with the middle two of every four
  // lanes swapped. The product that scales the states swaps them back.

  /// Element 0 has the high half of the power in the even lanes, and the low half in the odd lanes.
  /// Element 1 has the other halves.
  std::array<lanes, 2> cross_powers{};
  /// The low halves of the first two and of the last two of every four lanes, widened to words.
  std::array<std::array<word, count / 2>, 2> wide_low_powers{};

  /// The index of each lane's probe among the key's probes.
  lanes rounds{};

  /// Byte shuffles for the test whether two probes name one cell. They act on 16 bits of each lane,
  /// repeated in both halves of a vector. The four halves of the two shuffles rotate the lanes by 1
  /// to 4, so that every two probes are compared. A pair with a lane past the last probe gets zero
  /// in place of the rotated lane.
  std::array<std::array<std::uint8_t, sizeof(lanes)>, 2> rotations{};

  // The same value in every lane.
  lanes ones{};
  lanes full_counters{};
  lanes low_three_bits{};
  lanes low_five_bits{};
  lanes low_bytes{};  ///< The byte shuffle that packs the low byte of four lanes into one.

  constexpr explicit probe_constants(std::uint32_t probes) {
    for (std::uint32_t lane = 0; lane < count; ++lane) {
      rounds[lane] = std::min(lane, probes - 1);
      const word power = probe_powers[rounds[lane]];
      const std::uint32_t swapped = lane % 4 == 1 || lane % 4 == 2 ? lane ^ 3 : lane;
      const auto low = static_cast<std::uint32_t>(power);
      cross_powers[swapped % 2][swapped] = static_cast<std::uint32_t>(power >> 32);
      cross_powers[1 - swapped % 2][swapped] = low;
      wide_low_powers[swapped / 2 % 2][swapped / 4 * 2 + swapped % 2] = low;
      for (std::uint32_t distance = 1; distance <= count / 2; ++distance)
        set_rotation(probes, lane, distance);
    }
    ones.fill(1);
    full_counters.fill(cell::counter::max);
    low_three_bits.fill(7);
    low_five_bits.fill(31);
    low_bytes.fill(0x0c080400);
  }

 private:
  constexpr void set_rotation(std::uint32_t probes, std::uint32_t lane, std::uint32_t distance) {
    constexpr std::uint32_t zero_byte = 0x80;
    const std::uint32_t other = (lane + distance) % count;
    for (std::uint32_t byte = 0; byte < 2; ++byte) {
      rotations[(distance - 1) / 2][((distance - 1) % 2 * count + lane) * 2 + byte] =
          static_cast<std::uint8_t>(std::max(lane, other) < probes ? 2 * other + byte : zero_byte);
    }
  }
};

}  // namespace bloomery::kernel::avx2

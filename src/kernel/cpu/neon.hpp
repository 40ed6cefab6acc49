// The NEON kernel. Its vectors cannot multiply words, so a key's places are worked out one at a
// time; the cache lines of the blocked layout and the sweeps take vectors.
#pragma once

#include <arm_neon.h>

#include "bloomery/detail/kernel/line_neon.hpp"
#include "primitives.hpp"

#define BLOOMERY_CPU neon
#define BLOOMERY_KERNEL
#include "../loops/families.hpp"

namespace bloomery::kernel::neon {
namespace {

template <class, class Cell>
using for_lines = line<Cell>;

struct for_sweeps {
  using vec = uint64x2_t;

  template <cell_policy Cell>
  static vec count(vec value) {
    if constexpr (counting_cell<Cell>) {
      value |= value >> 2;
      value = (value | (value >> 1)) & Cell::lowest_bits;
    }
    return vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vcntq_u8(vreinterpretq_u8_u64(value)))));
  }
};

}  // namespace

using loops = families<one_word, for_lines, for_sweeps>;

}  // namespace bloomery::kernel::neon

// The NEON kernel. NEON cannot multiply 64-bit lanes, so a key's positions come from scalar code.
// Only the blocked layout's cache lines and the sweeps use vectors.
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
using line_probe = line<Cell>;

struct sweep_primitives {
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

using loops = families<scalar_primitives, line_probe, sweep_primitives>;

}  // namespace bloomery::kernel::neon

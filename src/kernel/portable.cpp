// The kernel for every CPU: a vector of one word. It still prefetches, and avoids branches.
#include <bit>
#include <cstring>

#include "bloomery/kernel/line_portable.hpp"
#include "kernels.hpp"

#define BLOOMERY_KERNEL
#include "assemble.hpp"

namespace bloomery::kernel {
namespace {

struct primitives {
  using lanes = word;
  template <cell_policy Cell>
  using line = portable::line<Cell>;

  static lanes low_product(lanes a, std::uint32_t b) { return (a & 0xffffffff) * b; }
  static lanes gather(const word* words, lanes index) { return words[index]; }
  static unsigned odd(lanes value) { return value % 2; }
  static lanes compress(lanes value, unsigned /*kept*/) { return value; }
  template <cell_policy Cell>
  static lanes count(lanes value) {
    return static_cast<word>(std::popcount(Cell::occupied(value)));
  }
};

}  // namespace

constinit const table portable_table = assemble<primitives>();

}  // namespace bloomery::kernel

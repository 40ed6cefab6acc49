// The kernel for every CPU: a vector of one word. It still prefetches, and avoids branches.
#include <bit>
#include <cstring>

#include "bloomery/kernel/line_portable.hpp"
#include "kernels.hpp"

#define BLOOMERY_KERNEL
#include "make_table.hpp"

namespace bloomery::kernel {
namespace {

struct primitives {
  using vec = word;
  template <cell_policy Cell>
  using line = portable::line<Cell>;

  static vec low_product(vec a, std::uint32_t b) { return (a & 0xffffffff) * b; }
  static vec gather(const word* words, vec index) { return words[index]; }
  static unsigned odd(vec value) { return value % 2; }
  static vec compress(vec value, unsigned /*kept*/) { return value; }
  template <cell_policy Cell>
  static vec count(vec value) {
    return static_cast<word>(std::popcount(Cell::occupied(value)));
  }
};

}  // namespace

constinit const table portable_table = make_table<primitives>();

}  // namespace bloomery::kernel

// Tests that code built with -march leaks no wide instructions into other code through the
// library's inline functions. One program is linked from two builds of this file: one with -march
// and WIDE, which is never called, and one without. .ci/run links the wide build first, so that the
// linker keeps its copy of each inline function, and runs the program on a CPU that lacks those
// instructions.
#include <cstdint>

#include "bloomery/blocked_filter.hpp"
#include "bloomery/counting_filter.hpp"
#include "bloomery/standard_filter.hpp"

using key = std::uint64_t;

struct filters {
  bloomery::blocked_filter<key> blocked{1'000, 0.01};
  bloomery::standard_filter<key> standard{1'000, 0.01};
  bloomery::counting_filter<key, bloomery::layout::blocked> counting{1'000, 0.01};
};

namespace {

template <class Filter>
bool inserts_and_finds(Filter& filter, key added) {
  filter.prefetch(added);
  const bool was_new = filter.insert(added);
  return was_new && filter.may_contain(added) && !filter.may_contain(added + 1);
}

bool all_insert_and_find(filters& all, key added) {
  return inserts_and_finds(all.blocked, added) && inserts_and_finds(all.standard, added) &&
         inserts_and_finds(all.counting, added);
}

}  // namespace

#ifdef WIDE
bool on_a_new_cpu(filters& all, key added) { return all_insert_and_find(all, added); }
#else
int main() {
  filters all;
  return all_insert_and_find(all, 7) ? 0 : 1;
}
#endif

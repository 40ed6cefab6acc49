// Each macro turns on a line that must not compile.
#include <bloomery/filter/aliases.hpp>

struct unhashable {};

void misuse([[maybe_unused]] bloomery::standard_filter<int>& bits,
            [[maybe_unused]] bloomery::standard_filter<int>::view_type& view) {
#if defined(ERASE_ON_BITS)
  bits.erase(1);
#elif defined(INSERT_ON_A_VIEW)
  view.insert(1);
#elif defined(KEY_WITH_NO_HASH)
  bloomery::standard_filter<unhashable> filter(100, 0.01);
#endif
}

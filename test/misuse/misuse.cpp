// Each macro turns on a line that must not compile.
#include <bloomery/bloomery.hpp>
#include <bloomery/interop/guava.hpp>

#ifndef OLD_STANDARD

struct unhashable {};

struct odd_cell : bloomery::cell::bit {
  static constexpr unsigned bits = 3;
};

void misuse([[maybe_unused]] bloomery::standard_filter<int>& bits,
            [[maybe_unused]] bloomery::standard_filter<int>::view_type& view) {
#if defined(ERASE_ON_BITS)
  bits.erase(1);
#elif defined(INSERT_ON_A_VIEW)
  view.insert(1);
#elif defined(INSERT_ON_A_STATIC_FILTER)
  bloomery::static_filter<int>({1}, 0.01).insert(2);
#elif defined(BARE_VIEW_OF_A_TEMPORARY)
  bloomery::map_bare<bloomery::static_filter<int>>(std::vector<std::byte>());
#elif defined(KEY_OF_ANOTHER_TYPE)
  bits.insert("text");
#elif defined(ATTACH_A_VIEW)
  static_cast<void>(bloomery::attach<bloomery::blocked_filter<int>::view_type>("file"));
#elif defined(KEY_WITH_NO_HASH)
  bloomery::standard_filter<unhashable> filter(100, 0.01);
#elif defined(CELL_OF_THREE_BITS)
  bloomery::slice<bloomery::layout::classic, odd_cell> cells;
#elif defined(CHAIN_OF_WIDE_DIGESTS)
  bloomery::window_filter<int, bloomery::detail::interop::guava_layout> chain;
#endif
}

#endif

// Each macro turns on a line that must not compile.
#include <bloomery/bloomery.hpp>
#include <bloomery/interop/guava.hpp>

#ifndef OLD_STANDARD

struct unhashable {};

struct order {
  int number;
  unhashable customer;
  friend auto key_fields(const order& each) { return std::tie(each.number, each.customer); }
};

struct caseless : std::char_traits<char> {};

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
  bloomery::standard_filter<unhashable>(100, 0.01).insert({});
#elif defined(ELEMENT_WITH_NO_HASH)
  bloomery::standard_filter<std::optional<std::chrono::seconds>>(100, 0.01).insert({});
#elif defined(FIELD_WITH_NO_HASH)
  bloomery::standard_filter<order>(100, 0.01).insert({});
#elif defined(TEXT_BY_ADDRESS)
  bloomery::standard_filter<std::optional<const char*>>(100, 0.01).insert("key");
#elif defined(TEXT_BY_ADDRESS_IN_A_FIELD)
  bloomery::standard_filter<std::pair<int, std::map<int, std::array<wchar_t*, 2>>>> filter;
#elif defined(BYTES_BY_ADDRESS)
  struct derived : std::pair<const unsigned char*, int> {};
  bloomery::standard_filter<derived> filter;
#elif defined(ERROR_CODE)
  bloomery::standard_filter<std::variant<int, std::error_code>> filter;
#elif defined(OWN_CHARACTER_TRAITS)
  bloomery::standard_filter<std::basic_string<char, caseless>> filter;
#elif defined(NESTED_REAL_WITH_FAST_MATH)
  bloomery::standard_filter<std::vector<double>> filter;
#elif defined(MERGE_OF_ANOTHER_LAYOUT)
  bits.merge(bloomery::blocked_filter<int>());
#elif defined(GROW_WITH_ANOTHER_LAYOUT)
  bloomery::scalable_filter<int> grown(std::move(bits));
#elif defined(LAYOUT_FOR_A_HASHER)
  bloomery::blocked_filter<std::string, bloomery::layout::classic>(100, 0.01).insert("key");
#elif defined(HASHER_FOR_A_LAYOUT)
  using filter = bloomery::counting_filter<std::string, bloomery::ignore_case_hasher>;
#elif defined(LAYOUT_FOR_A_CLOCK)
  using filter = bloomery::expiring_filter<int, bloomery::layout::classic>;
#elif defined(CELL_OF_THREE_BITS)
  bloomery::slice<bloomery::layout::classic, odd_cell> cells;
#elif defined(CHAIN_OF_WIDE_DIGESTS)
  bloomery::window_filter<int, bloomery::detail::interop::guava_layout> chain;
#endif
}

#endif

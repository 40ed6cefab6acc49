// Allocators with state: where the cells come from, and the standard's rules for passing them on.
#include <memory_resource>

#include <boost/test/unit_test.hpp>

#include "support/archives.hpp"
#include "support/files.hpp"
#include "support/variants.hpp"

namespace bloomery::test {
namespace {

/// It has no default constructor, so a filter that forgot it would not compile.
template <class T, bool Copies = false, bool Moves = false, bool Swaps = false>
struct counted {
  using value_type = T;
  using propagate_on_container_copy_assignment = std::bool_constant<Copies>;
  using propagate_on_container_move_assignment = std::bool_constant<Moves>;
  using propagate_on_container_swap = std::bool_constant<Swaps>;
  template <class U>
  struct rebind {
    using other = counted<U, Copies, Moves, Swaps>;
  };

  std::size_t* bytes;

  explicit counted(std::size_t& total) : bytes(&total) {}
  template <class U>
  counted(const counted<U, Copies, Moves, Swaps>& other) : bytes(other.bytes) {}

  T* allocate(std::size_t count) {
    *bytes += count * sizeof(T);
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* memory, std::size_t count) {
    *bytes -= count * sizeof(T);
    std::allocator<T>().deallocate(memory, count);
  }
  friend bool operator==(counted, counted) = default;
};

using kept = counted<word>;
using kinds = std::tuple<counting_filter<key, layout::blocked, default_hasher, kept>,
                         concurrent_scalable_filter<key, layout::blocked, default_hasher, kept>,
                         scalable_counting_filter<key, layout::blocked, default_hasher, kept>,
                         window_filter<key, layout::blocked, default_hasher, kept>,
                         expiring_filter<key, manual_clock, layout::blocked, default_hasher, kept>,
                         compact_filter<key, default_hasher, kept>>;

static_assert(sizeof(slice<layout::blocked, cell::bit>::storage_type) ==
              sizeof(boost::dynamic_bitset<word>));
static_assert(!std::is_nothrow_move_assignable_v<std::tuple_element_t<1, kinds>>);

template <bool Copies, bool Moves, bool Swaps>
void check_propagation() {
  using allocator = counted<word, Copies, Moves, Swaps>;
  using filter_type = blocked_filter<key, default_hasher, allocator>;
  static_assert(std::is_nothrow_move_assignable_v<filter_type> == Moves);
  std::size_t ours = 0;
  std::size_t theirs = 0;
  const auto check = [&](bool along, auto assign) {
    filter_type a(10, 0.01, seed{}, allocator(ours));
    filter_type b(1000, 0.01, seed{1}, allocator(theirs));
    b.insert(7);
    assign(a, b);
    BOOST_CHECK(a.may_contain(7));
    BOOST_CHECK_EQUAL(a.capacity(), 1000U);
    BOOST_CHECK(a.get_allocator() == allocator(along ? theirs : ours));
  };
  check(Copies, [](filter_type& a, const filter_type& b) { a = b; });
  check(Moves, [](filter_type& a, filter_type& b) { a = std::move(b); });
  check(Swaps, [](filter_type& a, filter_type& b) {
    using std::swap;
    swap(a, b);
  });
  BOOST_CHECK_EQUAL(ours, 0U);
  BOOST_CHECK_EQUAL(theirs, 0U);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(allocators)

// NOLINTBEGIN(bugprone-use-after-move): that is among what is tested.
BOOST_AUTO_TEST_CASE_TEMPLATE(all_cells_come_from_the_filters_own_allocator, Filter, kinds) {
  in_each_form<Filter>([&](const maker<Filter>& make) {
    std::size_t ours = 0;
    std::size_t theirs = 0;
    const std::vector<key> keys = random_keys(3000);
    {
      Filter filter = make(fixed_size<Filter> ? 100'000 : 100, 0.01, seed{2}, kept(ours));
      const auto check_is_home = [&] {
        BOOST_CHECK(filter.get_allocator() == kept(ours));
        BOOST_CHECK(filter.may_contain(keys.back()));
        BOOST_CHECK_GE(ours, filter.size_bytes());
        BOOST_CHECK_LE(ours, filter.size_bytes() * 11 / 10 + 200);
      };
      filter.clear();
      filter.insert_many(keys);
      if constexpr (fixed_size<Filter>) BOOST_CHECK_GT(filter.fold(0.01), 1U);
      check_is_home();
      const std::string stored = saved(filter);
      auto other = load<Filter>(bytes_of(stored), kept(theirs));
      BOOST_CHECK(other == filter);
      BOOST_CHECK_GE(theirs, other.size_bytes());
      BOOST_CHECK(Filter(map<Filter>(bytes_of(stored)), kept(theirs)) == Filter(other));
      filter = other;
      check_is_home();
#ifndef BLOOMERY_TEST_WITHOUT_ARCHIVES
      binary_archive::read(0, binary_archive::write(0, other), filter);
      check_is_home();
#endif
      if constexpr (merges<Filter>) {
        filter = Filter(kept(ours));
        (filter |= other) |= other;
        check_is_home();
      }
      filter = std::move(other);
      check_is_home();
      BOOST_CHECK_EQUAL(theirs, 0U);
      BOOST_CHECK(other.insert(1));
      BOOST_CHECK_GE(theirs, other.size_bytes());
    }
    BOOST_CHECK_EQUAL(ours, 0U);
    BOOST_CHECK_EQUAL(theirs, 0U);
  });
}
// NOLINTEND(bugprone-use-after-move)

BOOST_AUTO_TEST_CASE(each_rule_of_propagation_is_followed_alone) {
  check_propagation<true, false, false>();
  check_propagation<false, true, false>();
  check_propagation<false, false, true>();
}

BOOST_AUTO_TEST_CASE(a_memory_resource_gives_whole_cache_lines_also_in_a_container) {
  using pooled = blocked_filter<key, default_hasher, std::pmr::polymorphic_allocator<word>>;
  std::vector<std::byte> room(100'000);
  std::pmr::monotonic_buffer_resource arena(room.data() + 8, room.size() - 8,
                                            std::pmr::null_memory_resource());
  std::pmr::vector<pooled> filters(&arena);
  while (filters.size() < 3) filters.emplace_back(100, 0.01).insert(1);
  for (const pooled& each : filters) {
    const auto* const cells = std::as_bytes(each.slice_words()[0]).data();
    BOOST_CHECK(each.may_contain(1));
    BOOST_CHECK(cells >= room.data());
    BOOST_CHECK(cells < &room.back());
    BOOST_CHECK_EQUAL(std::bit_cast<std::uintptr_t>(cells) % cache_line_bytes, 0U);
  }
  BOOST_CHECK(pooled(filters[0]).get_allocator().resource() == std::pmr::get_default_resource());
}

BOOST_AUTO_TEST_CASE(a_container_hands_its_resource_to_a_filter_that_is_given_a_goal) {
  using pooled =
      concurrent_compact_filter<key, default_hasher, std::pmr::polymorphic_allocator<word>>;
  std::vector<std::byte> room(2'000'000);
  std::pmr::monotonic_buffer_resource arena(room.data(), room.size(),
                                            std::pmr::null_memory_resource());
  std::pmr::vector<pooled> filters(&arena);
  const auto check = [&](const pooled& each, optimize_for goal) {
    BOOST_CHECK(each.optimized_for() == goal);
    BOOST_CHECK(holds_all(each, random_keys(3000)));
    for (const std::span<const word> table : each.slice_words()) {
      const std::byte* const first = std::as_bytes(table).data();
      BOOST_CHECK(first >= room.data() && first < &room.back());
    }
  };
  filters.emplace_back(100, 0.01, optimize_for::speed);
  filters.emplace_back(100, 0.01, optimize_for::speed, seed{1});
  filters.emplace_back(100, 1e-4, optimize_for::speed, growth_options{.max_bytes = 1 << 20},
                       seed{1});
  for (pooled& each : filters) {
    each.insert_many(random_keys(3000));
    check(each, optimize_for::speed);
    each.optimize(optimize_for::memory);
    check(each, optimize_for::memory);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// Tests every kernel and inlined probe against the slice's reference loops.
#include <algorithm>
#include <memory>
#include <random>

#include <boost/test/unit_test.hpp>

#include "bloomery/blocked_filter.hpp"
#include "bloomery/concurrent_filter.hpp"
#include "bloomery/kernel.hpp"
#include "bloomery/scalable_filter.hpp"
#include "bloomery/window_filter.hpp"
#include "support/checks.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

using key = std::uint64_t;

template <class Layout, class Cell>
using subject = basic_filter<key, Layout, Cell>;
using subjects =
    std::tuple<subject<layout::classic, cell::bit>, subject<layout::classic, cell::counter>,
               subject<layout::partitioned, cell::bit>, subject<layout::partitioned, cell::counter>,
               subject<layout::blocked, cell::bit>, subject<layout::blocked, cell::counter>,
               concurrent_filter<key>>;

/// Forces the reference loops: nothing accelerates a concurrent access policy that the library does
/// not know.
struct unknown_access : word_access::plain {
  static constexpr bool concurrent = true;
};

template <class Filter>
using reference = basic_filter<key, typename Filter::layout_type, typename Filter::cell_type,
                               default_hasher, storage::owned<>, unknown_access>;

template <std::invocable Check>
void with_each_kernel(Check check) {
  const std::string_view original_kernel = kernel_name();
  for (const std::string_view name : supported_kernels()) {
    use_kernel(name);
    BOOST_TEST_CONTEXT("kernel " << name) { check(); }
  }
  use_kernel(original_kernel);
}

struct plain_core {
  using digest_type = digest;
  static constexpr bool writable = false;
  static constexpr bool erasable = false;

  [[nodiscard]] static bool contains(digest /*hashed*/) { return false; }
  static void contains(std::span<const digest> digests, bool* answers) {
    std::fill_n(answers, digests.size(), false);
  }
};

struct prefetch_logging_core : plain_core {
  std::vector<digest>* fetched;

  void prefetch(digest hashed) const { fetched->push_back(hashed); }
};

template <filter_core Core>
struct filter_over : keyed_filter<key, default_hasher, Core> {
  explicit filter_over(Core cells)
      : keyed_filter<key, default_hasher, Core>(std::move(cells), seed{3}) {}
};

/// Returns lengths of batches around the sizes of vectors, tiles and chunks.
std::vector<std::size_t> edge_lengths() {
  std::vector<std::size_t> lengths;
  for (std::size_t length = 0; length <= 34; ++length) lengths.push_back(length);
  for (const std::size_t edge : {64U, 128U, 256U, 1024U, 1152U, 2048U}) {
    for (const std::size_t length : {edge - 7, edge - 1, edge, edge + 1, edge + 9})
      lengths.push_back(length);
  }
  return lengths;
}

/// Runs batches of every edge length, with repeats both near and far apart, through three equal
/// filters: by batches, by single calls, and by the reference loops. All three have to agree.
template <class Filter>
class lockstep {
 public:
  explicit lockstep(const geometry& shape)
      : batched_(shape, seed{7}), single_(batched_), expected_(batched_) {}

  void run() {
    for (const std::size_t length : edge_lengths()) {
      BOOST_TEST_CONTEXT("length " << length) { step(length); }
    }
    BOOST_CHECK(batched_ == expected_);
    BOOST_CHECK(single_ == expected_);
    BOOST_CHECK_EQUAL(batched_.estimated_size(), expected_.estimated_size());
    batched_.merge(single_);
    expected_.merge(single_);
    BOOST_CHECK(batched_ == expected_);
  }

 private:
  void step(std::size_t length) {
    draw(length);
    batched_.insert_many(keys_, out());
    compare([](auto& filter, key k) { return filter.insert(k); });
    draw(length);
    batched_.insert_many(keys_);
    for (const key k : keys_) {
      single_.insert(k);
      expected_.insert(k);
    }
    lookup();  // All present.
    draw(length);
    lookup();
    if constexpr (counting_cell<typename Filter::cell_type>) {
      batched_.erase_many(keys_, out());
      compare([](auto& filter, key k) { return filter.erase(k); });
      draw(length);
      batched_.erase_many(keys_);
      for (const key k : keys_) {
        single_.erase(k);
        expected_.erase(k);
      }
    }
    if (batched_.size_bytes() > kernel::cached_bytes) return;
    BOOST_REQUIRE(batched_ == expected_);
    if (batched_.estimated_error_rate() <= 0.9) return;
    batched_.clear();
    single_.clear();
    expected_.clear();
  }

  void lookup() {
    const auto may_contain = [](auto& filter, key k) { return filter.may_contain(k); };
    batched_.may_contain_many(keys_, out());
    compare(may_contain);
    std::vector<digest> digests;  // These take the path that is not fused with hashing.
    digests.reserve(keys_.size());
    for (const key k : keys_) digests.push_back(batched_.digest_of(k));
    batched_.may_contain_many(digests, out());
    compare(may_contain);
  }

  /// Draws the next batch. Half of its keys are new, a quarter repeat recent keys, and a quarter
  /// come from a few keys whose counters fill up.
  void draw(std::size_t length) {
    keys_ = std::vector<key>(length);  // Exactly as long, so that a sanitizer sees an overrun.
    answers_ = std::make_unique<bool[]>(length);
    for (key& k : keys_) {
      const std::uint64_t choice = random_();
      k = choice % 2 == 0   ? ++newest_
          : choice % 4 == 1 ? newest_ - choice / 4 % 300
                            : choice / 4 % 5;
    }
  }

  std::span<bool> out() { return {answers_.get(), keys_.size()}; }

  template <class Operation>
  void compare(Operation operation) {
    std::size_t mismatches = 0;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      single_.prefetch(keys_[i]);
      const bool answer = operation(expected_, keys_[i]);
      if (operation(single_, keys_[i]) != answer || answers_[i] != answer) ++mismatches;
    }
    BOOST_REQUIRE_EQUAL(mismatches, 0U);
  }

  Filter batched_;
  Filter single_;
  reference<Filter> expected_;
  std::mt19937_64 random_{1};
  key newest_ = 1000;
  std::vector<key> keys_;
  std::unique_ptr<bool[]> answers_;
};

template <class Layout, class Cell>
using reference_slice = slice<Layout, Cell, storage::owned<>, unknown_access>;

/// Returns a slice whose words are random. So it has every count, its full counters are stuck, and
/// many keys that were never inserted test present.
template <class Slice>
Slice with_random_cells(const geometry& min_shape) {
  const geometry shape = Slice::layout_type::fit(min_shape, Slice::cell_type::bits);
  storage::owned<> cells(size_bytes(shape, Slice::cell_type::bits) * 8);
  std::ranges::generate(cells.words(), std::mt19937_64(shape.cells));
  return {shape, std::move(cells)};
}

/// Returns geometries from fewer cells than probes up to more than 2^16 cells, where the low 16
/// bits of their numbers no longer tell cells apart.
std::vector<geometry> shapes_of_each_probe_count() {
  std::vector<geometry> shapes;
  for (std::uint32_t probes = 1; probes <= layout::scattered::vector_probes + 1; ++probes) {
    shapes.push_back({.cells = 5, .probes = probes});
    shapes.push_back({.cells = 61, .probes = probes});
    shapes.push_back({.cells = 1'003, .probes = probes, .regions = 3});
    shapes.push_back({.cells = 300'007, .probes = probes});
  }
  return shapes;
}

template <std::invocable<const geometry&> Check>
void with_each_kernel_and_probe_count(Check check) {
  with_each_kernel([&] {
    for (const geometry& shape : shapes_of_each_probe_count()) {
      BOOST_TEST_CONTEXT(shape.cells << " cells, " << shape.probes << " probes") { check(shape); }
    }
  });
}

using scattered_slices =
    std::tuple<slice<layout::classic, cell::bit>, slice<layout::classic, cell::counter>,
               slice<layout::partitioned, cell::bit>, slice<layout::partitioned, cell::counter>>;
using scattered_layouts = std::tuple<layout::classic, layout::partitioned>;
using built_in_cells = std::tuple<cell::bit, cell::counter>;

}  // namespace

BOOST_AUTO_TEST_SUITE(kernels)

BOOST_AUTO_TEST_CASE_TEMPLATE(every_kernel_writes_the_reference_words, Filter, subjects) {
  const std::vector<geometry> shapes{
      {.cells = 100, .probes = 9},  // A key's probes coincide.
      {.cells = 20'011, .probes = 1},
      {.cells = 40'000, .probes = 7},
      {.cells = 50, .probes = 8},
      {.cells = 70'001, .probes = 6, .regions = 37},  // Regions begin within a word.
      {.cells = 128, .probes = 16},                   // A key's two blocks coincide.
      {.cells = 90'000, .probes = 16, .regions = 3},
      {.cells = 200'000, .probes = 64},
      {.cells = 60'000, .probes = 8, .lane_cells = 16},
      {.cells = 90'000, .probes = 16, .lane_cells = 16},
      {.cells = 5'000'000, .probes = 5},  // From here on, past `cached_bytes`.
      {.cells = 5'000'000, .probes = 13},
      {.cells = 5'000'000, .probes = 24, .lane_cells = 16}};
  with_each_kernel([&] {
    for (const geometry& shape : shapes) {
      BOOST_TEST_CONTEXT(shape.cells << " cells, " << shape.probes << " probes") {
        lockstep<Filter>(shape).run();
      }
    }
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_probe_count_inserts_as_the_reference, Slice, scattered_slices) {
  with_each_kernel_and_probe_count([](const geometry& shape) {
    Slice accelerated(shape);
    reference_slice<typename Slice::layout_type, typename Slice::cell_type> expected(shape);
    std::size_t mismatches = 0;
    for (key step = 0; step < 400; ++step) {
      const digest hashed = mix(step % 4 == 3 ? 0 : step, {});  // One key counts far past 15.
      mismatches += accelerated.contains(hashed) != expected.contains(hashed);
      const bool was_new = expected.insert(hashed);
      if (step % 3 == 0) {
        accelerated.insert(hashed);
      } else {
        mismatches += accelerated.insert(hashed) != was_new;
      }
      if (step % 32 == 0) mismatches += accelerated != expected;
    }
    BOOST_CHECK_EQUAL(mismatches, 0U);
    BOOST_CHECK(accelerated == expected);
  });
}

// Kernels erase only while no counter has a count of 15 or more, which holds in few steps of
// `lockstep`.
BOOST_AUTO_TEST_CASE_TEMPLATE(every_probe_count_erases_as_the_reference, Layout,
                              scattered_layouts) {
  const auto check = [](const geometry& shape) {
    auto single = with_random_cells<slice<Layout, cell::counter>>(shape);
    auto batched = single;
    auto expected = with_random_cells<reference_slice<Layout, cell::counter>>(shape);
    std::size_t mismatches = 0;
    for (const std::size_t length : {0U, 1U, 7U, 9U, 30U, 601U}) {
      std::vector<digest> digests(length);
      for (key i = 0; i < length; ++i) digests[i] = mix(i % 5 == 4 ? i - 1 : i, {length});
      const auto answers = std::make_unique<bool[]>(length);
      const bool wants_answers = length != 30;
      batched.erase(digests, wants_answers ? answers.get() : nullptr);
      for (std::size_t i = 0; i < length; ++i) {
        const bool erased = expected.erase(digests[i]);
        mismatches += single.erase(digests[i]) != erased || (wants_answers && answers[i] != erased);
      }
      mismatches += single != expected || batched != expected;
    }
    BOOST_CHECK_EQUAL(mismatches, 0U);
  };
  with_each_kernel_and_probe_count(check);
  with_each_kernel([&] { check({.cells = 3 * kernel::cached_bytes, .probes = 7, .regions = 5}); });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_counter_that_two_probes_name_stops_at_zero, Layout,
                              scattered_layouts) {
  with_each_kernel_and_probe_count([](const geometry& min_shape) {
    if (min_shape.cells > 100) return;
    const geometry shape = Layout::fit(min_shape, cell::counter::bits);
    storage::owned<> ones(size_bytes(shape, cell::counter::bits) * 8);
    std::ranges::fill(ones.words(), cell::counter::lowest_bits);
    std::size_t mismatches = 0;
    for (key k = 0; k < 1000; ++k) {
      slice<Layout, cell::counter> accelerated(shape, ones);
      reference_slice<Layout, cell::counter> expected(shape, ones);
      mismatches +=
          !accelerated.erase(mix(k, {})) || !expected.erase(mix(k, {})) || accelerated != expected;
    }
    BOOST_CHECK_EQUAL(mismatches, 0U);
  });
}

BOOST_AUTO_TEST_CASE_TEMPLATE(every_kernel_finds_the_newest_match, Cell, built_in_cells) {
  using member = detail::sized_slice<slice<layout::blocked, Cell>>;
  const std::vector<geometry> shapes{{.cells = 1, .probes = 8},
                                     {.cells = 9'000, .probes = 16},
                                     {.cells = 7'000, .probes = 8, .lane_cells = 16},
                                     {.cells = 8'000, .probes = 16, .lane_cells = 16},
                                     {.cells = 6'000, .probes = 8},
                                     {.cells = 12'000, .probes = 24, .regions = 3},
                                     {.cells = 8'000, .probes = 16, .regions = 2}};
  with_each_kernel([&] {
    std::vector<member> chain;
    std::vector<reference_slice<layout::blocked, Cell>> expected;
    for (const geometry& shape : shapes) {
      chain.push_back(member::empty({.shape = shape}, {}));
      expected.emplace_back(shape);
      // So full that many keys pass one block and fail the next.
      for (key k = 0; k < expected.back().shape().cells * 2 / shape.probes; ++k) {
        chain.back().cells.insert(mix(k, {chain.size()}));
        expected.back().insert(mix(k, {chain.size()}));
      }
    }
    std::size_t mismatches = 0;
    for (key k = 0; k < 20'000; ++k) {
      const digest hashed = mix(k, {});
      const std::size_t count = k % (chain.size() + 1);
      std::size_t end = count;
      while (end != 0 && !expected[end - 1].contains(hashed)) --end;
      mismatches += detail::newest_match(std::span(chain).first(count), hashed) != end;
    }
    BOOST_CHECK_EQUAL(mismatches, 0U);
  });
}

BOOST_AUTO_TEST_CASE(a_copy_of_a_chain_reads_its_own_cells) {
  const std::vector<key> keys = random_keys(1'000);
  window_filter<key> original(1'000, 0.01);
  original.insert_many(keys);
  const window_filter<key> constructed(original);
  window_filter<key> assigned(10, 0.1);
  assigned = original;
  original.clear();
  for (const key k : keys) {
    BOOST_REQUIRE(constructed.may_contain(k) && assigned.may_contain(k));
    BOOST_REQUIRE(!original.may_contain(k));
  }
}

BOOST_AUTO_TEST_CASE(every_kernel_builds_the_same_chain) {
  const std::vector<key> keys = random_keys(30'001);
  const std::vector<key> queries = random_keys(20'003, 20'000);
  basic_scalable_filter<key, layout::blocked, cell::bit, default_hasher, storage::owned<>,
                        unknown_access>
      expected(100, 0.05);
  for (const key k : keys) expected.insert(k);
  boost::dynamic_bitset<> answers;
  for (const key k : queries) answers.push_back(expected.may_contain(k));
  with_each_kernel([&] {
    scalable_filter<key> filter(100, 0.05);
    filter.insert_many(keys);
    filter.prefetch(queries.front());
    BOOST_CHECK(filter == expected);
    BOOST_CHECK(filter.may_contain_many(queries) == answers);
    scalable_filter<key> single(100, 0.05);
    for (const key k : keys) single.insert(k);
    BOOST_CHECK(single == expected);
    boost::dynamic_bitset<> single_answers;
    for (const key k : queries) single_answers.push_back(single.may_contain(k));
    BOOST_CHECK(single_answers == answers);
  });
}

BOOST_AUTO_TEST_CASE(every_kernel_counts_the_cells_that_it_fills_and_clears) {
  const geometry shape{.cells = 2048, .probes = 24};
  with_each_kernel([&] {
    slice<layout::blocked, cell::counter> accelerated(shape);
    slice<layout::blocked, cell::counter, storage::owned<>, unknown_access> expected(shape);
    std::size_t mismatches = 0;
    for (key step = 0; step < 5000; ++step) {
      const digest hashed = mix(step % 97 * (step % 3), {});  // A third of them stick.
      mismatches += random_key(step) % 2 == 0 ? accelerated.raise(hashed) != expected.raise(hashed)
                                              : accelerated.lower(hashed) != expected.lower(hashed);
    }
    BOOST_CHECK_EQUAL(mismatches, 0U);
    BOOST_CHECK(accelerated == expected);
  });
}

BOOST_AUTO_TEST_CASE(the_inlined_probe_follows_the_cells) {
  blocked_filter<key> first(1'000, 0.01);
  first.insert(1);
  blocked_filter<key> second(std::move(first));
  blocked_filter<key> third(100'000, 0.01);
  third = second;
  BOOST_CHECK(third.may_contain(1));
  third = std::move(second);
  BOOST_CHECK(third.may_contain(1));
  for (blocked_filter<key>* const unallocated :
       {&first, &second}) {  // NOLINT(bugprone-use-after-move)
    unallocated->prefetch(1);
    BOOST_CHECK(!unallocated->may_contain(1));
    BOOST_CHECK(unallocated->insert(1));
    BOOST_CHECK(*unallocated == third);
  }
}

BOOST_AUTO_TEST_CASE(a_prefetch_reaches_the_core_that_has_one) {
  std::vector<digest> fetched;
  const filter_over<prefetch_logging_core> logging({{}, &fetched});
  logging.prefetch(7);
  filter_over<plain_core>({}).prefetch(8);
  BOOST_REQUIRE_EQUAL(fetched.size(), 1U);
  BOOST_CHECK(fetched.front() == logging.digest_of(7));
}

BOOST_AUTO_TEST_CASE(a_kernel_is_chosen_by_name) {
  const std::vector<std::string_view> names = supported_kernels();
  BOOST_CHECK_EQUAL(names.back(), "portable");
  const char* const forced = std::getenv("BLOOMERY_KERNEL");
#ifdef __aarch64__
  BOOST_CHECK_EQUAL(names.front(), "neon");
#endif
  BOOST_CHECK_EQUAL(kernel_name(), forced != nullptr ? forced : names.front());
  check_throws<std::invalid_argument>([] { use_kernel("sse9"); }, {"sse9", "portable"});
  for (const std::string_view name : {"avx512", "avx2"}) {
    if (std::find(names.begin(), names.end(), name) != names.end()) continue;
    BOOST_TEST_MESSAGE("skipped: this machine does not run the " << name << " kernel");
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// A program written against release 1.0 that uses each of its public names and header paths. It
// has to compile and run unchanged for good, so mend the library and never this file.
#include <cstdlib>
#include <sstream>

#include <boost/archive/text_oarchive.hpp>
#include <boost/test/unit_test.hpp>

#include <bloomery/bloomery.hpp>
#include <bloomery/core/descriptor.hpp>
#include <bloomery/core/digest.hpp>
#include <bloomery/core/error.hpp>
#include <bloomery/core/geometry.hpp>
#include <bloomery/core/mix.hpp>
#include <bloomery/filter/aliases.hpp>
#include <bloomery/filter/basic_filter.hpp>
#include <bloomery/filter/chained_filter.hpp>
#include <bloomery/filter/growth.hpp>
#include <bloomery/filter/keyed_filter.hpp>
#include <bloomery/filter/scalable_filter.hpp>
#include <bloomery/filter/slice.hpp>
#include <bloomery/filter/window_filter.hpp>
#include <bloomery/interop/codec.hpp>
#include <bloomery/interop/file.hpp>
#include <bloomery/interop/foreign_filter.hpp>
#include <bloomery/interop/guava.hpp>
#include <bloomery/interop/guava_layout.hpp>
#include <bloomery/interop/parquet.hpp>
#include <bloomery/interop/parquet_layout.hpp>
#include <bloomery/io/archive.hpp>
#include <bloomery/io/bytes.hpp>
#include <bloomery/io/file.hpp>
#include <bloomery/io/image.hpp>
#include <bloomery/io/stored_filter.hpp>
#include <bloomery/kernel/selection.hpp>
#include <bloomery/policy/access.hpp>
#include <bloomery/policy/allocator.hpp>
#include <bloomery/policy/blocked_layout.hpp>
#include <bloomery/policy/cell.hpp>
#include <bloomery/policy/hasher.hpp>
#include <bloomery/policy/key.hpp>
#include <bloomery/policy/layout.hpp>
#include <bloomery/policy/scattered_layout.hpp>
#include <bloomery/policy/storage.hpp>
#include <bloomery/redis/address.hpp>
#include <bloomery/redis/error.hpp>
#include <bloomery/redis/redis.hpp>
#include <bloomery/redis/shared_filter.hpp>
#include <bloomery/redis/store.hpp>
#include <bloomery/redis/transfer.hpp>

#include "support/files.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

using namespace bloomery;

namespace {

struct ticket {
  std::size_t number;
  friend std::size_t hash_value(const ticket& each) { return each.number; }
};

using bit_slice = slice<layout::classic, cell::bit, storage::owned<>, word_access::plain>;

/// A user's own filter over the library's parts.
struct own_filter : keyed_filter<int, default_hasher, bit_slice> {
  own_filter() : keyed_filter(bit_slice(geometry{.cells = 999, .probes = 3}), seed{1}) {}
  static descriptor type() { return describe_type(filter_kind::fixed); }
  [[nodiscard]] std::uint64_t set_cells() const { return core().occupied_cells(); }
};

template <class Chain, filter_kind Kind>
std::size_t slices_of(const chained_filter<int, default_hasher, Chain, Kind>& filter) {
  return filter.slice_count();
}

template <class Filter>
void use_any_filter() {
  static_assert(
      stored_filter<Filter> && layout_policy<typename Filter::layout_type> &&
      cell_policy<typename Filter::cell_type> && storage_policy<typename Filter::storage_type> &&
      access_policy<typename Filter::access_type> &&
      hasher_for<typename Filter::hasher, typename Filter::key_type, typename Filter::digest_type>);
  Filter filter(1000, 0.01, seed{5});
  std::array<bool, 2> answers{};
  BOOST_CHECK(filter.insert(1) && filter.may_contain(filter.digest_of(1)));
  filter.insert_many({2, 3});
  filter.insert_many({3, 4}, answers);
  filter.may_contain_many({4, 5}, answers);
  BOOST_CHECK(answers[0] && !answers[1] && filter.may_contain_many({1, 2}).all());
  BOOST_CHECK(filter.capacity() == 1000 && filter.error_rate() == 0.01 &&
              filter.hash_seed() == seed{5} && filter.size_bytes() > 1000);
  BOOST_CHECK_CLOSE(filter.estimated_size(), 4, 10.0);
  BOOST_CHECK_CLOSE(filter.estimated_union_size(filter), 4, 10.0);
  BOOST_CHECK_CLOSE(filter.estimated_intersection_size(filter), 4, 10.0);
  BOOST_CHECK_LT(filter.estimated_error_rate(), 0.01);
  const auto words = filter.slice_words();
  const auto view = Filter::view_type::restore(
      filter.describe(), [&](std::size_t at) { return storage::view(words[at], nullptr); });
  BOOST_CHECK(Filter(view) == filter);
  filter.clear();
  BOOST_CHECK(!filter.may_contain(1));
}

}  // namespace

template <>
struct bloomery::key_traits<ticket> {
  static constexpr std::string_view tag = "ticket";
  static constexpr bool stable = true;
};

BOOST_AUTO_TEST_SUITE(interface)

BOOST_AUTO_TEST_CASE(filters) {
  use_any_filter<standard_filter<int, default_hasher, default_allocator>>();
  use_any_filter<partitioned_filter<int, default_hasher, std::allocator<word>>>();
  use_any_filter<blocked_filter<int, default_hasher, aligned_allocator<word>>>();
  use_any_filter<counting_filter<int, layout::partitioned>>();
  use_any_filter<scalable_filter<int>>();
  use_any_filter<scalable_counting_filter<int>>();
  use_any_filter<window_filter<int>>();
  use_any_filter<concurrent_filter<int>>();
  use_any_filter<concurrent_counting_filter<int>>();
  use_any_filter<concurrent_scalable_filter<int>>();

  using counters = basic_filter<int, layout::classic, cell::counter, default_hasher,
                                storage::owned<>, word_access::atomic>;
  counters fixed(counters::plan(10'000, 0.01), random_seed());
  fixed.insert_many({1, 2, 3, 4});
  fixed.merge(counters::plain_type(fixed));
  fixed.intersect(fixed);
  std::array<bool, 1> answer{};
  fixed.erase_many({2});
  fixed.erase_many({3}, answer);
  BOOST_CHECK(fixed.erase(1) && answer[0] && fixed.count(4) == 2 && fixed.fold(0.01) > 1);
  const counters::bits_type bits = fixed.to_bits();
  BOOST_CHECK(fixed.saturated_counters() == 0 && bits.bits().size() == fixed.shape().cells);

  basic_scalable_filter<int, layout::blocked, cell::counter> chain(
      10, 0.01, growth_options{.growth_factor = 3, .tightening_ratio = 0.5, .max_bytes = 1 << 20});
  chain.insert(1);
  chain.merge(chain);
  chain.retry_pending_erases();
  BOOST_CHECK(chain.growth().growth_factor == 3 && chain.pending_erases() == 0 &&
              chain.error_rate_bound() == error_rate_bound(chain.describe()));

  basic_window_filter<int, layout::classic> window(100, 0.01, window_options{.generations = 3});
  window.advance();
  BOOST_CHECK(window.generations() == 3 && window.horizon() == 150 && slices_of(window) == 3);
}

BOOST_AUTO_TEST_CASE(policies) {
  static_assert(word_bits == 64 && cache_line_bytes == 64 && max_slices >= 1024 &&
                max_slice_bytes >= std::uint64_t{1} << 37 && format_version >= 1 &&
                default_capacity == 1024 && default_error_rate == 0.01);
  static_assert(counting_cell<cell::counter> && writable_storage<storage::owned<>> &&
                word_allocator<default_allocator> && foldable_layout<layout::blocked> &&
                std::derived_from<layout::classic, layout::scattered> && filter_core<bit_slice> &&
                not_read_only<bit_slice> && !made_of_counters<bit_slice>);
  const geometry shape = layout::classic::plan(1000, 0.01);
  const fold_plan folding = layout::classic::folding(shape);
  BOOST_CHECK_EQUAL(folding.places * folding.place_cells, shape.cells);
  BOOST_CHECK_GE(capacity_at<layout::classic>(shape, 0.01), 1000U);
  BOOST_CHECK_EQUAL(size_bytes(shape, 1), word_count(shape, 1) * sizeof(word));
  BOOST_CHECK_CLOSE(
      keys_for_occupancy(shape, static_cast<std::uint64_t>(occupancy_for_keys(shape, 500))), 500,
      1.0);
  BOOST_CHECK(default_hasher{}(7, seed{1}) == digest{mix(7, seed{1}).value});
  BOOST_CHECK((identity_of<default_hasher, ticket>() ==
               hash_identity{"bloomery-1", "hash_value:ticket", 0}));

  BOOST_CHECK_THROW(check_error_rate(2), std::invalid_argument);
  BOOST_CHECK_THROW(check_target(0, 0.1), std::invalid_argument);
  BOOST_CHECK_THROW(check_geometry(geometry{}, 1), std::invalid_argument);
  BOOST_CHECK_THROW(check_same(shape, geometry{}), std::invalid_argument);
  BOOST_CHECK_THROW(check_options(window_options{1}), std::invalid_argument);
  BOOST_CHECK_THROW(check_options(growth_options{0}), std::invalid_argument);
  BOOST_CHECK_THROW(check_chain_size(1, 9, growth_options{.max_bytes = 8}), std::length_error);
  const planner plan = layout::blocked::plan;
  const slice_descriptor next = next_slice(scalable_filter<int>(10, 0.1).describe(), plan);
  BOOST_CHECK(next.capacity == 20 && next.load == 0 && next.error_rate < 0.01);

  own_filter own;
  BOOST_CHECK(own.insert(1) && own.set_cells() == 3 && own_filter::type().layout == "classic");
  use_kernel(supported_kernels().front());
  BOOST_CHECK_EQUAL(kernel_name(), supported_kernels().front());
}

BOOST_AUTO_TEST_CASE(files) {
  using filter_type = standard_filter<int>;
  const test::scratch_directory scratch;
  const std::filesystem::path path = scratch / "filter";
  const filter_type filter(100, 0.01);
  const descriptor made = filter.describe();
  validate(made);
  check_opens_as(decode_descriptor(encode(made)), made);
  BOOST_CHECK_THROW(check_opens_as(made, blocked_filter<int>().describe()), format_error);
  BOOST_CHECK_EQUAL(kind_name(made), "standard");

  save(filter, path, if_exists::refuse);
  std::stringstream stream;
  save(filter, stream);
  std::vector<std::byte> bytes(saved_size(filter));
  BOOST_CHECK_EQUAL(save(filter, bytes), image_size(made));
  BOOST_CHECK(load<filter_type>(path) == filter && load<filter_type>(stream) == filter &&
              load<filter_type>(bytes) == filter && read_descriptor(path) == made);
  const mapped_bytes mapped = map_file(path);
  BOOST_CHECK(map<filter_type>(path) == filter && map<filter_type>(bytes, verify::no) == filter &&
              map<filter_type>(mapped) == filter);

  const auto write = [&](const byte_sink& sink) { write_image(made, filter.slice_words(), sink); };
  write(memory_sink(bytes, bytes.size()));
  write_file(path, write, if_exists::replace);
  write_stream(stream, write);
  for (const byte_source& source :
       {file_source(path), stream_source(stream), memory_source(bytes)}) {
    image_reader reader(source);
    BOOST_CHECK(reader.description() == made && load<filter_type>(reader) == filter);
  }
  image_reader reader(memory_source(bytes));
  BOOST_CHECK_EQUAL(reader.find_slice(0, bytes, true).size(),
                    reader.read_slice<storage::owned<>>(0).words().size());

  boost::archive::text_oarchive archive(stream);
  filter_type copy = filter;
  serialize(archive, copy, 1);
}

BOOST_AUTO_TEST_CASE(foreign_formats) {
  using guava_type = guava_filter<std::string>;
  static_assert(
      guava_key<std::u16string> && parquet_key<float> && interop_filter<guava_type> &&
      interop::codec<interop::guava_codec> &&
      std::derived_from<interop::guava_hasher, interop::unseeded_hasher> &&
      std::same_as<interop::parquet_core<double>::type, interop::either_zero_slice<double>>);
  guava_type guava(layout::guava::plan(100, 0.01), guava_strategy::murmur128_mitz_32);
  const guava_digest hashed = guava.digest_of("a");
  BOOST_CHECK(guava.insert(hashed) && guava.may_contain("a"));
  BOOST_CHECK_EQUAL(strategy_name(guava.strategy()), "MURMUR128_MITZ_32");
  guava.merge(guava);
  guava.intersect(guava);
  const test::scratch_directory scratch;
  save(guava, scratch / "filter");
  std::stringstream stream;
  save(guava, stream);
  BOOST_CHECK(load<guava_type>(scratch / "filter") == guava && load<guava_type>(stream) == guava &&
              load<guava_type>(scratch / "filter", at_offset{0}) == guava);

  using parquet_type =
      interop::foreign_filter<int, interop::parquet_hasher, interop::parquet_codec>;
  parquet_filter<int> parquet(parquet_type::plan(100, 0.01));
  parquet.insert(1);
  BOOST_CHECK(interop::cells_to_save(parquet).shape() == layout::parquet::plan(100, 0.01));
  std::vector<std::byte> bytes(saved_size(parquet));
  BOOST_CHECK(save(parquet, bytes) == bytes.size() && load<parquet_type>(bytes) == parquet);
  interop::write_filter(parquet, memory_sink(bytes, bytes.size()));
  BOOST_CHECK(
      load<parquet_type>(bytes, at_offset{0}) ==
      interop::read_filter<parquet_type>(memory_source(bytes), interop::trailing_bytes::allowed));
}

BOOST_AUTO_TEST_CASE(shared_filters) {
  static_assert(redis::shareable_filter<blocked_filter<int>> &&
                redis::fixed_kind<blocked_filter<int>> &&
                redis::scalable_kind<scalable_filter<int>> &&
                filter_core<redis::shared_core<layout::classic, cell::bit>>);
  const char* const prefix = std::getenv("BLOOMERY_URL");
  BOOST_REQUIRE(prefix != nullptr);
  const redis::address where(std::string(prefix) + "interface",
                             redis::client_options{.timeout = std::chrono::minutes(1)});
  const redis::endpoint& server = where.server();
  const redis::credentials& login = where.login();
  BOOST_CHECK(redis::to_string(where).ends_with(to_string(server) + '/' + where.name()) &&
              login.password.empty() && where.options().recheck.count() > 0);

  const auto use = [&]<class Local>(redis::shared_filter<Local> shared) {
    BOOST_CHECK(shared.insert(1) && redis::shared_filter<Local>::open(where).may_contain(1));
    const std::vector<redis::slice_fill> fill = shared.fill();
    BOOST_CHECK(fill[0].occupied_cells > 0 && shared.capacity() == 100 &&
                shared.error_rate() == 0.01);
    redis::push(redis::pull<Local>(where), where, if_exists::replace);
    const redis::store cells(
        where,
        redis::layout_functions::of<typename Local::layout_type, typename Local::cell_type>(),
        redis::read_descriptor(where));
    BOOST_CHECK(cells.describe() == shared.describe() && redis::drop(where));
  };
  use(redis::standard_filter<int>::create(where, 100, 0.01));
  use(redis::partitioned_filter<int>::create(where, 100, 0.01, seed{1}, redis::if_taken::refuse));
  use(redis::blocked_filter<int>::create(where, 100, 0.01));
  use(redis::counting_filter<int>::create(where, 100, 0.01));
  use(redis::scalable_filter<int>::create(where, 100, 0.01, growth_options{}));
  BOOST_CHECK_EXCEPTION(static_cast<void>(redis::read_descriptor(where)), std::system_error,
                        [](const std::system_error& error) {
                          return error.code() == redis::make_error_code(redis::errc::not_found);
                        });
}

BOOST_AUTO_TEST_SUITE_END()

// Tests `parquet_filter` against stored bytes, and the specification's false-positive rates.
#include "bloomery/interop/parquet.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

#include "support.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

using string_filter = parquet_filter<std::string>;

// In hex: the header's algorithm, hash and compression, and a block that holds only "hello".
const std::string unions = "1c1c0000 1c1c0000 1c1c0000";
const std::string hello_block =
    "00001000 00020000 00040000 80000000 00020000 00000080 00000010 00000008";

static_assert(detail::interop::parquet_key<std::array<std::byte, 12>> &&
              detail::interop::parquet_key<std::uint8_t>);
static_assert(!detail::interop::parquet_key<bool> && !detail::interop::parquet_key<long double> &&
              !detail::interop::parquet_key<std::u16string>);

template <detail::interop::parquet_key Key>
std::uint64_t hash_of(const Key& key) {
  return detail::interop::parquet_hasher{}(key, seed{}).value;
}

std::string repeated(const std::string& text, int times) {
  std::string result;
  while (times-- != 0) result += text;
  return result;
}

BOOST_AUTO_TEST_SUITE(parquet)

BOOST_AUTO_TEST_CASE(keys_hash_as_their_plain_encoding) {
  BOOST_TEST(hash_of("") == 0xef46db3751d8e999U);
  BOOST_TEST(hash_of("hello") == 0x26c7827d889f6da3U);
  BOOST_TEST(hash_of(std::int32_t{42}) == 0xd756d7b62fc50bf1U);
  BOOST_TEST(hash_of(std::int64_t{42}) == 0xb556806fb6d14353U);
  BOOST_TEST(hash_of(std::array<unsigned char, 5>{'h', 'e', 'l', 'l', 'o'}) == hash_of("hello"));
  BOOST_TEST(hash_of(std::int8_t{-2}) == hash_of(from_hex("feffffff")));
  BOOST_TEST(hash_of(std::uint16_t{65534}) == hash_of(from_hex("feff0000")));
  BOOST_TEST(hash_of(1.5F) == hash_of(from_hex("0000c03f")));
  BOOST_TEST(hash_of(-0.0) == hash_of(from_hex("0000000000000080")));
  BOOST_TEST(parquet_filter<std::int64_t>().digest_of(42).value == hash_of(std::int64_t{42}));
}

BOOST_AUTO_TEST_CASE(one_block_holds_the_stored_bytes) {
  string_filter filter(1, 0.01);
  filter.insert("hello");
  BOOST_TEST(to_hex(saved(filter)) == to_hex(from_hex("1540" + unions + "00" + hello_block)));
}

BOOST_AUTO_TEST_CASE(any_multiple_of_32_bytes_is_written_and_read) {
  for (const auto& [size, varint] :
       {std::pair(96U, "c001"), std::pair(1024U, "8010"), std::pair(1U << 20, "80808001")}) {
    const std::string bytes =
        from_hex("15" + (varint + unions) + "00") + std::string(size, char{0});
    const auto loaded = load<string_filter>(bytes_of(bytes));
    BOOST_TEST(loaded.size_bytes() == size);
    BOOST_CHECK(saved(loaded) == bytes);
  }
}

BOOST_AUTO_TEST_CASE(a_lookup_finds_either_zero) {
  for (const double zero : {0.0, -0.0}) {
    parquet_filter<double> filter(100, 0.001);
    BOOST_CHECK(filter.may_contain_many({zero, -zero}).none());
    BOOST_CHECK(filter.insert(zero));
    parquet_filter<std::uint64_t> by_bits(filter.shape());
    by_bits.insert(std::bit_cast<std::uint64_t>(zero));
    BOOST_CHECK(saved(filter) == saved(by_bits));

    BOOST_CHECK(filter.may_contain(zero));
    BOOST_CHECK(filter.may_contain(-zero));
    BOOST_CHECK(!filter.may_contain(1.0));
    BOOST_TEST(filter.may_contain_many({1.0, zero, -zero}).to_ulong() == 0b110U);
    std::array<bool, 2> was_new{};
    filter.insert_many({-zero, 1.0}, was_new);
    BOOST_CHECK(!was_new[0]);
    BOOST_CHECK(was_new[1]);
    BOOST_CHECK(load<parquet_filter<std::uint64_t>>(bytes_of(saved(filter)))
                    .may_contain(std::bit_cast<std::uint64_t>(-zero)));
  }
}

using float_types = std::tuple<float, double>;

BOOST_AUTO_TEST_CASE_TEMPLATE(any_nan_may_be_present, Number, float_types) {
  using bits = std::conditional_t<sizeof(Number) == 8, std::uint64_t, std::uint32_t>;
  constexpr Number nan = std::numeric_limits<Number>::quiet_NaN();
  const auto with_payload = std::bit_cast<Number>(std::bit_cast<bits>(nan) | 12345U);
  parquet_filter<Number> filter(100, 1e-4);
  filter.insert(-nan);
  BOOST_CHECK(filter.may_contain(nan));
  BOOST_CHECK(filter.may_contain(filter.digest_of(with_payload)));
  BOOST_TEST(
      filter.may_contain_many({nan, std::numeric_limits<Number>::infinity(), with_payload, 1})
          .to_ulong() == 0b0101U);
  parquet_filter<bits> by_bits(filter.shape());
  by_bits.insert(std::bit_cast<bits>(-nan));
  BOOST_CHECK(saved(filter) == saved(by_bits));  // The bits that any other writer sets.

  for (const std::uint64_t number : random_keys(1000)) {
    const auto key = std::bit_cast<Number>(static_cast<bits>(number));
    const auto inverted = detail::interop::parquet_hasher::invert<Number>(filter.digest_of(key));
    BOOST_REQUIRE(inverted);
    BOOST_REQUIRE(std::bit_cast<bits>(*inverted) == std::bit_cast<bits>(key));
  }
}

BOOST_AUTO_TEST_CASE(the_model_gives_the_specifications_figures) {
  const geometry shape{.cells = 1U << 24};
  for (const auto& [bits_per_key, rate] :
       {std::pair(6.0, 0.1), std::pair(10.5, 0.01), std::pair(16.9, 1e-3), std::pair(26.4, 1e-4),
        std::pair(41.0, 1e-5)}) {
    BOOST_TEST(
        detail::interop::parquet_layout::error_rate(shape, (1U << 24) / bits_per_key) == rate,
        boost::test_tools::tolerance(0.03));
  }
  // One key in one block: all eight cells match, or the low half of the digest does.
  BOOST_TEST(detail::interop::parquet_layout::error_rate({.cells = 256}, 1) == 0x1p-40 + 0x1p-32,
             boost::test_tools::tolerance(1e-3));
}

BOOST_AUTO_TEST_CASE(sizing_is_the_smallest_power_of_two_that_meets_the_rate) {
  // For 13,400 keys at 1%, other writers' formula chooses 16 KiB, which gives 1.4%.
  for (const std::uint64_t capacity : {1U, 10U, 100U, 12'400U, 13'400U}) {
    for (const double rate : {0.1, 0.01, 1e-4, 1e-7}) {
      parquet_filter<std::uint64_t> filter(capacity, rate);
      const std::uint64_t cells = filter.shape().cells;
      BOOST_CHECK(std::has_single_bit(cells));
      BOOST_CHECK(cells == 256 || detail::interop::parquet_layout::error_rate(
                                      {.cells = cells / 2}, static_cast<double>(capacity)) > rate);
      filter.insert_many(sequential_keys(capacity));
      constexpr std::size_t queries = 100'000;
      BOOST_TEST(filter.may_contain_many(sequential_keys(queries, absent)).count() <=
                 most_false_positives(queries, rate));
    }
  }
  BOOST_TEST(string_filter::plan(100'000'000, 0.01).cells == 1U << 30);
  check_throws<std::length_error>([] { return string_filter(110'000'000, 0.01); }, {"128 MiB"});
}

BOOST_AUTO_TEST_CASE(any_valid_thrift_encoding_is_read) {
  const std::string unknown_fields =
      "11 12 13ff 1401 15ff01 16ffffffffffffffffff01 170000000000000000 1803616263"  // scalars
      "1921 0102  1af510" +
      repeated("02", 16) +                                               // list, set
      "1b00  1b018c 0161 1100  1c1c150200 00  1d" + repeated("ab", 16);  // maps, struct, UUID
  for (const std::string& header : {
           std::string("050240 0c04 0c020000 0c06 1c0000 0c08 1c0000 00"),  // long-form ids
           std::string("4c1c0000 0c041c0000 1c1c0000 050240 00"),           // another order
           std::string("1540 1c1c 1502 0000 1c1c0000 1c1c0000 00"),         // a field in BLOCK
           detail::text("1540", unions, unknown_fields, "00"),
       }) {
    const std::string bytes = from_hex(header + hello_block);
    BOOST_CHECK_MESSAGE(load<string_filter>(bytes_of(bytes)).may_contain("hello"), header);
  }
}

BOOST_AUTO_TEST_CASE(bad_headers_are_refused) {
  const auto check = [](const std::string& header, std::string_view reason) {
    check_refused<string_filter>(from_hex(header + "00" + hello_block), reason);
  };
  check("1500" + unions, "size is 0");
  check("153f" + unions, "size is -32");
  check("1542" + unions, "size is 33");
  check("158080808010" + unions, "size is 2147483648");
  check("15c0ffffff0f" + unions, "cut short");
  check("15ffffffffffffffffff02" + unions, "more than 64 bits");
  check("1640" + unions, "size has the wrong Thrift type");
  check("1540 1c2c0000 1c1c0000 1c1c0000", "algorithm is member 2");
  check("1540 1c1c0000 1c2c0000 1c1c0000", "hash is member 2");
  check("1540 1c1c0000 1c1c0000 1c2c0000", "compression is member 2");
  check("1540 1c00 1c1c0000 1c1c0000", "no algorithm");
  check("1540 1c1c0000 1c1c0000", "no compression");
  check("2c1c0000 1c1c0000 1c1c0000", "no size");
  check("1540" + unions + "1e", "unknown type 14");
  check("1540" + unions + "01808004", "field id 32768");
  check("1540" + unions + repeated("1c", 100'000), "longer than 1024 bytes");
  check("1540" + unions + "19f1ffffffff0f" + repeated("01", 2000), "longer than 1024 bytes");
  check(repeated("00", 12), "does not begin with a Thrift header");
  check("00040000 00000000 00000000", "obsolete Murmur3");
  check("20000000 00000000 00000000", "obsolete Murmur3");
}

BOOST_AUTO_TEST_CASE(a_folded_filter_is_the_one_that_its_size_would_have_built) {
  const std::vector<std::uint64_t> keys = random_keys(5000);
  parquet_filter<std::uint64_t> large(1'000'000, 0.01);
  large.insert_many(keys);
  BOOST_CHECK_EQUAL(large.fold(0.01), 256U);
  parquet_filter<std::uint64_t> small(keys.size(), 0.01);
  small.insert_many(keys);
  BOOST_CHECK(large == small);
  BOOST_CHECK(large.fold(0.01) == 1);
  BOOST_CHECK_LE(large.may_contain_many(random_keys(100'000, absent)).count(), 1000U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bloomery::test

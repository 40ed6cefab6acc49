// Tests `parquet_filter` against the filters that DuckDB writes to and reads from Parquet files.
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iomanip>
#include <limits>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "bloomery/interop/parquet.hpp"
#include "programs.hpp"
#include "support.hpp"
#include "support/keys.hpp"

namespace bloomery::test {
namespace {

using uuid = std::array<unsigned char, 16>;

constexpr std::size_t column_values = 1000;
constexpr std::size_t probed_values = 120;

/// Returns the key as an SQL string literal, which DuckDB casts to the column's type.
template <detail::interop::parquet_key Key>
std::string literal_of(const Key& key) {
  std::ostringstream out;
  out << std::setprecision(std::numeric_limits<double>::max_digits10) << '\'';
  if constexpr (std::same_as<Key, uuid>) {
    out << to_hex({key.begin(), key.end()});
  } else if constexpr (std::same_as<Key, std::string>) {
    out << key;
  } else {
    out << +key;
  }
  return out.str() + '\'';
}

/// A Parquet file of one column, which DuckDB has written.
class column_file {
 public:
  /// Has DuckDB write the file. `rows` is the list of an SQL VALUES clause.
  column_file(const std::string& sql_type, const std::string& rows) {
    // DuckDB gives a filter only to a chunk that has a dictionary.
    std::istringstream metadata(run(detail::text(
        "COPY (SELECT v::", sql_type, " AS v FROM (VALUES ", rows, ") t(v)) TO ", name_,
        " (FORMAT parquet, DICTIONARY_SIZE_LIMIT 100000, BLOOM_FILTER_FALSE_POSITIVE_RATIO 0.01);"
        "SELECT type, bloom_filter_offset, bloom_filter_length FROM parquet_metadata(",
        name_, ");")));
    metadata >> physical_type >> offset >> length;
    BOOST_REQUIRE_MESSAGE(!metadata.fail(), "DuckDB wrote no filter: " << metadata.str());
  }

  [[nodiscard]] std::filesystem::path path() const { return directory_ / "column.parquet"; }
  [[nodiscard]] std::string filter() const { return contents_of(path()).substr(offset, length); }

  void replace_filter(const std::string& bytes) const {
    BOOST_REQUIRE_EQUAL(bytes.size(), length);
    set_contents(path(), contents_of(path()).replace(offset, length, bytes));
  }

  /// Returns a line for each value: 1 if DuckDB finds that it may be in the column, or else 0.
  [[nodiscard]] std::string probe(const std::vector<std::string>& values) const {
    std::string script;
    for (const std::string& value : values) {
      script += detail::text("SELECT (NOT bloom_filter_excludes)::INT FROM parquet_bloom_probe(",
                             name_, ", 'v', ", value, ");\n");
    }
    return run(script);
  }

  std::string physical_type;
  std::size_t offset = 0;
  std::size_t length = 0;

 private:
  [[nodiscard]] std::string run(const std::string& script) const {
    set_contents(directory_ / "script.sql", script);
    return output_of({"duckdb", "-init", "/dev/null", "-bail", "-list", "-noheader", "-separator",
                      " ", "-f", directory_ / "script.sql"});
  }

  scratch_directory directory_;
  std::string name_ = detail::text(std::quoted(path().string(), '\'', '\''));
};

/// Checks that Bloomery rebuilds DuckDB's filter byte for byte, and that DuckDB reads Bloomery's.
/// `key_of` maps different numbers to mostly different keys.
template <std::invocable<std::uint64_t> KeyOf>
void check_column(const std::string& sql_type, const std::string& physical_type, KeyOf key_of) {
  using filter = parquet_filter<decltype(key_of(0))>;
  BOOST_TEST_INFO_SCOPE(sql_type);
  std::string rows = "(NULL)";
  std::vector<typename filter::key_type> keys;
  for (std::uint64_t number = 0; number < column_values; ++number) {
    keys.push_back(key_of(number));
    rows += ",(" + literal_of(keys.back()) + ")";
  }
  const column_file file(sql_type, rows);
  BOOST_TEST(file.physical_type == physical_type);

  const auto from_duckdb = load<filter>(file.path(), at_offset{file.offset});
  BOOST_CHECK(from_duckdb.may_contain_many(keys).all());
  filter rebuilt(from_duckdb.shape());
  rebuilt.insert_many(keys);
  BOOST_CHECK(saved(rebuilt) == file.filter());
  if (sql_type == "UUID") return;  // DuckDB 1.5 writes these filters, but does not consult them.

  // Overfills the filter with other keys, so that DuckDB has to agree on false positives as well.
  rebuilt.clear();
  for (std::uint64_t number = 0; number < rebuilt.shape().cells / 4; ++number) {
    rebuilt.insert(key_of(column_values + number));
  }
  file.replace_filter(saved(rebuilt));
  std::vector<std::string> values;
  std::string answers;
  for (std::uint64_t number = column_values - probed_values; number < column_values + 10;
       ++number) {
    values.push_back(literal_of(key_of(number)) + "::" + sql_type);
    answers += rebuilt.may_contain(key_of(number)) ? "1\n" : "0\n";
  }
  BOOST_TEST(file.probe(values) == answers);
}

template <std::integral Key>
Key random_integer(std::uint64_t number) {
  return static_cast<Key>(random_key(number));
}

template <std::floating_point Key>
Key random_fraction(std::uint64_t number) {
  return static_cast<Key>(random_integer<std::int32_t>(number)) / 7;
}

uuid random_uuid(std::uint64_t number) {
  return std::bit_cast<uuid>(std::array{random_key(number), random_key(absent + number)});
}

BOOST_AUTO_TEST_CASE(filters_and_answers_equal_duckdbs) {
  skip_if_missing(is_on_path("duckdb") ? std::optional<std::string>() : "duckdb is not on PATH");
  check_column("VARCHAR", "BYTE_ARRAY",
               [](std::uint64_t number) { return number == 0 ? "" : "\u00e9" + url_key(number); });
  check_column("UUID", "FIXED_LEN_BYTE_ARRAY", random_uuid);
  check_column("SMALLINT", "INT32", random_integer<std::int16_t>);
  check_column("USMALLINT", "INT32", random_integer<std::uint16_t>);
  check_column("INTEGER", "INT32", random_integer<std::int32_t>);
  check_column("BIGINT", "INT64", random_integer<std::int64_t>);
  check_column("FLOAT", "FLOAT", random_fraction<float>);
  check_column("DOUBLE", "DOUBLE", random_fraction<double>);
}

}  // namespace
}  // namespace bloomery::test

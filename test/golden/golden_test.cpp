// What each release stored, frozen. If one of these fails, stored filters no longer open or lose
// keys: mend the code, never the files or the numbers.
#include <boost/test/unit_test.hpp>

#include "bloomery/file.hpp"
#include "catalogue_v4.hpp"
#include "support/checks.hpp"

namespace bloomery::test {
namespace {

const std::filesystem::path folder = BLOOMERY_GOLDEN_FOLDER;

template <class Layout>
std::vector<std::uint64_t> positions(const geometry& shape, unsigned cell_bits = 1) {
  std::vector<std::uint64_t> cells;
  Layout(Layout::fit(shape, cell_bits))
      .probe(digest{0x0123456789abcdef * 77}, [&](std::uint64_t cell) {
        cells.push_back(cell);
        return true;
      });
  return cells;
}

/// Checks that `built` is saved as the file `name` of v4, and returns that file's filter. Sizing is
/// no part of the format, so a release that sizes in a new way has to skip the first check.
template <class Filter>
Filter checked_v4(const std::string& name, const Filter& built) {
  const std::filesystem::path path = folder / "v4" / (name + ".bloom");
  BOOST_CHECK(std::ranges::equal(saved_bytes(built), bytes_of(contents_of(path))));
  auto loaded = load<Filter>(path);
  BOOST_CHECK(std::ranges::equal(saved_bytes(loaded), bytes_of(contents_of(path))));
  return loaded;
}

/// Returns digests that no golden filter holds.
std::vector<digest> other_digests() {
  std::vector<digest> others(2000);
  for (std::size_t at = 0; at < others.size(); ++at) others[at] = mix(at, seed{1});
  return others;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(golden)

BOOST_AUTO_TEST_CASE(files_open_whole_and_are_written_the_same) {
  for_each_golden(folder, []<class Filter>(const std::string& name, const Filter& built) {
    BOOST_TEST_INFO_SCOPE(name);
    const std::filesystem::path path = folder / "v1" / (name + ".bloom");
    const auto keys = golden_keys<typename Filter::key_type>(folder);
    BOOST_CHECK_EQUAL(map<Filter>(path).may_contain_many(keys).count(), 200U);
    BOOST_CHECK(load<Filter>(path) == built);
    std::ostringstream written;
    save(built, written);
    BOOST_CHECK(written.str() == contents_of(path));
  });
}

BOOST_AUTO_TEST_CASE(files_of_format_2_open_whole_and_carry_on) {
  const auto keys = golden_keys<std::string>(folder);
  for_each_golden_v2(folder, [&]<class Filter>(const std::string& name, const Filter& /*built*/) {
    BOOST_TEST_INFO_SCOPE(name);
    const std::filesystem::path path = folder / "v2" / (name + ".bloom");
    BOOST_CHECK_EQUAL(contents_of(path)[8], 2);
    BOOST_CHECK_EQUAL(map<Filter>(path).may_contain_many(keys).count(), 200U);
    auto loaded = load<Filter>(path);
    if constexpr (Filter::can.count) {  // A compact filter's regions become tables.
      const std::vector<std::uint64_t> counts = loaded.count_many(keys);
      for (std::size_t at = 0; at < keys.size(); ++at)
        BOOST_CHECK_GE(counts[at], at < 10 ? 6U : 1U);
      BOOST_CHECK(map<Filter>(path) == loaded);
    } else {
      std::ostringstream written;
      save(loaded, written);
      BOOST_CHECK(written.str() == contents_of(path));
    }
    if constexpr (Filter::can.erase) {
      for (int round = 0; round < 5; ++round) loaded.erase_many(std::span(keys).first(10));
    }
    for (std::uint64_t more = 0; more < 2000; ++more) loaded.insert(mix(more, {}));
    BOOST_CHECK_EQUAL(loaded.may_contain_many(keys).count(), 200U);
    if constexpr (Filter::can.count) BOOST_CHECK_EQUAL(loaded.size(), 2200U);
  });
}

BOOST_AUTO_TEST_CASE(files_of_release_1_2_open_whole_and_carry_on) {
  for_each_golden_v3(folder, []<class Filter>(const std::string& name, const Filter& /*built*/) {
    BOOST_TEST_INFO_SCOPE(name);
    const std::filesystem::path path = folder / "v3" / (name + ".bloom");
    const auto keys = golden_keys_v3<typename Filter::key_type>(folder);
    BOOST_CHECK_EQUAL(map<Filter>(path).may_contain_many(keys).count(), 200U);
    auto loaded = load<Filter>(path);
    BOOST_CHECK(std::ranges::equal(saved_bytes(loaded), bytes_of(contents_of(path))));
    std::size_t wrong = 0;
    for (std::uint64_t other = 0; other < 1000; ++other) {
      wrong += loaded.may_contain(mix(other, seed{1})) ? 1U : 0U;
    }
    BOOST_CHECK_LT(wrong, 50U);
    if constexpr (Filter::can.erase) {
      for (std::uint64_t copy = 0; copy < golden_copies; ++copy) {
        BOOST_CHECK(loaded.may_contain_many(std::span(keys).first(10)).all());
        loaded.erase_many(std::span(keys).first(10));
      }
      BOOST_CHECK_LE(loaded.may_contain_many(std::span(keys).first(10)).count(), 2U);
      BOOST_CHECK(loaded.may_contain_many(std::span(keys).subspan(10)).all());
    }
  });
}

BOOST_AUTO_TEST_CASE(compact_files_of_release_1_3_have_their_forms_and_carry_on) {
  const std::vector<digest> others = other_digests();
  for_each_compact_v4(folder, [&]<class Filter>(const std::string& name, const Filter& built,
                                                const golden_inserts& inserts, compact_form form) {
    BOOST_TEST_INFO_SCOPE(name);
    Filter loaded = checked_v4(name, built);
    BOOST_CHECK_EQUAL(std::to_integer<unsigned>(loaded.describe().parameters.back()),
                      form.parameter);
    BOOST_CHECK(has_array(loaded) || any_table(loaded, [&](const table_header& table) {
                  return table.shape.format == form.lines && form.feature(table);
                }));

    const auto view = map<Filter>(folder / "v4" / (name + ".bloom"));
    std::uint64_t total = 0;
    std::size_t undercounts = 0;
    for (const auto& [hashed, count] : inserts) {
      total += count;
      undercounts += std::min(view.count(hashed), loaded.count(hashed)) < count ? 1U : 0U;
    }
    BOOST_CHECK_EQUAL(undercounts, 0U);
    BOOST_CHECK_EQUAL(loaded.size(), total);
    BOOST_CHECK_LT(loaded.may_contain_many(others).count(),
                   most_false_positives(others.size(), loaded.error_rate_bound()));

    loaded.insert_many(others);
    for (const golden_insert& each : inserts) loaded.erase(each.hashed);
    BOOST_CHECK_EQUAL(loaded.size(), total + others.size() - inserts.size());
    BOOST_CHECK(loaded.may_contain_many(others).all());
  });
}

BOOST_AUTO_TEST_CASE(a_digest_set_tells_the_two_digests_of_an_entry_apart) {
  for (const char* const name : {"v4/set.bloom", "v4/set_array.bloom"}) {
    const auto set = load<compact_filter<std::string>>(folder / name);
    for (std::uint64_t value = 0; value < 6; ++value) {
      BOOST_CHECK_EQUAL(set.count(digest{value}), value == 2 || value == 5 ? 0U : 1U);
    }
  }
}

BOOST_AUTO_TEST_CASE(other_files_of_release_1_3_have_their_forms_and_carry_on) {
  const std::vector<digest> others = other_digests();
  for_each_golden_v4(
      folder, [&]<class Filter>(const std::string& name, const Filter& built, const auto& keys) {
        BOOST_TEST_INFO_SCOPE(name);
        Filter loaded = checked_v4(name, built);
        const descriptor stored = loaded.describe();
        BOOST_CHECK_LT(loaded.may_contain_many(others).count(),
                       most_false_positives(others.size(), 0.02));
        if constexpr (requires { loaded.slice_count(); }) {
          BOOST_CHECK_GT(stored.slices.size(), 1U);
          BOOST_CHECK_EQUAL(stored.slices.front().error_rate, stored.error_rate);
          BOOST_CHECK_CLOSE(loaded.error_rate_bound(), 0.02, 1e-6);
          loaded.insert_many(others);
        } else if constexpr (Filter::can.grow) {
          BOOST_CHECK_EQUAL(stored.hashing.key_encoding,
                            "(time<1/1>integer,duration<1/1000>float[64])");
        } else {
          BOOST_CHECK_EQUAL(stored.slices.front().load, 1U);
          BOOST_CHECK_THROW(loaded.insert_many(others), std::length_error);
        }
        BOOST_CHECK(loaded.may_contain_many(keys).all());
        if constexpr (Filter::can.erase) {
          loaded.erase_many(keys);
          BOOST_CHECK_LT(loaded.may_contain_many(keys).count(), 20U);
        }
      });
}

// The file has the paths "dir/0" to "dir/19", as libstdc++ and Boost 1.74 hash them on Linux.
BOOST_AUTO_TEST_CASE(the_fingerprint_of_the_standard_library_is_frozen) {
  using filter = compact_filter<std::filesystem::path>;
  image_reader reader(file_source(folder / "v4/paths.bloom"));
  const hash_identity stored = reader.description().hashing;
  const hash_identity ours = identity_of<default_hasher, std::filesystem::path>();
  BOOST_CHECK(stored.key_encoding.starts_with("hash_value@std-"));
#if defined(__GLIBCXX__) && defined(__linux__)
  BOOST_CHECK_EQUAL(ours.key_encoding, stored.key_encoding);
#endif
  if (ours != stored) return check_throws<format_error>([&] { return load<filter>(reader); });
  const auto loaded = load<filter>(reader);
  for (int number = 0; number < 40; ++number) {
    const std::filesystem::path key = "dir/" + std::to_string(number);
    BOOST_CHECK_EQUAL(loaded.may_contain(key), number < 20);
  }
}

BOOST_AUTO_TEST_CASE(bare_forms_are_frozen) {
  for_each_bare(folder, []<class Filter>(const std::string& name, const Filter& /*built*/) {
    const std::string bytes = contents_of(folder / "v3" / (name + ".bare"));
    const auto view = map_bare<Filter>(bytes_of(bytes), seed{7});
    BOOST_CHECK_EQUAL(view.may_contain_many(golden_keys<std::string>(folder)).count(), 200U);
    BOOST_CHECK_LE(view.may_contain_many({"absent", "missing", "other", "unknown"}).count(), 1U);
  });
}

BOOST_AUTO_TEST_CASE(logs_are_frozen) {
  const auto keys = golden_keys<std::string>(folder);
  for_each_log(folder, [&]<class Filter>(const std::string& name, const Filter&, const auto&) {
    for (const bool salted : {false, true}) {
      const std::filesystem::path path = folder / (salted ? "v4" : "v3") / (name + ".bloom");
      BOOST_TEST_INFO_SCOPE(path);
      BOOST_CHECK_EQUAL(contents_of(path)[20], salted ? 3 : 2);
      image_reader reader(file_source(path));
      BOOST_CHECK(reader.logged());
      const auto loaded = load<Filter>(reader);
      BOOST_CHECK(loaded.may_contain_many(std::span(keys).first(10)).none());
      BOOST_CHECK(loaded.may_contain_many(std::span(keys).subspan(10)).all());
      if constexpr (Filter::can.count) BOOST_CHECK_EQUAL(loaded.count(keys[10]), golden_copies);
    }
  });
}

BOOST_AUTO_TEST_CASE(times_and_the_unsealed_state_are_frozen) {
  const auto keys = golden_keys<std::string>(folder);
  const auto timed = load<expiring_filter<std::string, manual_clock>>(folder / "v2/expiring.bloom");
  const auto found_after = [&](std::chrono::minutes passed) {
    manual_clock::time = manual_clock::start + passed;
    return timed.may_contain_many(std::span(keys).subspan(10, 50)).count();
  };
  BOOST_CHECK_EQUAL(found_after(std::chrono::minutes(299)), 50U);
  BOOST_CHECK_LE(found_after(std::chrono::minutes(300)), 2U);
  manual_clock::time = manual_clock::start;

  image_reader reader(file_source(folder / "v2/unsealed.bloom"));
  BOOST_CHECK(!reader.sealed());
  BOOST_CHECK(load<blocked_filter<std::string>>(reader).may_contain_many(keys).all());
}

BOOST_AUTO_TEST_CASE(pending_erases_are_among_what_is_frozen) {
  const image_reader reader(file_source(folder / "v1/scalable_counting.bloom"));
  BOOST_CHECK(!reader.description().pending_erases.empty());
}

BOOST_AUTO_TEST_CASE(digests_are_frozen) {
  const auto hashed = [](const auto& key, std::uint64_t salt) {
    return default_hasher{}(key, {salt}).value;
  };
  BOOST_CHECK_EQUAL(hashed("", 0), 0x2d06800538d394c2U);
  BOOST_CHECK_EQUAL(hashed("hello", 0), 0x9555e8555c62dcfdU);
  BOOST_CHECK_EQUAL(hashed("\xc3\xa9\xff", 42), 0x20929ce885b15d20U);
  BOOST_CHECK_EQUAL(hashed(std::string(1000, 'x'), 42), 0xcb10f5998c4773ffU);
  BOOST_CHECK_EQUAL(ignore_case_hasher{}("HeLLo", {}).value, 0x9555e8555c62dcfdU);
  BOOST_CHECK_EQUAL(hashed(1, 0), 0x8b57a71f74304603U);
  BOOST_CHECK_EQUAL(hashed(-1, 42), 0x0fcf4509dda2fe53U);
  BOOST_CHECK_EQUAL(hashed('\xc3', 0), 0xdbefd3cff767180bU);
  BOOST_CHECK_EQUAL(hashed(0.5, 0), 0xee7282d2180e1a63U);
  BOOST_CHECK_EQUAL(hashed(__uint128_t{3} << 64, 42), 0x13f8e1e24ab987d3U);
  BOOST_CHECK_EQUAL(hashed(std::pair("a", 2), 42), 0x3bc9d5350a221296U);
  BOOST_CHECK_EQUAL(hashed(std::chrono::milliseconds(-1), 42), 0x0fcf4509dda2fe53U);
  BOOST_CHECK_EQUAL(hashed(ticket{9}, 42), 0xdb38229f7fd2ade5U);
}

BOOST_AUTO_TEST_CASE(positions_are_frozen) {
  using cells = std::vector<std::uint64_t>;
  constexpr std::uint64_t huge = std::uint64_t{1} << 36;
  BOOST_CHECK(positions<layout::classic>({1000, 4}) == (cells{667, 373, 321, 570}));
  BOOST_CHECK(positions<layout::classic>({huge, 3}) ==
              (cells{23516068933, 23514834665, 23514615444}));
  BOOST_CHECK(positions<layout::partitioned>({1000, 4}) == (cells{166, 343, 580, 892}));
  BOOST_CHECK(positions<layout::partitioned>({huge, 3}) ==
              (cells{23514213006, 23515199685, 23516524713}));
  BOOST_CHECK(positions<layout::blocked>({4096, 8}) ==
              (cells{1040, 1094, 1214, 1222, 1318, 1399, 1461, 1514}));
  BOOST_CHECK(positions<layout::blocked>({huge, 16}, 4) ==
              (cells{23517331972, 23517331985, 23517332015, 23517332017, 23517332041, 23517332061,
                     23517332077, 23517332090, 23515150087, 23515150101, 23515150122, 23515150138,
                     23515150155, 23515150160, 23515150179, 23515150195}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

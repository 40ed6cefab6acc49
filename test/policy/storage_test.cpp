// `storage::owned`: direct access to the words of its dynamic_bitset, their alignment, and huge
// pages.
#include "bloomery/policy/storage.hpp"

#include <bit>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <boost/test/unit_test.hpp>

namespace bloomery::test {

BOOST_AUTO_TEST_SUITE(storage_suite)

BOOST_AUTO_TEST_CASE(the_words_are_the_bitsets_own) {
  storage::owned<> cells(130);
  BOOST_REQUIRE_EQUAL(cells.words().size(), 3U);
  cells.words()[2] = 2;
  BOOST_CHECK_EQUAL(cells.bits().find_first(), 129U);
  BOOST_CHECK_EQUAL(std::bit_cast<std::uintptr_t>(cells.words().data()) % cache_line_bytes, 0U);
}

BOOST_AUTO_TEST_CASE(cells_of_every_size_begin_on_a_cache_line) {
  std::vector<storage::owned<>> live;  // Kept, so that each gets a new address.
  for (std::uint64_t bits = 64; bits < std::uint64_t{8} << 22; bits += bits / 8) {
    const auto* const first = live.emplace_back(bits).words().data();
    BOOST_CHECK_EQUAL(std::bit_cast<std::uintptr_t>(first) % cache_line_bytes, 0U);
  }
}

BOOST_AUTO_TEST_CASE(large_cells_ask_for_huge_pages) {
  const storage::owned<> cells(std::uint64_t{40} << 23);
  const auto address = std::bit_cast<std::uintptr_t>(cells.words().data());
  BOOST_CHECK_EQUAL(address % (2U << 20), 0U);
  if (!std::filesystem::exists("/sys/kernel/mm/transparent_hugepage")) {
    BOOST_TEST_MESSAGE("skipped: this system has no transparent huge pages");
    return;
  }
  std::ostringstream start;
  start << std::hex << address << '-';
  std::ifstream mappings("/proc/self/smaps");
  std::string line;
  while (std::getline(mappings, line) && !line.starts_with(start.str())) continue;
  while (std::getline(mappings, line) && !line.starts_with("VmFlags:")) continue;
  BOOST_CHECK_MESSAGE(line.find(" hg") != std::string::npos, line);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bloomery::test

// The tree itself: which way includes point, and whether the manual's code and links are real.
#include <algorithm>
#include <iterator>
#include <locale>
#include <regex>
#include <set>
#include <sstream>

#include <boost/test/unit_test.hpp>

#include "support/files.hpp"
#include "tree/source_files.hpp"

namespace bloomery::test {
namespace {

namespace fs = std::filesystem;

std::string without_indentation(const std::string& code) {
  return std::regex_replace('\n' + code, std::regex("\n +"), "\n");
}

/// Returns the anchors that GitHub gives a page's headings.
std::set<std::string> anchors_of(const fs::path& page) {
  std::set<std::string> anchors;
  std::istringstream lines(contents_of(page));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const char letter : line.substr(line.find(' ') + 1)) {
      if (letter == ' ' || letter == '-') {
        anchor += '-';
      } else if (letter == '_' || std::isalnum(letter, std::locale::classic())) {
        anchor += std::tolower(letter, std::locale::classic());
      }
    }
    anchors.insert(anchor);
  }
  return anchors;
}

/// The layers that docs/architecture.md lists, from the lowest.
enum class layer { values, os, policies, kernels, filters, files, run_time, other_systems, tools };

layer layer_of(const fs::path& file) {
  static const std::vector<std::pair<std::regex, layer>> patterns{
      {std::regex("/(cli|gdb)/"), layer::tools},
      {std::regex("/(interop|redis)/"), layer::other_systems},
      {std::regex(R"(/any/|/(any_filter|bloomery)\.)"), layer::run_time},
      {std::regex(
           R"(/(chain_options|descriptor\w*|digest|error|fields|geometry|hash_identity|mix|occupancy|pack_flags|version|xxh3)\.|/bytes\.hpp)"),
       layer::values},
      {std::regex("/os/"), layer::os},
      {std::regex(
           R"(/(file|format|log)/|/(archive|attach|attachment|bare|file|image|load_image)\.)"),
       layer::files},
      {std::regex(R"(/kernel[/.])"), layer::kernels},
      {std::regex(
           R"(/policy/|/(key_(checks|conversion|elements|fingerprints|identity|numbers)|propagation)\.)"),
       layer::policies}};
  const std::string path = '/' + file.lexically_relative(root).string();
  for (const auto& [pattern, its_layer] : patterns) {
    if (std::regex_search(path, pattern)) return its_layer;
  }
  return layer::filters;
}

}  // namespace

BOOST_AUTO_TEST_CASE(includes_point_one_way) {
  std::size_t checked = 0;
  for (const char* const folder : {"include/bloomery", "src"}) {
    for (const fs::path& file : files_in(folder, {".hpp", ".cpp"})) {
      for (const std::string& name : captures(contents_of(file), R"re(#include "([^"]+)")re")) {
        const fs::path from = name.starts_with("bloomery/") ? root / "include" : file.parent_path();
        BOOST_CHECK_MESSAGE(layer_of((from / name).lexically_normal()) <= layer_of(file),
                            file << " includes " << name);
        ++checked;
      }
    }
  }
  BOOST_CHECK_GT(checked, 100U);
}

BOOST_AUTO_TEST_CASE(only_the_sources_for_it_include_the_operating_system) {
  const std::regex system_header(
      R"(#include (<(sys/|netinet/|arpa/|linux/|unistd|fcntl|poll|pthread|netdb|windows|csignal)|".*posix_file))");
  const std::regex allowed(
      R"(src/os/|src/redis/client/(socket|process)\.cpp|src/cli/(system|terminal)/\w+\.cpp)");
  std::size_t users = 0;
  for (const char* const folder : {"include/bloomery", "src"}) {
    for (const fs::path& file : files_in(folder, {".hpp", ".cpp"})) {
      if (!std::regex_search(contents_of(file), system_header)) continue;
      BOOST_CHECK_MESSAGE(std::regex_search(file.lexically_relative(root).string(), allowed), file);
      ++users;
    }
  }
  BOOST_CHECK_GT(users, 5U);
}

BOOST_AUTO_TEST_CASE(every_call_that_the_reference_names_is_in_a_header) {
  std::set<std::string> declared;
  for (const fs::path& file : files_in("include/bloomery", {".hpp"})) {
    const std::string code = std::regex_replace(contents_of(file), std::regex("//.*"), "");
    for (const std::string& name : captures(code, R"(\b(\w+))")) declared.insert(name);
  }
  std::size_t checked = 0;
  std::vector<fs::path> checked_pages = reference_pages();
  checked_pages.push_back(root / "docs/extending.md");
  for (const fs::path& page : checked_pages) {
    const std::string text = contents_of(page);
    // A call is named with its parentheses, or without them in the heading of its entry.
    std::vector<std::string> names = captures(text, R"(`(?:[\w:.]*[:.])?([a-z_0-9]+)\()");
    std::ranges::copy(captures(text, R"(## `(\w+)`)"), std::back_inserter(names));
    for (const std::string& name : names) {
      BOOST_CHECK_MESSAGE(declared.contains(name), page << " names " << name);
      ++checked;
    }
  }
  BOOST_CHECK_GT(checked, 100U);
}

BOOST_AUTO_TEST_CASE(the_command_never_reaches_into_a_filter) {
  for (const fs::path& file : files_in("src/cli", {".hpp", ".cpp"})) {
    BOOST_CHECK_MESSAGE(contents_of(file).find("core_access") == std::string::npos, file);
  }
}

BOOST_AUTO_TEST_CASE(the_version_macro_is_that_of_the_project) {
  BOOST_CHECK_EQUAL(std::to_string(BLOOMERY_VERSION / 100'000) + '.' +
                        std::to_string(BLOOMERY_VERSION / 100 % 1000) + '.' +
                        std::to_string(BLOOMERY_VERSION % 100),
                    BLOOMERY_PROJECT_VERSION);
}

BOOST_AUTO_TEST_CASE(the_manuals_code_comes_from_compiled_examples) {
  std::string examples;
  for (const fs::path& file : files_in("docs/examples", {".cpp"}))
    examples += without_indentation(contents_of(file));
  std::size_t checked = 0;
  for (const fs::path& page : pages()) {
    for (const std::string& code : code_blocks(page)) {
      if (is_synopsis(page, code)) continue;
      BOOST_CHECK_MESSAGE(examples.find(without_indentation(code)) != std::string::npos,
                          page << " has code that is in no example:\n"
                               << code);
      ++checked;
    }
  }
  BOOST_CHECK_GT(checked, 10U);
}

BOOST_AUTO_TEST_CASE(the_manuals_links_lead_somewhere) {
  std::size_t checked = 0;
  for (const fs::path& page : pages()) {
    for (const std::string& link : captures(contents_of(page), R"(\]\(([\w./#-]+)\))")) {
      const std::size_t hash = link.find('#');
      const fs::path target = hash == 0 ? page : page.parent_path() / link.substr(0, hash);
      const bool found = fs::exists(target) && (hash == std::string::npos ||
                                                anchors_of(target).contains(link.substr(hash + 1)));
      BOOST_CHECK_MESSAGE(found, page << " links to " << link);
      ++checked;
    }
  }
  BOOST_CHECK_GT(checked, 100U);
}

}  // namespace bloomery::test

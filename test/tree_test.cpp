// The tree itself: which way includes point, and whether the manual's code and links are real.
#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include <boost/test/unit_test.hpp>

#include "support/files.hpp"

namespace bloomery::test {
namespace {

namespace fs = std::filesystem;
const fs::path root = BLOOMERY_SOURCE_FOLDER;

std::vector<fs::path> files_in(const fs::path& folder, const std::set<fs::path>& extensions) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / folder)) {
    if (extensions.contains(entry.path().extension())) files.push_back(entry.path());
  }
  return files;
}

std::vector<fs::path> pages() {
  std::vector<fs::path> all = files_in("docs", {".md"});
  all.push_back(root / "README.md");
  return all;
}

std::vector<std::string> captures(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1),
          std::sregex_token_iterator()};
}

std::string without_indentation(const std::string& code) {
  return std::regex_replace('\n' + code, std::regex("\n +"), "\n");
}

}  // namespace

BOOST_AUTO_TEST_CASE(includes_point_one_way) {
  const std::map<std::string, int> rank{{"core", 0}, {"policy", 1},  {"kernel", 2}, {"filter", 3},
                                        {"io", 4},   {"interop", 5}, {"redis", 5},  {"cli", 6}};
  std::size_t checked = 0;
  for (const char* const folder : {"include", "src"}) {
    for (const fs::path& file : files_in(folder, {".hpp", ".cpp"})) {
      const std::string own =
          file.filename() == "bloomery.hpp" ? "io" : file.parent_path().filename().string();
      for (const std::string& used :
           captures(contents_of(file), R"(#include ["<](?:bloomery|\.\.)/(\w+)/)")) {
        BOOST_CHECK_MESSAGE(used == own || rank.at(used) < rank.at(own),
                            file << " includes " << used);
        ++checked;
      }
    }
  }
  BOOST_CHECK_GT(checked, 100U);
}

BOOST_AUTO_TEST_CASE(the_manuals_code_comes_from_compiled_examples) {
  std::string examples;
  for (const fs::path& file : files_in("docs/examples", {".cpp"}))
    examples += without_indentation(contents_of(file));
  std::size_t checked = 0;
  for (const fs::path& page : pages()) {
    for (const std::string& code : captures(contents_of(page), "```cpp\n([^`]*)```")) {
      BOOST_CHECK_MESSAGE(examples.find(without_indentation(code)) != std::string::npos,
                          page << " has code that is in no example:\n"
                               << code);
      ++checked;
    }
  }
  BOOST_CHECK_GT(checked, 10U);
}

BOOST_AUTO_TEST_CASE(the_manuals_links_lead_somewhere) {
  for (const fs::path& page : pages()) {
    for (const std::string& target : captures(contents_of(page), R"(\]\(([\w./-]+)[#)])")) {
      BOOST_CHECK_MESSAGE(fs::exists(page.parent_path() / target), page << " links to " << target);
    }
  }
}

}  // namespace bloomery::test

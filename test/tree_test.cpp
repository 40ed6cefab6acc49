// The tree itself: which way includes point, and whether the manual's code and links are real.
#include <algorithm>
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

/// The layers that docs/architecture.md lists, from the lowest.
enum class layer { values, policies, kernels, filters, files, run_time, other_systems, command };

layer layer_of(const fs::path& file) {
  static const std::vector<std::pair<std::regex, layer>> patterns{
      {std::regex("/cli/"), layer::command},
      {std::regex("/(interop|redis)/"), layer::other_systems},
      {std::regex(R"(/any/|/(any_\w+|bloomery|digest_filter|kinds)\.)"), layer::run_time},
      {std::regex(R"(/(descriptor\w*|digest|error|fields|geometry|mix|occupancy|version)\.)"),
       layer::values},
      {std::regex(
           R"(/(format|log|os)/|/(archive|attach|bare|bare_form|bytes|file|file_form|image)\.)"),
       layer::files},
      {std::regex(R"(/kernel[/.])"), layer::kernels},
      {std::regex(R"(/policy/|/(key_(checks|identity|numbers)|propagation|spelling)\.)"),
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

// The tree itself: which way includes point, and whether the manual's code and links are real.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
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
  for (const char* const folder : {"include/bloomery", "src"}) {
    for (const fs::path& file : files_in(folder, {".hpp", ".cpp"})) {
      const fs::path inside = file.lexically_relative(root / folder);
      const std::string own = file.filename() == "bloomery.hpp" ? "io" : inside.begin()->string();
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

BOOST_AUTO_TEST_CASE(the_version_macro_is_that_of_the_project) {
  BOOST_CHECK_EQUAL(std::to_string(BLOOMERY_VERSION / 100'000) + '.' +
                        std::to_string(BLOOMERY_VERSION / 100 % 1000) + '.' +
                        std::to_string(BLOOMERY_VERSION % 100),
                    BLOOMERY_PROJECT_VERSION);
}

BOOST_AUTO_TEST_CASE(few_files_name_a_kind_by_its_number) {
  std::size_t count = 0;
  for (const char* const folder : {"include", "src"}) {
    for (const fs::path& file : files_in(folder, {".hpp", ".cpp"})) {
      if (contents_of(file).find("filter_kind::") != std::string::npos) ++count;
    }
  }
  BOOST_CHECK(count > 0 && count <= 8);
}

BOOST_AUTO_TEST_CASE(every_public_name_is_in_the_reference) {
  std::string code;
  for (const char* const page : {"reference.md", "extending.md", "interop.md", "redis.md"}) {
    const std::string text = contents_of(root / "docs" / page);
    for (const std::string& span : captures(text, "`([^`\n]+)`")) code += span + '\n';
  }
  const std::vector<std::string> words = captures(code, R"((\w+))");
  const std::set<std::string> documented(words.begin(), words.end());

  const std::unique_ptr<FILE, int (*)(FILE*)> names(
      ::popen("awk -f test/support/public_names.awk $(find include -name '*.hpp')", "r"), ::pclose);
  std::size_t checked = 0;
  for (char name[200]; std::fscanf(names.get(), "%199s", name) == 1; ++checked) {
    BOOST_CHECK_MESSAGE(documented.contains(std::strrchr(name, ':') + 1), name << " is in no page");
  }
  BOOST_CHECK_GT(checked, 150U);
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

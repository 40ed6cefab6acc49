// The files of the source tree and the pages of the manual, for the tests that read them.
#pragma once

#include <algorithm>
#include <filesystem>
#include <regex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"

namespace bloomery::test {

inline const std::filesystem::path root = BLOOMERY_SOURCE_FOLDER;

/// Returns the files at any depth below `folder`, which is relative to `root`.
inline std::vector<std::filesystem::path> files_in(
    const std::filesystem::path& folder, const std::set<std::filesystem::path>& extensions) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root / folder)) {
    if (extensions.contains(entry.path().extension())) files.push_back(entry.path());
  }
  return files;
}

inline std::vector<std::filesystem::path> pages() {
  std::vector<std::filesystem::path> all = files_in("docs", {".md"});
  all.push_back(root / "README.md");
  return all;
}

inline std::vector<std::filesystem::path> reference_pages() {
  std::vector<std::filesystem::path> all = files_in("docs/reference", {".md"});
  all.push_back(root / "docs/reference.md");
  return all;
}

/// Returns the first group of each match of `pattern`.
inline std::vector<std::string> captures(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1),
          std::sregex_token_iterator()};
}

/// Returns the page's blocks of C++.
inline std::vector<std::string> code_blocks(const std::filesystem::path& page) {
  constexpr std::string_view opening = "```cpp\n";
  const std::string text = contents_of(page);
  std::vector<std::string> blocks;
  for (std::size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    blocks.push_back(text.substr(at, text.find("```", at) - at));
  }
  return blocks;
}

/// In a synopsis, each `#include` line names the header of the declarations that follow it.
inline constexpr std::string_view synopsis_mark = "#include <bloomery/";

/// Tells a synopsis from an example.
inline bool is_synopsis(const std::filesystem::path& page, std::string_view code) {
  return code.starts_with(synopsis_mark) && std::ranges::count(reference_pages(), page) != 0;
}

}  // namespace bloomery::test

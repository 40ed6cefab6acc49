// Finds and runs the other implementations, for the tests and the benchmark.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <boost/algorithm/string/replace.hpp>

namespace bloomery::test {

/// What the command prints. Throws `std::runtime_error` if it fails.
inline std::string output_of(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& each : command) {
    line += '\'' + boost::replace_all_copy(each, "'", "'\\''") + "' ";
  }
  std::FILE* const pipe = ::popen(line.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot start " + line);
  std::string output;
  std::array<char, 4096> piece{};
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), pipe)) {
    output.append(piece.data(), count);
  }
  if (::pclose(pipe) != 0) throw std::runtime_error(line + "failed: " + output);
  return output;
}

inline bool is_on_path(const std::string& program) {
  return !output_of({"/bin/sh", "-c", "command -v \"$0\" || :", program}).empty();
}

/// Where GUAVA_JAR says, or else where Debian or Fedora put it.
inline std::filesystem::path guava_jar() {
  if (const char* const named = std::getenv("GUAVA_JAR")) return named;
  const std::filesystem::path fedora = "/usr/share/java/guava/guava.jar";
  return exists(fedora) ? fedora : "/usr/share/java/guava.jar";
}

/// Why `guava_output` cannot run here, if so.
inline std::optional<std::string> missing_for_guava() {
  if (!is_on_path("java") || !is_on_path("javac")) return "no JDK (java and javac) is on PATH";
  if (!exists(guava_jar())) return guava_jar().string() + " is missing; GUAVA_JAR names another";
  return std::nullopt;
}

/// Runs `java` with Guava on its class path.
inline std::string guava_output(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"java", "-cp", guava_jar().string()});
  return output_of(arguments);
}

}  // namespace bloomery::test

// Finds and runs the peer implementations, Guava and DuckDB, for the tests and the benchmark.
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

/// Runs `command`, and returns its standard output. Throws `std::runtime_error` if it fails.
inline std::string output_of(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& argument : command) {
    line += '\'' + boost::replace_all_copy(argument, "'", "'\\''") + "' ";
  }
  std::FILE* const pipe = ::popen(line.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot start " + line);
  std::string output;
  std::array<char, 4096> buffer{};
  while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), pipe)) {
    output.append(buffer.data(), count);
  }
  if (::pclose(pipe) != 0) throw std::runtime_error(line + "failed: " + output);
  return output;
}

inline bool is_on_path(const std::string& program) {
  return !output_of({"/bin/sh", "-c", "command -v \"$0\" || :", program}).empty();
}

/// Returns the path of Guava's jar: GUAVA_JAR, or else where Fedora or Debian installs it.
inline std::filesystem::path guava_jar() {
  if (const char* const from_environment = std::getenv("GUAVA_JAR")) return from_environment;
  const std::filesystem::path fedora = "/usr/share/java/guava/guava.jar";
  return exists(fedora) ? fedora : "/usr/share/java/guava.jar";
}

/// Returns why Guava cannot be run on this machine, or no value if it can.
inline std::optional<std::string> why_guava_is_unavailable() {
  if (!is_on_path("java") || !is_on_path("javac")) return "no JDK (java and javac) is on PATH";
  if (!exists(guava_jar())) return guava_jar().string() + " is missing; GUAVA_JAR names another";
  return std::nullopt;
}

/// Runs `java` with Guava on its class path, and returns its standard output.
inline std::string run_java_with_guava(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"java", "-cp", guava_jar().string()});
  return output_of(arguments);
}

}  // namespace bloomery::test

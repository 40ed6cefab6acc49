// The KEYS of a command line: files, or standard input, read a batch of keys at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lines.hpp"

namespace bloomery::cli {

class key_files {
 public:
  /// No name, or "-", is standard input. Throws at once if a file is missing or unreadable.
  explicit key_files(std::vector<std::string> names);

  /// Passes on keys as soon as their lines have come. A line that is no key, or whose key `use`
  /// refuses with `bad_key`, throws an error that names its file and number.
  void for_each_batch(const std::function<void(key_batch)>& use) const;

 private:
  std::vector<std::string> names_;
  std::optional<std::uint64_t> total_bytes_ = 0;
};

}  // namespace bloomery::cli

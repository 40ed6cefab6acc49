// Waits for what a running command does.
#pragma once

#include <chrono>
#include <concepts>
#include <string>
#include <thread>

#include "process.hpp"

namespace bloomery::test {

/// Returns whether the condition comes to hold within a minute.
template <std::predicate Condition>
bool eventually(Condition holds) {
  for (int round = 0; round < 6000 && !holds(); ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return holds();
}

/// Reads until nothing has come for that long, or the other end is closed.
inline std::string read_to_end(const channel& from, int milliseconds = 60'000) {
  std::string all;
  for (std::string more; !(more = from.outlet.read(milliseconds)).empty();) all += more;
  return all;
}

}  // namespace bloomery::test

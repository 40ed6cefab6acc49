// filters_bench [--quick] [GROUP...]: all groups if none is named.
#include <algorithm>
#include <iostream>
#include <string_view>
#include <vector>

#include "bloomery/kernel.hpp"
#include "harness.hpp"
#include "tables.hpp"

int main(int argc, char** argv) {
  namespace bench = bloomery::bench;
  std::vector<std::string_view> groups(argv + 1, argv + argc);
  std::erase_if(groups, [](std::string_view argument) { return argument.starts_with("--"); });
  const auto wanted = [&](std::string_view name) {
    return groups.empty() || std::find(groups.begin(), groups.end(), name) != groups.end();
  };
  bench::start(argc, argv);
  std::cout << "Kernel: " << bloomery::kernel_name() << std::endl;
  if (wanted("integers")) bench::integers_against_boost();
  if (wanted("low-rate")) bench::low_rate_against_boost();
  if (wanted("urls")) bench::urls_against_boost();
  if (wanted("patterns")) bench::evenly_spaced_integers();
  if (wanted("prefetch")) bench::prefetch_against_batches();
  if (wanted("construction")) bench::construction();
  if (wanted("textbook")) bench::against_textbook();
  if (wanted("threads")) bench::threads_and_sweeps();
  if (wanted("any")) bench::erased_against_known();
  if (wanted("compact")) bench::compact_against_others();
  if (wanted("loading")) bench::compact_loading();
}

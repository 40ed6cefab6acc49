// write_files GOLDEN OUT: builds the catalogue's filters from GOLDEN/keys.txt and saves them in
// OUT. It needs no compiled Boost library, so that it also builds for other CPUs.
#include <iostream>

#include "bloomery/io/file.hpp"
#include "bloomery/kernel/selection.hpp"
#include "catalogue.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return std::cerr << "usage: write_files GOLDEN OUT\n", 2;
  const std::filesystem::path out = argv[2];
  std::filesystem::create_directories(out);
  bloomery::test::for_each_golden(argv[1], [&](const std::string& name, const auto& filter) {
    bloomery::save(filter, out / (name + ".bloom"));
  });
  std::cout << "written with the " << bloomery::kernel_name() << " kernel\n";
}

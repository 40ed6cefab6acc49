// write_files GOLDEN OUT: builds the catalogue's filters from GOLDEN/keys.txt and saves them in
// OUT/v1 to OUT/v4. It needs no compiled Boost library, so that it also builds for other CPUs.
#include <iostream>
#include <optional>
#include <type_traits>

#include "bloomery/attach.hpp"
#include "bloomery/file.hpp"
#include "bloomery/kernel.hpp"
#include "catalogue_v4.hpp"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: write_files GOLDEN OUT\n";
    return 2;
  }
  const std::filesystem::path out = argv[2];
  const auto into = [&](const char* version) {
    std::filesystem::create_directories(out / version);
    return [&, version](const std::string& name, const auto& filter, const auto&... /*held*/) {
      bloomery::save(filter, out / version / (name + ".bloom"));
    };
  };
  bloomery::test::for_each_golden(argv[1], into("v1"));
  bloomery::test::for_each_golden_v2(argv[1], into("v2"));
  bloomery::test::for_each_golden_v3(argv[1], into("v3"));
  bloomery::test::for_each_compact_v4(argv[1], into("v4"));
  bloomery::test::for_each_golden_v4(argv[1], into("v4"));
  bloomery::test::for_each_bare(argv[1], [&](const std::string& name, const auto& filter) {
    bloomery::write_file(out / "v3" / (name + ".bare"),
                         [&](const bloomery::byte_sink& sink) { sink(bare_bytes(filter)); });
  });
  bloomery::test::for_each_log(argv[1],
                               [&](const std::string& name, const auto& empty, auto change) {
                                 // A log's bytes differ with its random salt, so this keeps what a
                                 // replay makes of them.
                                 using filter = std::remove_cvref_t<decltype(empty)>;
                                 const std::filesystem::path path = out / "v3" / (name + ".bloom");
                                 bloomery::save(empty, path);
                                 std::optional attached = bloomery::attach<filter>(path);
                                 change(*attached);
                                 const auto replayed = bloomery::load<filter>(path);
                                 attached.reset();
                                 bloomery::save(replayed, path);
                               });
  std::cout << "written with the " << bloomery::kernel_name() << " kernel\n";
}

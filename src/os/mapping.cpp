// Creates memory mappings through Boost.Interprocess, which covers every system. Syncing them is in
// file_posix.cpp and file_windows.cpp, beside the syncing of files.
#include "mapping.hpp"

#include <boost/interprocess/mapped_region.hpp>

#include "io_error.hpp"

namespace bloomery::detail::os {
namespace {

namespace interprocess = boost::interprocess;

/// Presents an open file as Boost's MemoryMappable concept.
struct mappable_file {
  [[nodiscard]] interprocess::mapping_handle_t get_mapping_handle() const noexcept {
    return {handle, false};
  }

  native_handle handle;
};

}  // namespace

mapping map(const file& source, access_mode mode) {
  try {
    const auto region = std::make_shared<interprocess::mapped_region>(
        mappable_file{source.handle()},
        mode == access_mode::read_only ? interprocess::read_only : interprocess::read_write);
    return {{static_cast<std::byte*>(region->get_address()), region->get_size()}, region};
  } catch (const interprocess::interprocess_exception& error) {
    fail_io(std::error_code(static_cast<int>(error.get_native_error()), std::system_category()),
            "map", source.name());
  }
}

std::size_t page_size() noexcept { return interprocess::mapped_region::get_page_size(); }

}  // namespace bloomery::detail::os

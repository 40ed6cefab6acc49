// Loads or maps a filter file, and reads it again if a writer changed it meanwhile.
#include "filter_files.hpp"

#include <functional>

#include "../system/file_lock.hpp"
#include "../terminal/progress.hpp"
#include "bloomery/detail/any/registry.hpp"
#include "bloomery/file.hpp"
#include "optional_parts.hpp"

namespace bloomery::cli {
namespace {

/// A file up to this size is loaded even for queries, which are faster on the heap's huge pages.
constexpr std::uint64_t max_unmapped_bytes = std::uint64_t{16} << 20;

/// Passes the file's bytes to `parse`, and puts the file's name in front of any `format_error`.
/// Calls `parse` again if it threw that error while a writer was changing the file.
void parse_file(const std::string& path, const std::function<void(const byte_source&)>& parse) {
  check_is_path(path);
  const auto parse_with_progress = [&] {
    const byte_source file = file_lock::source_of(path);
    progress meter("loading", file.size_bytes);
    const auto read_and_count = [&](std::span<std::byte> buffer) {
      const std::size_t count = file.read(buffer);
      meter.advance(count);
      return count;
    };
    parse({read_and_count, file.size_bytes});
  };
  try {
    detail::retry_while_changing(path, parse_with_progress);
  } catch (const format_error& error) {
    detail::fail<format_error>(path, ": ", error.what());
  }
}

}  // namespace

native_file read_native(const std::string& path, intent use) {
  native_file file;
  parse_file(path, [&](const byte_source& source) {
    image_reader reader(source);
    file.has_cell_checksums = reader.sealed();
    if (use == intent::load || reader.logged() ||
        source.size_bytes.value_or(0) <= max_unmapped_bytes) {
      file.filter = detail::load_filter(reader);
    } else {
      file.watch = std::make_unique<overwrite_watch>(path);
      // Verify the checksums by streaming the file. Verifying them through the mapping would make
      // every page of it resident.
      reader.skip_rest();
      file.filter = detail::map_filter(path);
    }
    file.logged = reader.logged();
  });
  return file;
}

std::shared_ptr<file_filter> read_filter_file(const location& where) {
  check_options_agree(where);
  if (where.format == file_format::native) return read_native(where.name).filter;
  std::shared_ptr<file_filter> filter;
  parse_file(where.name, [&](const byte_source& source) { filter = read_foreign(where, source); });
  return filter;
}

}  // namespace bloomery::cli

// Reads filter files, with a progress meter, and with errors that name the file.
#pragma once

#include <memory>
#include <string>

#include "../system/overwrite_watch.hpp"
#include "bloomery/detail/any/local_filter.hpp"
#include "location.hpp"

namespace bloomery::cli {

using detail::digest_filter;
using detail::file_filter;
using detail::local_filter;

/// What the command will do with a filter that it opens.
enum class intent {
  /// It needs all of the cells in memory, and may change them.
  load,
  /// It only looks keys up, so a large file is verified and then memory-mapped.
  query,
};

/// A file in Bloomery's own format, which has been read.
struct native_file {
  std::shared_ptr<local_filter> filter;
  /// The cells have a checksum, which those of an attached file do not.
  bool has_cell_checksums = true;
  /// A log of changes followed the filter, and has been replayed.
  bool logged = false;
  /// Is null unless the filter's cells are a mapping of the file.
  std::unique_ptr<overwrite_watch> watch{};
};

/// Reads a file in Bloomery's own format, whatever its kind, key type and hasher.
[[nodiscard]] native_file read_native(const std::string& path, intent use = intent::load);

/// Reads a file in the format that `where` gives, native or foreign.
[[nodiscard]] std::shared_ptr<file_filter> read_filter_file(const location& where);

}  // namespace bloomery::cli

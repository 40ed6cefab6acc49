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
  /// The command needs all of the cells in memory, and may change them.
  load,
  /// The command only looks keys up, so a large file is verified and then memory-mapped. A file
  /// with a log is still loaded, since the log has to be replayed.
  query,
};

/// A file in Bloomery's own format, which has been read.
struct native_file {
  std::shared_ptr<local_filter> filter;
  /// False if the cells have no checksum, because processes update them in place through a shared
  /// mapping, or did so until they crashed. The cells of a file with a log do have one.
  bool has_cell_checksums = true;
  /// Whether the file may have a write-ahead log after the filter. Any records there have been
  /// replayed into `filter`.
  bool logged = false;
  /// Is null unless the filter's cells are a mapping of the file.
  std::unique_ptr<overwrite_watch> watch{};
};

/// Reads a file in Bloomery's own format. It may hold any built-in kind, with any key type and
/// hasher.
[[nodiscard]] native_file read_native(const std::string& path, intent use = intent::load);

/// Reads a file in the format that `where` gives, native or foreign.
[[nodiscard]] std::shared_ptr<file_filter> read_filter_file(const location& where);

}  // namespace bloomery::cli

// Creates or opens the filter at a location: a native file, a foreign file, or a filter in Redis.
#pragma once

#include <memory>
#include <string>

#include "bloomery/detail/any/registry.hpp"
#include "filter_files.hpp"
#include "location.hpp"

namespace bloomery::cli {

/// Creates an empty filter. With `if_exists::refuse`, throws `name_taken` if the name is in use, or
/// `std::system_error` if a file of that name appears while the new one is being written.
void create_filter(const location& where, const detail::filter_request& request,
                   if_exists existing);

/// Creates an empty native filter, and returns true. Returns false if the name is in use, even if
/// another command has taken it only just now.
bool create_if_missing(const std::string& name, const detail::filter_request& request);

/// A filter that is open for reading.
struct opened_filter {
  std::shared_ptr<const digest_filter> filter;
  // See `native_file`. A foreign filter, or one in Redis, leaves these two at their defaults.
  bool has_cell_checksums = true;
  std::unique_ptr<overwrite_watch> watch{};
};

[[nodiscard]] opened_filter open_filter(const location& where, intent use = intent::load);

}  // namespace bloomery::cli

// Tells URLs from paths, and checks the options that describe a location.
#include "location.hpp"

#include <stdexcept>

#include "bloomery/error.hpp"

namespace bloomery::cli {

bool is_url(std::string_view name) {
  const std::size_t scheme_end = name.find("://");
  return scheme_end != std::string_view::npos && name.find('/') == scheme_end + 1;
}

void check_is_path(const std::string& name) {
  if (is_url(name))
    detail::fail<std::invalid_argument>(name, " is a URL, but a file is needed here");
}

void check_options_agree(const location& where) {
  if (where.format != file_format::native && where.keys == key_type::integer) {
    throw std::invalid_argument(
        "Guava and Parquet hash each width of integer differently: give --key-type int or long");
  }
  if (where.format != file_format::native && is_url(where.name)) {
    throw std::invalid_argument("--format is for files; Redis holds Bloomery's own filters");
  }
  if (where.expires_in && !is_url(where.name)) {
    throw std::invalid_argument("--expire is for a filter in Redis; with --ttl, each key expires");
  }
  if (where.format == file_format::native && where.offset) {
    throw std::invalid_argument("--offset needs --format parquet or guava");
  }
}

}  // namespace bloomery::cli

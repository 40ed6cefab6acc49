#include "store.hpp"

#include <stdexcept>
#include <utility>

namespace bloomery::cli {

void check_options_agree(const location& where) {
  if (where.format == file_format::native && where.keys != key_type::string) {
    throw std::invalid_argument(
        "--key-type needs --format guava or parquet; in Bloomery's own format, keys are strings");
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

void create_filter(const location& where, const detail::filter_request& wanted,
                   if_exists existing) {
  check_options_agree(where);
  if (is_url(where.name)) return create_shared(where, wanted, existing);
  destination file(where.name, existing);
  file.save(where.format == file_format::native ? *detail::make_filter(wanted)
                                                : *make_foreign(where, wanted));
}

bool create_if_missing(const std::string& name, const detail::filter_request& wanted) {
  try {
    create_filter({name}, wanted, if_exists::refuse);
    return true;
  } catch (const name_taken&) {
    return false;
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::file_exists) throw;
    return false;
  }
}

opened_filter open_filter(const location& where, bool may_map) {
  check_options_agree(where);
  if (is_url(where.name)) return {open_shared(where.name)};
  if (where.format == file_format::native) return read_native(where.name, may_map);
  filter_ptr held;
  read_filter_file(where.name,
                   [&](const byte_source& bytes) { held = read_foreign(where, bytes); });
  return {std::move(held)};
}

}  // namespace bloomery::cli

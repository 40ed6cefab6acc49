// Chooses between a native file, a foreign file and Redis.
#include "open_filter.hpp"

#include <system_error>
#include <utility>

#include "key_hasher.hpp"
#include "optional_parts.hpp"
#include "output_file.hpp"

namespace bloomery::cli {

void create_filter(const location& where, const detail::filter_request& request,
                   if_exists existing) {
  check_options_agree(where);
  if (is_url(where.name)) return create_in_redis(where, request, existing);
  output_file file(where.name, existing);
  if (where.format == file_format::native) return file.save(*detail::make_filter(request));
  file.save(*make_foreign(where, request));
}

bool create_if_missing(const std::string& name, const detail::filter_request& request) {
  try {
    create_filter({name}, request, if_exists::refuse);
    return true;
  } catch (const name_taken&) {
    return false;
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::file_exists) throw;
    return false;
  }
}

opened_filter open_filter(const location& where, intent use) {
  check_options_agree(where);
  if (where.format != file_format::native) return {read_filter_file(where)};
  opened_filter opened;
  if (is_url(where.name)) {
    opened.filter = open_in_redis(where.name);
  } else {
    native_file file = read_native(where.name, use);
    opened = {std::move(file.filter), file.has_cell_checksums, std::move(file.watch)};
  }
  check_key_type_agrees(*opened.filter, where);
  return opened;
}

}  // namespace bloomery::cli

#include "store.hpp"

#include <stdexcept>

#include "features.hpp"
#include "filter_files.hpp"
#include "foreign_filter.hpp"
#include "redis_filter.hpp"

namespace bloomery::cli {
namespace {

void check_options_agree(const location& where) {
  if (where.format == file_format::native && where.keys != key_type::string) {
    throw std::invalid_argument(
        "--key-type needs --format guava or parquet; in Bloomery's own format, keys are strings");
  }
  if (where.format != file_format::native && is_url(where.name)) {
    throw std::invalid_argument("--format is for files; Redis holds Bloomery's own filters");
  }
}

std::unique_ptr<file_handle> make_local(const location& where, const descriptor& recipe) {
  if (where.format == file_format::native)
    return std::make_unique<native_filter<line_filter>>(make_native(recipe));
  if constexpr (has_interop) return make_foreign(where, recipe.capacity, recipe.error_rate);
  lack_interop();
}

template <stored_filter Filter>
std::unique_ptr<file_handle> read_native(const byte_source& source) {
  return std::make_unique<native_filter<Filter>>(detail::file_form<Filter>::read(source));
}

std::unique_ptr<file_handle> read_local(const location& where, purpose use,
                                        const byte_source& source) {
  if (where.format == file_format::native) {
    return use == purpose::keys ? read_native<line_filter>(source)
                                : read_native<whole_filter>(source);
  }
  if constexpr (has_interop) return read_foreign(where, source);
  lack_interop();
}

std::unique_ptr<file_handle> load_local(const location& where, purpose use) {
  std::unique_ptr<file_handle> filter;
  read_filter_file(where.name,
                   [&](const byte_source& source) { filter = read_local(where, use, source); });
  return filter;
}

}  // namespace

void create_filter(const location& where, const descriptor& recipe, if_exists existing) {
  check_options_agree(where);
  if (is_url(where.name)) {
    if constexpr (has_redis) return create_shared(where.name, recipe, existing);
    lack_redis();
  }
  const destination file(where.name, existing);
  file.save(*make_local(where, recipe));
}

std::unique_ptr<filter_handle> open_filter(const location& where, purpose use) {
  check_options_agree(where);
  if (!is_url(where.name)) return load_local(where, use);
  if constexpr (has_redis) return open_shared(where.name, use);
  lack_redis();
}

void change_filter(const location& where, const std::function<void(filter_handle&)>& change) {
  if (is_url(where.name)) return change(*open_filter(where, purpose::keys));
  check_options_agree(where);
  const file_lock lock(where.name);
  const std::unique_ptr<file_handle> filter = load_local(where, purpose::keys);
  change(*filter);
  save_filter(*filter, where.name, if_exists::replace);
}

}  // namespace bloomery::cli

// The command's access to filters in Redis, in a build with BLOOMERY_REDIS.
#include <set>
#include <system_error>

#include "../terminal/console.hpp"
#include "bloomery/detail/redis/lease.hpp"
#include "bloomery/detail/redis/remote_filter.hpp"
#include "bloomery/redis/error.hpp"
#include "bloomery/redis/management.hpp"
#include "optional_parts.hpp"
#include "output_file.hpp"

namespace bloomery::cli {
namespace {

/// Parses a URL, and warns once if its path looks like a database number and not a filter's name.
redis::address parse_url(const std::string& url) {
  redis::address where(url);
  static std::set<std::string> warned;
  if (const std::string hint = detail::database_hint(where);
      !hint.empty() && url.find("db=") == std::string::npos && warned.insert(url).second) {
    warn("in ", url, ' ', hint);
  }
  return where;
}

std::shared_ptr<detail::remote_filter> open_any_kind(const std::string& url) {
  const redis::address where = parse_url(url);
  const descriptor stored = redis::read_descriptor(where);
  return detail::open_remote(where, detail::remote_type::of_built_in(stored), stored);
}

}  // namespace

void create_in_redis(const location& where, const detail::filter_request& request,
                     if_exists existing) {
  const detail::registered_kind& kind = detail::kind_of(request);
  detail::check_redis_can_keep(kind);
  const descriptor planned = kind.plan(request).description;
  try {
    detail::create_remote(
        parse_url(where.name), detail::remote_type::of_built_in(planned), planned,
        existing == if_exists::replace ? redis::if_taken::replace : redis::if_taken::refuse,
        where.expires_in);
  } catch (const std::system_error& error) {
    if (error.code() != redis::errc::exists) throw;
    refuse_to_replace(where.name);
  }
}

std::shared_ptr<detail::digest_filter> open_in_redis(const std::string& url) {
  return open_any_kind(url);
}

void push_to_redis(const detail::local_filter& filter, const location& where) {
  const redis::address address = parse_url(where.name);
  const descriptor description = filter.describe();
  detail::create_remote(address, detail::remote_type::of_built_in(description), description,
                        redis::if_taken::replace, where.expires_in, filter.slice_words());
}

std::unique_ptr<detail::local_filter> pull_from_redis(const std::string& url) {
  using owned = storage::owned<>;
  return detail::download_as<owned>(
      *open_any_kind(url),
      [](const descriptor& stored, const detail::section_source<owned>& sections) {
        return detail::restore_filter(stored, sections);
      });
}

void drop_from_redis(const std::string& url) {
  if (!redis::drop(parse_url(url), redis::strays::swept))
    throw std::system_error(redis::errc::not_found, url);
}

std::unique_ptr<detail::digest_lease> make_lease(const std::string& url, std::string_view purpose) {
  return std::make_unique<detail::lease>(url, purpose);
}

}  // namespace bloomery::cli

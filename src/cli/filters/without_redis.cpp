// Takes the place of redis_filter.cpp in a build without BLOOMERY_REDIS.
#include <stdexcept>

#include "optional_parts.hpp"

namespace bloomery::cli {
namespace {

[[noreturn]] void fail_without_redis() {
  throw std::runtime_error("this build lacks Redis; -DBLOOMERY_REDIS=ON adds it");
}

}  // namespace

void create_in_redis(const location& /*where*/, const detail::filter_request& /*request*/,
                     if_exists /*existing*/) {
  fail_without_redis();
}
std::shared_ptr<detail::digest_filter> open_in_redis(const std::string& /*url*/) {
  fail_without_redis();
}
void push_to_redis(const detail::local_filter& /*filter*/, const location& /*where*/) {
  fail_without_redis();
}
std::unique_ptr<detail::local_filter> pull_from_redis(const std::string& /*url*/) {
  fail_without_redis();
}
void drop_from_redis(const std::string& /*url*/) { fail_without_redis(); }
std::unique_ptr<detail::digest_lease> make_lease(const std::string& /*url*/,
                                                 std::string_view /*purpose*/) {
  fail_without_redis();
}

}  // namespace bloomery::cli

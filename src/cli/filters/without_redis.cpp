// What takes the place of redis_filter.cpp in a build without BLOOMERY_REDIS.
#include "../commands/commands.hpp"
#include "store.hpp"

namespace bloomery::cli {
namespace {

[[noreturn]] void lack() {
  throw std::runtime_error("this build lacks Redis; -DBLOOMERY_REDIS=ON adds it");
}

}  // namespace

void create_shared(const location& /*where*/, const detail::filter_request& /*wanted*/, if_exists) {
  lack();
}
filter_ptr open_shared(const std::string& /*url*/) { lack(); }
line_lease lease_shared(const std::string& /*url*/) { lack(); }
exit_status push(const arguments& /*given*/) { lack(); }
exit_status pull(const arguments& /*given*/) { lack(); }
exit_status drop(const arguments& /*given*/) { lack(); }

}  // namespace bloomery::cli

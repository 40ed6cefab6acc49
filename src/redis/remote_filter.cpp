// Opens or creates a filter in Redis, as a `logged_session` if it is a compact filter and otherwise
// as a `sharded_session`.
#include "bloomery/detail/redis/remote_filter.hpp"

#include "logged/logged_session.hpp"
#include "sharded/sharded_session.hpp"

namespace bloomery::detail {
namespace {

std::shared_ptr<redis::session> make_session(const redis::address& where, const remote_type& type,
                                             const descriptor& description) {
  if (redis::is_logged(description)) {
    return std::make_shared<redis::logged_session>(where, type, description);
  }
  return std::make_shared<redis::sharded_session>(where, type, description);
}

}  // namespace

std::shared_ptr<remote_filter> open_remote(const redis::address& where, const remote_type& type,
                                           const descriptor& expected) {
  std::shared_ptr<redis::session> filter = make_session(where, type, expected);
  filter->open();
  return filter;
}

std::shared_ptr<remote_filter> create_remote(const redis::address& where, const remote_type& type,
                                             const descriptor& description, redis::if_taken taken,
                                             std::optional<std::chrono::milliseconds> expires_in,
                                             std::span<const std::span<const word>> words) {
  std::shared_ptr<redis::session> filter = make_session(where, type, description);
  filter->create(taken, expires_in, words);
  return filter;
}

}  // namespace bloomery::detail

// From a location to its filter: a native file, a foreign file or a Redis server.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include <boost/container/vector.hpp>

#include "bloomery/detail/kinds.hpp"
#include "filter_files.hpp"
#include "key_hasher.hpp"
#include "location.hpp"

namespace bloomery::cli {

/// Throws `std::invalid_argument` for options that do not suit the place or each other.
void check_options_agree(const location& where);

void create_filter(const location& where, const detail::filter_request& wanted, if_exists existing);

/// False if there is a filter of that name, also one that another command has just made.
bool create_if_missing(const std::string& name, const detail::filter_request& wanted);

/// A file's filter in memory, or one on a server. `may_map` is as for `read_native`.
[[nodiscard]] opened_filter open_filter(const location& where, bool may_map = false);

/// Room for the answers to one batch after another.
class answer_room {
 public:
  [[nodiscard]] std::span<bool> operator()(std::size_t count) {
    answers_.resize(count);
    return {answers_.data(), count};
  }

 private:
  boost::container::vector<bool> answers_;  // The standard one has no array of bool.
};

// The optional parts. In a build without their library, each throws an error that says so.

[[nodiscard]] filter_ptr make_foreign(const location& where, const detail::filter_request& wanted);
[[nodiscard]] filter_ptr read_foreign(const location& where, const byte_source& source);

/// Takes no memory for the cells here.
void create_shared(const location& where, const detail::filter_request& wanted, if_exists existing);
[[nodiscard]] filter_ptr open_shared(const std::string& url);

/// Waits until no other worker is printing any of the lines, and keeps others from doing so until
/// its next call. It throws `stop_requested`.
using line_lease = std::function<void(std::span<const digest>)>;
[[nodiscard]] line_lease lease_shared(const std::string& url);

}  // namespace bloomery::cli

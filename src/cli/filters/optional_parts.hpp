// What the command needs from the optional interop and Redis libraries. foreign_filter.cpp and
// redis_filter.cpp implement these functions. In a build that lacks a library, without_interop.cpp
// or without_redis.cpp defines that library's functions to throw an error that names the build
// option.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "bloomery/detail/any/registry.hpp"
#include "bloomery/detail/redis/lease.hpp"
#include "key_hasher.hpp"
#include "location.hpp"

namespace bloomery::cli {

// Guava's and Parquet's formats. `where.format` says which.

/// Uses only the request's capacity and error rate.
[[nodiscard]] std::unique_ptr<detail::file_filter> make_foreign(
    const location& where, const detail::filter_request& request);
[[nodiscard]] std::unique_ptr<detail::file_filter> read_foreign(const location& where,
                                                                const byte_source& source);
/// Returns the format's own hash function for the key type `where.keys`.
[[nodiscard]] batch_hasher foreign_hasher(const location& where);

// Redis.

/// Creates an empty filter without allocating its cells locally. With `if_exists::refuse`, throws
/// `name_taken` if the name is in use.
void create_in_redis(const location& where, const detail::filter_request& request,
                     if_exists existing);
[[nodiscard]] std::shared_ptr<detail::digest_filter> open_in_redis(const std::string& url);

/// Replaces the filter at `where` by a copy of `filter`.
void push_to_redis(const detail::local_filter& filter, const location& where);
[[nodiscard]] std::unique_ptr<detail::local_filter> pull_from_redis(const std::string& url);
/// Deletes the filter, and any shards that a client left behind by dying while it created them.
/// Throws `std::system_error` if there was nothing to delete.
void drop_from_redis(const std::string& url);

/// Returns a `detail::lease`, with which the processes that share a filter in Redis take turns.
[[nodiscard]] std::unique_ptr<detail::digest_lease> make_lease(const std::string& url,
                                                               std::string_view purpose);

}  // namespace bloomery::cli

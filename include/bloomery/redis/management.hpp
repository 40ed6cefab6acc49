// Calls on a filter in Redis that need no knowledge of its type: describe, delete and expire it.
//
// Each is safe on any thread. A failure of a server or of the network throws `std::system_error`
// with a `redis::errc`. A name that holds damaged or foreign data throws `format_error`.
#pragma once

#include <chrono>
#include <optional>

#include "bloomery/descriptor.hpp"
#include "bloomery/redis/address.hpp"

namespace bloomery::redis {

/// Returns the descriptor of the filter at `where`, without reading its cells. So each
/// `slice_descriptor::load` leaves out the keys that have been inserted in Redis. Throws
/// `errc::not_found` if there is no such filter.
[[nodiscard]] descriptor read_descriptor(const address& where);

/// Whether `drop` also looks for *strays*: shards (the Redis keys that hold cells) which belong to
/// no filter, because the client that was creating them died. Finding them scans every Redis key on
/// the servers.
enum class strays : bool { left, swept };

/// Deletes the filter, and returns false if it found neither a filter nor a stray. Clients that
/// have the filter open get `errc::lost`. A drop that failed midway can be repeated. If the name
/// alone was evicted, this scans for the filter's shards; see `client_options::scan_for_orphans`.
bool drop(const address& where, strays fate = strays::left);

/// Has Redis delete the filter after `lifetime`, with any slices that the filter adds until then.
/// `std::nullopt` removes the time limit. Returns false if there is no such filter.
bool expire(const address& where, std::optional<std::chrono::milliseconds> lifetime);

}  // namespace bloomery::redis

// A snapshot: the state that replaying a compact filter's log has reached at some position. It is
// stored as the filter's file image, with the receipts as one more section.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "bloomery/detail/redis/remote_filter.hpp"
#include "receipts.hpp"

namespace bloomery::redis {

struct snapshot {
  detail::compact_copy filter;
  receipt_book receipts{};
};

/// Restores a client's copy from a stored filter of any key type. The copy always has tables, and
/// so changes exactly as that of a client of release 1.2 does.
[[nodiscard]] detail::compact_copy restore_copy(
    descriptor stored, const std::function<storage::owned<>(std::size_t)>& read_section);

/// Returns the stored form of the filter that has this `description` and these `tables`.
[[nodiscard]] std::vector<word> encode_snapshot(descriptor description,
                                                std::vector<std::span<const word>> tables,
                                                const receipt_book& receipts);

/// Decodes `image`. An empty image stands for a new filter with the settings in `description`.
/// Throws `format_error` if it is damaged.
[[nodiscard]] snapshot decode_snapshot(const descriptor& description, std::span<const word> image);

}  // namespace bloomery::redis

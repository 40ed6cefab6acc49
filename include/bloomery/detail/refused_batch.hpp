// The exception that a growing core throws if it can grow no further in the middle of a chunk. It
// tells a write-ahead log which digests were inserted, so that the log records exactly those.
#pragma once

#include <bitset>
#include <cstddef>
#include <functional>
#include <span>
#include <stdexcept>

#include <boost/config.hpp>

#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/digest.hpp"

namespace bloomery::detail {

/// After this is thrown, the filter is as if it had been given only the `finished` digests of the
/// chunk. To any caller but a log, it is the `std::length_error` that caused it.
///
/// Its members are inline: the class has to be visible for `catch`, so a user's shared library
/// would export any that were not.
class BOOST_SYMBOL_VISIBLE refused_batch : public std::length_error {
 public:
  /// A bit for each position in a chunk.
  using positions = std::bitset<kernel::chunk_size>;

  refused_batch(const std::length_error& cause, std::span<const digest> chunk,
                const positions& finished) noexcept
      : std::length_error(cause), chunk_(chunk), finished_(finished) {}

  /// For a core that inserts in order, and has finished the first `finished_count` digests.
  refused_batch(const std::length_error& cause, std::span<const digest> chunk,
                std::size_t finished_count) noexcept
      : refused_batch(cause, chunk, ~(~positions() << finished_count)) {}

  /// Returns whether `finished` refers to `chunk`. It may refer to another chunk, such as a part
  /// that a user's core passed to an inner filter.
  [[nodiscard]] bool is_of(std::span<const digest> chunk) const noexcept {
    return chunk.data() == chunk_.data() && chunk.size() == chunk_.size();
  }

  [[nodiscard]] const positions& finished() const noexcept { return finished_; }

 private:
  std::span<const digest> chunk_;
  positions finished_;
};

/// Calls `insert`, which inserts `chunk` in order and keeps `finished_count` up to date. Rethrows a
/// `std::length_error` from `insert` as a `refused_batch`.
void insert_in_order(std::span<const digest> chunk, const std::size_t& finished_count,
                     const std::function<void()>& insert);

}  // namespace bloomery::detail

// How a core that meets a limit within a batch tells a log which keys it has inserted.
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

/// The filter is as if it had been given only the `finished` digests of a chunk.
class BOOST_SYMBOL_VISIBLE refused_batch : public std::length_error {
 public:
  using positions = std::bitset<kernel::chunk_size>;

  refused_batch(const std::length_error& cause, std::span<const digest> chunk,
                const positions& finished) noexcept
      : std::length_error(cause), chunk_(chunk), finished_(finished) {}

  /// For a core that inserts in order, and has finished so many.
  refused_batch(const std::length_error& cause, std::span<const digest> chunk,
                std::size_t finished) noexcept
      : refused_batch(cause, chunk, ~(~positions() << finished)) {}

  /// False if the chunk was another, such as a part that a user's kind gave to an inner filter.
  [[nodiscard]] bool is_of(std::span<const digest> chunk) const noexcept {
    return chunk.data() == chunk_.data() && chunk.size() == chunk_.size();
  }
  [[nodiscard]] const positions& finished() const noexcept { return finished_; }

 private:
  std::span<const digest> chunk_;
  positions finished_;
};

/// Calls `insert`, which goes through `chunk` in order and keeps its position in `finished`. A
/// `std::length_error` comes out as a `refused_batch`.
void insert_in_order(std::span<const digest> chunk, const std::size_t& finished,
                     const std::function<void()>& insert);

}  // namespace bloomery::detail

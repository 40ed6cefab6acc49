// Reports which digests of a chunk were inserted before a core reached a limit.
#include "bloomery/detail/refused_batch.hpp"

namespace bloomery::detail {

refused_batch::refused_batch(const std::length_error& cause, std::span<const digest> chunk,
                             const positions& finished) noexcept
    : std::length_error(cause), chunk_(chunk), finished_(finished) {}

refused_batch::refused_batch(const std::length_error& cause, std::span<const digest> chunk,
                             std::size_t finished_count) noexcept
    : refused_batch(cause, chunk, ~(~positions() << finished_count)) {}

bool refused_batch::is_of(std::span<const digest> chunk) const noexcept {
  return chunk.data() == chunk_.data() && chunk.size() == chunk_.size();
}

void insert_in_order(std::span<const digest> chunk, const std::size_t& finished_count,
                     const std::function<void()>& insert) {
  try {
    insert();
  } catch (const std::length_error& cause) {
    throw refused_batch(cause, chunk, finished_count);
  }
}

}  // namespace bloomery::detail

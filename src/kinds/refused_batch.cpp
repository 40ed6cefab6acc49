// Reports which digests of a chunk were inserted before a core reached a limit.
#include "bloomery/detail/refused_batch.hpp"

namespace bloomery::detail {

void insert_in_order(std::span<const digest> chunk, const std::size_t& finished_count,
                     const std::function<void()>& insert) {
  try {
    insert();
  } catch (const std::length_error& cause) {
    throw refused_batch(cause, chunk, finished_count);
  }
}

}  // namespace bloomery::detail

#include "bloomery/detail/refused_batch.hpp"

namespace bloomery::detail {

void insert_in_order(std::span<const digest> chunk, const std::size_t& finished,
                     const std::function<void()>& insert) {
  try {
    insert();
  } catch (const std::length_error& limit) {
    throw refused_batch(limit, chunk, finished);
  }
}

}  // namespace bloomery::detail

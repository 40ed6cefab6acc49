// Heap storage for a copy of an attached filter, whose original has its cells in a file.
#include <memory>

#include "bloomery/detail/attachment.hpp"

namespace bloomery::detail {

mapped_words::mapped_words(std::uint64_t bit_count) {
  const auto cells = std::make_shared<storage::owned<>>(bit_count);
  view::operator=({cells->words(), cells});
}

}  // namespace bloomery::detail

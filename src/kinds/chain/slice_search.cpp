// The members of `digest_selection` that do not depend on the type of the slices.
#include "bloomery/detail/chain/slice_search.hpp"

#include <algorithm>
#include <numeric>

namespace bloomery::detail {

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only `count_` elements are ever read.
digest_selection::digest_selection(std::span<const digest> chunk)
    : chunk_size_(chunk.size()), count_(chunk.size()) {
  std::copy(chunk.begin(), chunk.end(), digests_.begin());
  std::iota(positions_.begin(), positions_.begin() + count_, word{0});
}

void digest_selection::keep_where(const bool* flags, bool value) {
  count_ = kernel::checked_entry_points<kernel::chunk_calls>().keep_flagged(
      digests_.data(), positions_.data(), {flags, count_}, value);
}

void digest_selection::write_answers(bool value, bool* answers) const {
  if (answers == nullptr) return;
  std::fill_n(answers, chunk_size_, !value);
  for (const word position : std::span(positions_).first(count_)) answers[position] = value;
}

}  // namespace bloomery::detail

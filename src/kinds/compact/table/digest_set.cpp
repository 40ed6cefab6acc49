// Uniting, counting and validating the entries of digest sets.
#include "digest_set.hpp"

#include <algorithm>
#include <bit>

namespace bloomery::detail::compact {

entry_list unite_entries(std::span<const entry> left, std::span<const entry> right) {
  entry_list united(left.size() + right.size());
  std::ranges::merge(left, right, united.begin(), {}, &entry::bits, &entry::bits);
  std::size_t size = 0;
  for (const entry current : united) {
    if (size != 0 && united[size - 1].bits == current.bits) {
      united[size - 1].count |= current.count;
    } else {
      united[size++] = current;
    }
  }
  united.resize(size);
  return united;
}

std::uint64_t count_members(std::span<const entry> entries) noexcept {
  std::uint64_t members = 0;
  for (const entry& current : entries) members += static_cast<word>(std::popcount(current.count));
  return members;
}

void check_set_entries(std::span<const entry> entries) {
  for (const entry& current : entries) {
    if (current.length() != max_entry_length || current.count > (member_bit(0) | member_bit(1))) {
      fail_damaged("an entry of its digest set is not a whole digest");
    }
  }
}

}  // namespace bloomery::detail::compact

#include "bloomery/detail/chain/erase_ledger.hpp"

#include <algorithm>

#include "bloomery/detail/fields.hpp"
#include "bloomery/detail/fixed/slice_excess.hpp"

namespace bloomery::detail {

erase_ledger::erase_ledger(const descriptor& stored)
    : erases_since_retry(stored.erases_since_retry) {
  for (const digest hashed : stored.pending_erases)
    ++pending.try_emplace(pending.end(), hashed)->second;
  field_reader fields(stored_excess::of(stored).rest);
  if (fields.rest().empty()) return;

  const auto take_count = [&] {
    const auto count = fields.take<std::uint64_t>();
    if (count == 0) fail<format_error>("a pending erase or a note has a count of zero");
    return count;
  };
  for (auto& waiting : pending) waiting.second = take_count();
  while (!fields.rest().empty()) {
    const digest hashed{fields.take<std::uint64_t>()};
    const auto slice = fields.take<std::uint32_t>();
    if (slice >= stored.slices.size())
      fail<format_error>("a note names slice ", slice, " of ", stored.slices.size());
    notes.emplace_hint(notes.end(), hashed, note{slice, take_count()});
  }
}

void erase_ledger::describe(descriptor& result) const {
  constexpr std::uint64_t most_repeats = 16;
  const bool counted = !notes.empty() || std::ranges::any_of(pending, [](const auto& waiting) {
    return waiting.second > most_repeats;
  });
  result.erases_since_retry = erases_since_retry;
  for (const auto& [hashed, count] : pending) {
    result.pending_erases.insert(result.pending_erases.end(), counted ? 1 : count, hashed);
    if (counted) append_field(result.parameters, count);
  }
  for (const auto& [hashed, noted] : notes) {
    append_field(result.parameters, hashed.value);
    append_field(result.parameters, noted.slice);
    append_field(result.parameters, noted.inserts);
  }
}

std::uint64_t erase_ledger::pending_erases() const noexcept {
  std::uint64_t total = 0;
  for (const auto& waiting : pending) total += waiting.second;
  return total;
}

}  // namespace bloomery::detail

// Stores, loads and merges the notes and pending erases of a scalable counting filter.
//
// There are two stored forms. In the form that format 1 can hold, `descriptor::pending_erases`
// repeats a digest once for each of its pending erases, and there are no notes. In the other form,
// which is used only where needed, it lists each digest once. `descriptor::parameters` then ends
// with a count for each of those digests, followed by the notes.
#include "bloomery/detail/chain/erase_ledger.hpp"

#include <algorithm>

#include "bloomery/detail/fields.hpp"
#include "bloomery/detail/fixed/stored_full_counts.hpp"

namespace bloomery::detail {

erase_ledger::erase_ledger(const descriptor& stored)
    : erases_since_retry(stored.erases_since_retry) {
  for (const digest hashed : stored.pending_erases) {
    ++pending.try_emplace(pending.end(), hashed)->second;
  }
  // The parameters begin with the counts that are too large for their cells.
  field_reader fields(stored_full_counts::of(stored).rest);
  if (fields.rest().empty()) return;

  const auto take_count = [&] {
    const auto count = fields.take<std::uint64_t>();
    if (count == 0) fail<format_error>("a pending erase or a note has a count of zero");
    return count;
  };
  for (auto& [hashed, count] : pending) count = take_count();
  while (!fields.rest().empty()) {
    const digest hashed{fields.take<std::uint64_t>()};
    const auto slice = fields.take<std::uint32_t>();
    if (slice >= stored.slices.size()) {
      fail<format_error>("a note names slice ", slice, " of ", stored.slices.size());
    }
    notes.emplace_hint(notes.end(), hashed, note{slice, take_count()});
  }
}

void erase_ledger::describe(descriptor& result) const {
  constexpr std::uint64_t max_listed_repeats = 16;
  const bool uses_parameters =
      !notes.empty() || std::ranges::any_of(pending, [](const auto& entry) {
        return entry.second > max_listed_repeats;
      });
  result.erases_since_retry = erases_since_retry;
  for (const auto& [hashed, count] : pending) {
    result.pending_erases.insert(result.pending_erases.end(), uses_parameters ? 1 : count, hashed);
    if (uses_parameters) append_field(result.parameters, count);
  }
  for (const auto& [hashed, entry] : notes) {
    append_field(result.parameters, hashed.value);
    append_field(result.parameters, entry.slice);
    append_field(result.parameters, entry.inserts);
  }
}

std::uint64_t erase_ledger::pending_erases() const noexcept {
  std::uint64_t total = 0;
  for (const auto& [hashed, count] : pending) total += count;
  return total;
}

// The slices are merged by now, so this must not fail. It splices nodes, and allocates nothing.
std::uint64_t erase_ledger::heap_bytes() const noexcept {
  constexpr std::size_t tree_node_bytes = 4 * sizeof(void*);  // Three links and a colour.
  return pending.size() * (tree_node_bytes + sizeof(decltype(pending)::value_type)) +
         notes.size() * (tree_node_bytes + sizeof(decltype(notes)::value_type));
}

void erase_ledger::merge(erase_ledger other, std::span<const std::uint32_t> destinations,
                         std::size_t prepended_slices) {
  for (auto& [hashed, entry] : notes) entry.slice += static_cast<std::uint32_t>(prepended_slices);
  for (auto& [hashed, entry] : other.notes) entry.slice = destinations[entry.slice];
  notes.merge(other.notes);
  pending.merge(other.pending);  // Leaves in `other` the digests that both ledgers have.
  for (const auto& [hashed, count] : other.pending) pending[hashed] += count;
}

void erase_ledger::remove_slice(std::size_t index) {
  std::erase_if(notes, [index](const auto& entry) { return entry.second.slice == index; });
  for (auto& [hashed, entry] : notes) {
    if (entry.slice > index) --entry.slice;
  }
}

}  // namespace bloomery::detail

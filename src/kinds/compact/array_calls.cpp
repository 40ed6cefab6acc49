// The lookups, inserts and erases of a `compact_core` that has an entry array or is unallocated.
// They grow and shrink the array, and an insert turns it into tables once those are worth their
// memory.
//
// table/hash_table.hpp has a glossary of the terms.
#include <optional>
#include <utility>

#include "bloomery/detail/compact/compact_core.hpp"
#include "state/filter_root.hpp"

namespace bloomery::detail {

using namespace compact;

[[gnu::noinline]] bool compact_core::contains_in_array(digest hashed) const {
  const filter_root* const root = root_;
  bool found = false;
  const auto search = [&](const entry_array& array) { found = array.contains(hashed.value); };
  return root == nullptr || root->read_array(search) ? found : contains(hashed);
}

[[gnu::noinline]] bool compact_core::insert_into_array(digest hashed, std::uint64_t copies) {
  filter_root& root = allocated_root();
  if (root_writer writer(root, state_, policy_, root_writer::scope::array_only); root.array) {
    const std::span<const entry> entries = root.array.entries();
    if (copies != 1) check_total_count(total_count(entries) + copies);
    if (const std::optional was_new = root.array.try_insert(hashed.value, copies)) return *was_new;
    filter_contents grown = contents_for(entries, entries.size() + 1, root.settings, policy_);
    // The answer is the array's, since truncated entries may match a digest that tested absent.
    const bool was_new = !root.array.contains(hashed.value);
    if (grown.array) {
      static_cast<void>(grown.array.try_insert(hashed.value, copies));
    } else {
      insert_into_new_tables(grown.tables, hashed.value, copies, root.settings.error_rate);
    }
    writer.install(std::move(grown), root.settings);
    return was_new;
  }
  return copies == 1 ? insert(hashed) : insert(hashed, copies);
}

[[gnu::noinline]] bool compact_core::erase_from_array(digest hashed) {
  filter_root* const root = root_;
  if (root == nullptr) return false;
  if (root_writer writer(*root, state_, policy_, root_writer::scope::array_only); root->array) {
    if (!root->array.erase(hashed.value)) return false;
    try {
      if (entry_array smaller = shrunk(root->array, root->settings, policy_)) {
        writer.install({.array = std::move(smaller)}, root->settings);
      }
    } catch (...) {  // An allocator may throw anything. The old array stays, which does no harm.
    }
    return true;
  }
  return erase(hashed);
}

}  // namespace bloomery::detail

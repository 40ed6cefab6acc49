// Allocating an entry array or opening a stored one, and its lookups, inserts and erases.
#include "entry_array.hpp"

#include <algorithm>
#include <utility>

#include "digest_set.hpp"
#include "hash_table.hpp"

namespace bloomery::detail::compact {

entry_array::entry_array(std::span<const entry> source, std::uint32_t capacity, compact_mode mode,
                         const compact_policy& policy)
    : size_(static_cast<std::uint32_t>(source.size())),
      capacity_(static_cast<std::uint16_t>(capacity)),
      mode_(mode) {
  if (policy.uses_heap) {
    entries_ = new entry[capacity]();
  } else {
    word_buffer buffer = policy.allocate(policy.allocator.get(), 2 * std::uint64_t{capacity});
    entries_ = reinterpret_cast<entry*>(buffer.words.data());
    owner_ = std::move(buffer.owner);
  }
  std::ranges::copy(source, entries_);
}

entry_array::entry_array(const word_buffer& section, compact_mode mode)
    : mode_(mode), owner_(section.owner) {
  const std::size_t capacity = section.words.size() / 2;
  if (section.words.size() % 2 != 0 || capacity == 0 || capacity > max_array_capacity) {
    fail_damaged("its array has an invalid length");
  }
  entries_ = reinterpret_cast<entry*>(section.words.data());
  capacity_ = static_cast<std::uint16_t>(capacity);
  for (size_ = capacity_; size_ != 0; --size_) {
    if (entries_[size_ - 1].bits != 0 || entries_[size_ - 1].count != 0) break;
  }
  check_entries(entries(), {}, max_entry_length);
  if (mode == compact_mode::digest_set) check_set_entries(entries());
}

entry_array::~entry_array() {
  if (!owner_) delete[] entries_;
}

void entry_array::swap(entry_array& other) noexcept {
  std::swap(entries_, other.entries_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
  std::swap(mode_, other.mode_);
  owner_.swap(other.owner_);
}

entry_array entry_array::copy(const compact_policy& policy) const {
  if (!policy.is_view()) return {entries(), capacity_, mode_, policy};
  return {{{reinterpret_cast<word*>(entries_), words().size()}, owner_}, mode_};
}

std::span<entry> entry_array::candidates(word hashed) const noexcept {
  const digest_range range =
      digest_range::nth(hashed >> (word_bits - min_entry_length), min_entry_length);
  entry* const first = safe_lower_bound(std::span(entries_, size_), range.first);
  entry* last = first;
  while (last != entries_ + size_ && last->bits <= range.last()) ++last;
  return {first, last};
}

std::uint64_t entry_array::count(word hashed) const noexcept {
  std::uint64_t total = 0;
  for (const entry& candidate : candidates(hashed)) {
    total += candidate.matches(hashed) ? candidate.count : 0;
  }
  if (mode_ == compact_mode::digest_set) return (total & member_bit(hashed)) != 0 ? 1 : 0;
  return total;
}

std::optional<bool> entry_array::try_insert(word hashed, std::uint64_t copies) noexcept {
  return mode_ == compact_mode::digest_set ? try_insert_member(hashed) : try_add(hashed, copies);
}

[[gnu::noinline]] std::optional<bool> entry_array::try_insert_member(word hashed) noexcept {
  if (contains(hashed)) return false;
  if (!try_add(hashed, member_bit(hashed)).has_value()) return std::nullopt;
  return true;
}

std::optional<bool> entry_array::try_add(word hashed, std::uint64_t copies) noexcept {
  const word bits = prefix_of(hashed, max_entry_length);
  const std::span<entry> neighbours = candidates(hashed);
  entry* place = neighbours.data();
  bool is_new = true;
  for (entry& candidate : neighbours) {
    if (candidate.bits == bits) {
      candidate.count += copies;
      return false;
    }
    is_new &= !candidate.matches(hashed);
    place += candidate.bits < bits ? 1 : 0;
  }
  if (size_ == capacity_) return std::nullopt;
  std::copy_backward(place, entries_ + size_, entries_ + size_ + 1);
  *place = {bits, copies};
  ++size_;
  return is_new;
}

bool entry_array::erase(word hashed) noexcept {
  const bool is_set = mode_ == compact_mode::digest_set;
  if (is_set && !contains(hashed)) return false;
  entry* longest = nullptr;
  for (entry& candidate : candidates(hashed)) {
    if (!candidate.matches(hashed)) continue;
    if (longest == nullptr || candidate.coverage() < longest->coverage()) longest = &candidate;
  }
  if (longest == nullptr) return false;
  longest->count -= is_set ? member_bit(hashed) : 1;
  if (longest->count == 0) {
    *std::copy(longest + 1, entries_ + size_, longest) = {};
    --size_;
  }
  return true;
}

}  // namespace bloomery::detail::compact

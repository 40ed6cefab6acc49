// Allocating a hash table or opening a stored one, and maintaining its side list and stash.
#include "hash_table.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "bloomery/policy/allocator.hpp"

namespace bloomery::detail::compact {
namespace {

bool has_valid_lanes(table_geometry shape) {
  return (shape.format == line_format::lanes32 || shape.count_bits == 0) &&
         shape.group_bits == max_group_bits && shape.slot_bits() == slot_bits_of(shape.format) &&
         shape.quotient_bits >= lane_tag_bits &&
         shape.quotient_bits <= max_quotient_bits_with_lanes &&
         shape.quotients_per_line() <= max_quotients_per_lane_line &&
         shape.lines == divide_up(shape.quotients(), shape.quotients_per_line());
}

/// Tells whether a stored geometry has a known format, and the widths that this format requires.
bool suits_format(table_geometry shape, unsigned depth) {
  if (has_lanes(shape.format)) return has_valid_lanes(shape);
  if (shape.format != line_format::digest_set) return shape.format == line_format::packed;
  return shape.count_bits == 1 && shape.length(depth) == max_entry_length;
}

/// Tells whether a stored geometry obeys every limit that the code relies on.
bool is_valid(table_geometry shape, unsigned depth) {
  if (shape.quotient_bits > max_quotient_bits) return false;
  const unsigned entry_bits = depth + shape.quotient_bits + shape.fingerprint_bits;
  return entry_bits > min_entry_length && entry_bits <= word_bits &&
         shape.fingerprint_bits >= min_fingerprint_bits && shape.slot_bits() <= max_slot_bits &&
         shape.quotient_bits + shape.slot_bits() <= word_bits &&
         shape.group_bits <= max_group_bits && shape.lines < shape.quotients() &&
         shape.lines <= max_lines &&
         word{shape.lines} * max_quotients_per_packed_line >= shape.quotients() &&
         suits_format(shape, depth);
}

/// Returns the count of the entry with these `bits` in a sorted list, or zero.
std::uint64_t count_in(std::span<entry> entries, word bits) {
  const entry* const match = safe_lower_bound(entries, bits);
  return match != std::to_address(entries.end()) && match->bits == bits ? match->count : 0;
}

}  // namespace

hash_table::hash_table(digest_range digests, table_geometry geometry, const compact_policy& policy)
    : shape(geometry), range(digests) {
  attach(policy.allocate(policy.allocator.get(), shape.word_count()));
  header().prefix = static_cast<std::uint16_t>(range.first >> (word_bits - max_depth));
  header().depth = static_cast<std::uint16_t>(range.depth);
  header().shape = shape;
}

hash_table::hash_table(const word_buffer& section) {
  if (section.words.size() < header_words) fail_damaged("a table is truncated");
  const auto stored = load<table_header>(section.words.data());
  shape = stored.shape;
  range = {word{stored.prefix} << (word_bits - max_depth), stored.depth};
  if (range.depth > max_depth || range.first << range.depth != 0) {
    fail_damaged("a table has an invalid range");
  }
  if (!is_valid(shape, range.depth)) fail_damaged("a table has an invalid geometry");
  if (shape.word_count() > section.words.size()) fail_damaged("a table is truncated");
  if (std::max(stored.budget.spent, stored.budget.merge_excess) > stored.budget.limit ||
      2 * word{stored.side_list_size} + stored.stash_size > shape.list_words ||
      shape.slot_capacity > 8 * sizeof(word) * shape.word_count() / min_fingerprint_bits) {
    fail_damaged("a table's header exceeds its limits");
  }
  attach({section.words.first(shape.word_count()), section.owner});
}

void hash_table::attach(word_buffer buffer) {
  buffer_ = std::move(buffer);
  stored_header = reinterpret_cast<table_header*>(buffer_.words.data());
  lines = buffer_.words.data() + shape.first_line_word();
  overflow_lines = lines + word{shape.lines} * line_words;
  quotient_shift = static_cast<std::uint8_t>(word_bits - range.depth - shape.quotient_bits);
  fingerprint_shift = static_cast<std::uint8_t>(quotient_shift - shape.fingerprint_bits);
  quotient_mask = (shape.quotients() - 1) << quotient_shift;
  fingerprint_mask = low_bits(~word{0}, shape.fingerprint_bits) << fingerprint_shift;
  new_entry_coverage = word{2} << fingerprint_shift;
  format = shape.format;
  if (!has_lanes(format)) {
    line_step = shape.lines << (32 - shape.quotient_bits);
    line_shape = {shape.slot_bits(), shape.count_bits, shape.quotients_per_line()};
  } else {
    // Every line of lanes has the same whole number of quotients. The last line may use fewer.
    line_step = divide_up(word{1} << 32, shape.quotients_per_line());
    line_shape.fingerprint_lsbs = word{1} << shape.count_bits;
    line_shape.width = shape.slot_bits();
    line_shape.slots = line_bits / (line_shape.width + lane_tag_bits);
    lane_span = shape.quotients_per_line() << line_shape.width;
    lane_shift = static_cast<std::uint8_t>(quotient_shift - line_shape.width);
  }
  step_reciprocal = divide_up(word{1} << reciprocal_bits, line_step);
  overflow_shape = {shape.slot_bits() + packed_tag_bits, shape.count_bits, 1U << shape.group_bits};
}

hash_table hash_table::copy(const compact_policy& policy) const {
  hash_table duplicate(range, shape, policy);
  std::ranges::copy(words(), duplicate.buffer_.words.begin());
  return duplicate;
}

std::span<entry> hash_table::side_list() const noexcept {
  return {reinterpret_cast<entry*>(lists()),
          std::min(load<std::uint32_t>(&header().side_list_size), shape.list_words / 2)};
}

std::span<word> hash_table::stash() const noexcept {
  const std::size_t start = 2 * side_list().size();
  return {lists() + start, std::min<std::size_t>(load<std::uint32_t>(&header().stash_size),
                                                 shape.list_words - start)};
}

std::uint64_t hash_table::count_in_side_list(word bits) const noexcept {
  return count_in(side_list(), bits);
}

entry hash_table::longest_void_match(word hashed, unsigned length_limit) const noexcept {
  // Few entries share the digest's first 16 bits, so each length is searched among those alone.
  const digest_range neighbourhood =
      digest_range::nth(hashed >> (word_bits - min_entry_length), min_entry_length);
  entry* const first = safe_lower_bound(side_list(), neighbourhood.first);
  const std::span from_first(first, std::to_address(side_list().end()));
  const std::span candidates(first, safe_lower_bound(from_first, neighbourhood.last()));
  for (length_limit = std::min(length_limit, address_bits() + 1);
       --length_limit >= min_entry_length;) {
    const word prefix = prefix_of(hashed, length_limit);
    if (const std::uint64_t count = count_in(candidates, prefix)) return {prefix, count};
  }
  return {0, 0};
}

bool hash_table::set_lists(std::span<const entry> new_side_list,
                           std::span<const word> new_stash) const noexcept {
  if (2 * new_side_list.size() + new_stash.size() > shape.list_words) return false;
  header().side_list_size = static_cast<std::uint32_t>(new_side_list.size());
  header().stash_size = static_cast<std::uint32_t>(new_stash.size());
  std::ranges::copy(new_side_list, side_list().begin());
  std::ranges::copy(new_stash, stash().begin());
  return true;
}

void hash_table::set_in_side_list(entry changed) const noexcept {
  entry* const match = safe_lower_bound(side_list(), changed.bits);
  if (match == std::to_address(side_list().end()) || match->bits != changed.bits) {
    insert_in_lists(reinterpret_cast<word*>(match), std::array{changed.bits, changed.count});
    ++header().side_list_size;
  } else if (changed.count == 0) {
    remove_from_lists(reinterpret_cast<word*>(match), 2);
    --header().side_list_size;
  } else {
    match->count = changed.count;
  }
}

void hash_table::add_to_stash(word position) const noexcept {
  insert_in_lists(safe_lower_bound(stash(), position), {&position, 1});
  ++header().stash_size;
}

void hash_table::remove_from_stash(word* element) const noexcept {
  remove_from_lists(element, 1);
  --header().stash_size;
}

void hash_table::insert_in_lists(word* place, std::span<const word> added) const noexcept {
  word* const end = std::to_address(stash().end());
  std::copy_backward(place, end, end + added.size());
  std::ranges::copy(added, place);
}

void hash_table::remove_from_lists(word* place, std::size_t count) const noexcept {
  std::fill_n(std::copy(place + count, std::to_address(stash().end()), place), count, word{0});
}

std::uint64_t size_bytes(std::span<const hash_table> tables) noexcept {
  std::uint64_t total = 0;
  for (const hash_table& table : tables) total += table.words().size_bytes();
  return total;
}

compact_policy heap_policy() noexcept {
  const auto allocate = [](const void* /*allocator*/, std::uint64_t count) {
    const auto words = std::make_shared<std::vector<word, aligned_allocator<word>>>(count);
    return word_buffer{*words, words};
  };
  return {.allocate = allocate, .uses_heap = true};
}

}  // namespace bloomery::detail::compact

#include "table.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "bloomery/policy/allocator.hpp"

namespace bloomery::detail::compact {
namespace {

bool has_valid_lanes(table_shape shape) {
  const bool is_known = shape.format == line_format::lanes32 ||
                        (shape.format == line_format::lanes16 && shape.count_bits == 0);
  return is_known && shape.group_bits == max_group_bits &&
         shape.slot_bits() == lane_slot_bits(shape.format) &&
         shape.quotient_bits >= lane_quotient_bits &&
         shape.quotient_bits <= max_lane_table_quotient_bits &&
         shape.line_quotients() <= max_lane_quotients &&
         shape.lines == divide_up(shape.quotients(), shape.line_quotients());
}

bool is_valid(table_shape shape, unsigned depth) {
  if (shape.quotient_bits > max_quotient_bits) return false;
  const unsigned entry_bits = depth + shape.quotient_bits + shape.fingerprint_bits;
  return entry_bits > least_length && entry_bits <= word_bits &&
         shape.fingerprint_bits >= least_fingerprint_bits && shape.slot_bits() <= max_slot_bits &&
         shape.quotient_bits + shape.slot_bits() <= word_bits &&
         shape.group_bits <= max_group_bits && shape.lines < shape.quotients() &&
         shape.lines <= max_lines && word{shape.lines} * max_line_quotients >= shape.quotients() &&
         (shape.format == line_format::packed || has_valid_lanes(shape));
}

std::uint64_t count_in(std::span<entry> entries, word bits) {
  const entry* const found = first_from(entries, bits);
  return found != std::to_address(entries.end()) && found->bits == bits ? found->count : 0;
}

}  // namespace

table::table(digest_range digests, table_shape chosen, const compact_policy& policy)
    : shape(chosen), range(digests) {
  adopt(policy.make(policy.allocator.get(), shape.word_count()));
  header().prefix = static_cast<std::uint16_t>(range.first >> (word_bits - max_depth));
  header().depth = static_cast<std::uint16_t>(range.depth);
  header().shape = shape;
}

table::table(const held_words& section) {
  if (section.words.size() < header_words) refuse_damaged("a table is cut short");
  const auto stored = load<table_header>(section.words.data());
  shape = stored.shape;
  range = {word{stored.prefix} << (word_bits - max_depth), stored.depth};
  if (range.depth > max_depth || range.first << range.depth != 0) {
    refuse_damaged("a table has no valid range");
  }
  if (!is_valid(shape, range.depth)) refuse_damaged("a table has no valid shape");
  if (shape.word_count() > section.words.size()) refuse_damaged("a table is cut short");
  if (std::max(stored.rate.mass, stored.rate.loan) > stored.rate.limit ||
      2 * word{stored.ledger_size} + stored.tail_size > shape.list_words ||
      shape.room > 8 * sizeof(word) * shape.word_count() / least_fingerprint_bits) {
    refuse_damaged("a table is past its limits");
  }
  adopt({section.words.first(shape.word_count()), section.owner});
}

void table::adopt(held_words held) {
  held_ = std::move(held);
  fields = reinterpret_cast<table_header*>(held_.words.data());
  lines = held_.words.data() + shape.first_line_word();
  spare_lines = lines + word{shape.lines} * line_words;
  quotient_shift = static_cast<std::uint8_t>(word_bits - range.depth - shape.quotient_bits);
  fingerprint_shift = static_cast<std::uint8_t>(quotient_shift - shape.fingerprint_bits);
  quotient_mask = (shape.quotients() - 1) << quotient_shift;
  fingerprint_mask = low_bits(~word{0}, shape.fingerprint_bits) << fingerprint_shift;
  new_mass = word{2} << fingerprint_shift;
  format = shape.format;
  if (format == line_format::packed) {
    line_step = shape.lines << (32 - shape.quotient_bits);
    own = {shape.slot_bits(), shape.count_bits, shape.line_quotients()};
  } else {  // Every line has the same whole number of quotients, and the last may use fewer.
    line_step = divide_up(word{1} << 32, shape.line_quotients());
    own.ones = word{1} << shape.count_bits;
    own.width = shape.slot_bits();
    own.slots = line_bits / (own.width + lane_quotient_bits);
    lane_span = shape.line_quotients() << own.width;
    lane_shift = static_cast<std::uint8_t>(quotient_shift - own.width);
  }
  step_reciprocal = divide_up(word{1} << reciprocal_bits, line_step);
  spare = {shape.slot_bits() + line_quotient_bits, shape.count_bits, 1U << shape.group_bits};
}

table table::copy(const compact_policy& policy) const {
  table twin(range, shape, policy);
  std::ranges::copy(words(), twin.held_.words.begin());
  return twin;
}

std::span<entry> table::ledger() const noexcept {
  return {reinterpret_cast<entry*>(lists()),
          std::min(load<std::uint32_t>(&header().ledger_size), shape.list_words / 2)};
}

std::span<word> table::tail() const noexcept {
  const std::size_t start = 2 * ledger().size();
  return {lists() + start, std::min<std::size_t>(load<std::uint32_t>(&header().tail_size),
                                                 shape.list_words - start)};
}

std::uint64_t table::count_in_ledger(word bits) const noexcept { return count_in(ledger(), bits); }

entry table::elder_under(word hashed, unsigned bits) const noexcept {
  // Few entries begin as the digest does, and each length is looked for among those alone.
  const digest_range alike = digest_range::at(hashed >> (word_bits - least_length), least_length);
  entry* const first = first_from(ledger(), alike.first);
  const std::span from_first(first, std::to_address(ledger().end()));
  const std::span candidates(first, first_from(from_first, alike.last()));
  for (bits = std::min(bits, address_bits() + 1); --bits >= least_length;) {
    const word prefix = prefix_of(hashed, bits);
    if (const std::uint64_t count = count_in(candidates, prefix)) return {prefix, count};
  }
  return {0, 0};
}

bool table::take_lists(std::span<const entry> new_ledger,
                       std::span<const word> new_tail) const noexcept {
  if (2 * new_ledger.size() + new_tail.size() > shape.list_words) return false;
  header().ledger_size = static_cast<std::uint32_t>(new_ledger.size());
  header().tail_size = static_cast<std::uint32_t>(new_tail.size());
  std::ranges::copy(new_ledger, ledger().begin());
  std::ranges::copy(new_tail, tail().begin());
  return true;
}

void table::write_in_ledger(entry changed) const noexcept {
  entry* const found = first_from(ledger(), changed.bits);
  if (found == std::to_address(ledger().end()) || found->bits != changed.bits) {
    insert_in_lists(reinterpret_cast<word*>(found), std::array{changed.bits, changed.count});
    ++header().ledger_size;
  } else if (changed.count == 0) {
    remove_from_lists(reinterpret_cast<word*>(found), 2);
    --header().ledger_size;
  } else {
    found->count = changed.count;
  }
}

void table::add_to_tail(word listed) const noexcept {
  insert_in_lists(first_from(tail(), listed), {&listed, 1});
  ++header().tail_size;
}

void table::remove_from_tail(word* listed) const noexcept {
  remove_from_lists(listed, 1);
  --header().tail_size;
}

void table::insert_in_lists(word* place, std::span<const word> added) const noexcept {
  word* const end = std::to_address(tail().end());
  std::copy_backward(place, end, end + added.size());
  std::ranges::copy(added, place);
}

void table::remove_from_lists(word* place, std::size_t count) const noexcept {
  std::fill_n(std::copy(place + count, std::to_address(tail().end()), place), count, word{0});
}

std::uint64_t size_bytes(std::span<const table> tables) noexcept {
  std::uint64_t total = 0;
  for (const table& each : tables) total += each.words().size_bytes();
  return total;
}

compact_policy on_heap() noexcept {
  return {[](const void* /*allocator*/, std::uint64_t count) {
    const auto words = std::make_shared<std::vector<word, aligned_allocator<word>>>(count);
    return held_words{*words, words};
  }};
}

}  // namespace bloomery::detail::compact

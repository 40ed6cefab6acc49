// Reading the quotient filters in which release 1.1 stored its entries. docs/formats.md describes
// them.
#include <algorithm>
#include <utility>

#include "builder.hpp"

namespace bloomery::detail::compact {
namespace {

constexpr word bucket_slots = 64;
constexpr word most_bucket_quotients = 56;

struct region {
  word range_and_depth;
  std::uint8_t quotient_bits;
  std::uint8_t slot_bits;
  std::uint8_t bucket_quotients;
  word used;
  word inserts;
  word mass;
  word limit;
  word elders;
  word shrink_at;

  [[nodiscard]] digest_range range() const {
    return {range_and_depth & ~word{0xff}, static_cast<std::uint8_t>(range_and_depth)};
  }
  [[nodiscard]] unsigned length() const { return range().depth + quotient_bits + slot_bits - 1; }
  [[nodiscard]] word buckets() const {
    const word homes = divide_up(word{1} << quotient_bits, bucket_quotients);
    return homes + (homes < 64 ? 1 : 2);
  }
  [[nodiscard]] bool is_valid() const {
    return range().depth <= max_depth && range().first << range().depth == 0 &&
           quotient_bits <= 40 && slot_bits >= 4 && slot_bits <= window_bits &&
           length() >= least_length && length() <= max_length &&
           bucket_quotients >= most_bucket_quotients / 2 &&
           bucket_quotients <= most_bucket_quotients && mass <= limit;
  }
};

/// Each bucket has a word of its occupied quotients, and one of the slots that end a run.
entry_list entries_in_slots(const region& stored, std::span<const word> buckets,
                            const word* slots) {
  const word slot_shift = max_length - stored.length();
  const word quotient_shift = slot_shift + stored.slot_bits;
  const word marker = word{1} << (stored.slot_bits - 1);
  entry_list entries;
  word slot = 0;
  for (word bucket = 0; 2 * bucket < buckets.size(); ++bucket) {
    slot = std::max(slot, bucket * bucket_slots);
    for (word left = low_bits(buckets[2 * bucket], most_bucket_quotients); left != 0; ++slot) {
      if (slot / bucket_slots * 2 >= buckets.size()) refuse_damaged("a run has no end");
      const word quotient = bucket * stored.bucket_quotients + lowest_one(left);
      const word value = low_bits(bits_from(slots, slot * stored.slot_bits), stored.slot_bits);
      const word bits = stored.range().first + (quotient << quotient_shift | value << slot_shift);
      // After an entry come its count's further digits: a copy for a one, and zeros for a zero.
      if (!entries.empty() && (value == 0 || bits == entries.back().bits)) {
        entries.back().count = 2 * entries.back().count + (value != 0 ? 1 : 0);
      } else if (value != marker) {
        entries.push_back({bits, 1});
      }
      left &= left - (buckets[slot / bucket_slots * 2 + 1] >> slot % bucket_slots & 1);
    }
  }
  return entries;
}

}  // namespace

void convert_region(std::span<word>& words, compact_settings settings, const compact_policy& policy,
                    table_list& out) {
  const auto take = [&](word count) {
    if (count > words.size()) refuse_damaged("a region is cut short");
    return std::exchange(words, words.subspan(count)).first(count);
  };
  const auto stored = load<region>(take(sizeof(region) / sizeof(word)).data());
  if (!stored.is_valid()) refuse_damaged("a region has no valid shape");
  const std::span<const word> buckets = take(2 * stored.buckets());
  entry_list entries =
      entries_in_slots(stored, buckets, take(stored.buckets() * stored.slot_bits + 1).data());
  for (word elder = 0; elder < stored.elders; ++elder) {
    if (const auto each = load<entry>(take(2).data()); each.count != 0) entries.push_back(each);
  }
  if (stored.elders != 0) std::ranges::sort(entries, {}, &entry::bits);
  check_entries(entries, stored.range(), stored.length());
  double_word inserts = 0;
  for (const entry& each : entries) inserts += each.count;
  if (mass_of(entries) != stored.mass || inserts != stored.inserts) {
    refuse_damaged("a table's sums are wrong");
  }

  // Only room that was there is kept: a false number must not make the new table huge.
  settings.reserved =
      std::min(settings.reserved, stored.buckets() * bucket_slots << stored.range().depth);
  const builder wanted{policy, settings, builder::purpose::keep, stored.length()};
  wanted.build(stored.range(), entries, {stored.mass, stored.limit}, out);
}

}  // namespace bloomery::detail::compact

// Converts the *regions* of release 1.1 into tables. A region is a rank-and-select quotient filter
// for one range of digests. docs/formats.md describes its layout.
#include "legacy_regions.hpp"

#include <algorithm>
#include <utility>

#include "resize/table_builder.hpp"

namespace bloomery::detail::compact {
namespace {

constexpr word bucket_slots = 64;
constexpr word max_bucket_quotients = 56;

/// The first eight words of a region.
struct region_header {
  word range_and_depth;  ///< The region's first digest, with its depth in the lowest byte.
  std::uint8_t quotient_bits;
  std::uint8_t slot_bits;
  std::uint8_t bucket_quotients;
  word used;
  word inserts;
  word coverage;
  word limit;
  word void_entry_count;
  word shrink_at;

  [[nodiscard]] digest_range range() const {
    return {range_and_depth & ~word{0xff}, static_cast<std::uint8_t>(range_and_depth)};
  }
  [[nodiscard]] unsigned length() const { return range().depth + quotient_bits + slot_bits - 1; }
  [[nodiscard]] word buckets() const {
    const word home_buckets = divide_up(word{1} << quotient_bits, bucket_quotients);
    return home_buckets + (home_buckets < 64 ? 1 : 2);
  }
  [[nodiscard]] bool is_valid() const {
    return range().depth <= max_depth && range().first << range().depth == 0 &&
           quotient_bits <= 40 && slot_bits >= 4 && slot_bits <= window_bits &&
           length() >= min_entry_length && length() <= max_entry_length &&
           bucket_quotients >= max_bucket_quotients / 2 &&
           bucket_quotients <= max_bucket_quotients && coverage <= limit;
  }
};

/// Decodes the entries in a region's slots. A *bucket* is 64 slots, and has two words in `buckets`:
/// a bitmap of its occupied quotients, and a bitmap of the slots that end a run.
entry_list entries_in_slots(const region_header& stored, std::span<const word> buckets,
                            const word* slots) {
  const word slot_shift = max_entry_length - stored.length();
  const word quotient_shift = slot_shift + stored.slot_bits;
  const word void_marker = word{1} << (stored.slot_bits - 1);
  entry_list entries;
  word slot = 0;
  for (word bucket = 0; 2 * bucket < buckets.size(); ++bucket) {
    slot = std::max(slot, bucket * bucket_slots);
    for (word occupied = low_bits(buckets[2 * bucket], max_bucket_quotients); occupied != 0;
         ++slot) {
      if (slot / bucket_slots * 2 >= buckets.size()) fail_damaged("a run has no end");
      const word quotient = bucket * stored.bucket_quotients + trailing_zeros(occupied);
      const word value = low_bits(bits_from(slots, slot * stored.slot_bits), stored.slot_bits);
      const word bits = stored.range().first + (quotient << quotient_shift | value << slot_shift);
      // An entry is followed by the binary digits of its count after the leading one: a copy of its
      // slot for a one, and a slot of zeros for a zero.
      if (!entries.empty() && (value == 0 || bits == entries.back().bits)) {
        entries.back().count = 2 * entries.back().count + (value != 0 ? 1 : 0);
      } else if (value != void_marker) {
        entries.push_back({bits, 1});
      }
      // Moves on to the next occupied quotient if this slot ends its run.
      occupied &= occupied - (buckets[slot / bucket_slots * 2 + 1] >> slot % bucket_slots & 1);
    }
  }
  return entries;
}

}  // namespace

void convert_region(std::span<word>& words, compact_settings settings, const compact_policy& policy,
                    table_list& out) {
  const auto take = [&](word count) {
    if (count > words.size()) fail_damaged("a region is truncated");
    return std::exchange(words, words.subspan(count)).first(count);
  };
  const auto stored = load<region_header>(take(sizeof(region_header) / sizeof(word)).data());
  if (!stored.is_valid()) fail_damaged("a region has an invalid geometry");
  const std::span<const word> buckets = take(2 * stored.buckets());
  entry_list entries =
      entries_in_slots(stored, buckets, take(stored.buckets() * stored.slot_bits + 1).data());
  for (word i = 0; i < stored.void_entry_count; ++i) {
    if (const auto current = load<entry>(take(2).data()); current.count != 0) {
      entries.push_back(current);
    }
  }
  if (stored.void_entry_count != 0) std::ranges::sort(entries, {}, &entry::bits);
  check_entries(entries, stored.range(), stored.length());
  if (total_coverage(entries) != stored.coverage || total_count(entries) != stored.inserts) {
    fail_damaged("a region's header does not match its entries");
  }

  // Caps the number of reserved keys by the region's real size, so that a forged number cannot make
  // the new table huge.
  settings.reserved =
      std::min(settings.reserved, stored.buckets() * bucket_slots << stored.range().depth);
  const table_builder builder{.policy = policy,
                              .settings = settings,
                              .purpose = build_purpose::convert,
                              .min_length = stored.length()};
  builder.build(stored.range(), entries, {stored.coverage, stored.limit}, out);
}

}  // namespace bloomery::detail::compact

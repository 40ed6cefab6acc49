// The slot validator's setup, its check of a single position, and its final totals.
#include "slot_validator.hpp"

#include <algorithm>

#include "../resize/entry_stats.hpp"

namespace bloomery::detail::compact {

slot_validator::slot_validator(const hash_table& table, digest_range range,
                               std::span<const entry> side_list)
    : table_(table),
      is_whole_table_(range.depth == table.range.depth),
      last_position_(table.quotient_of(range.last()) << table.line_shape.width |
                     low_bits(~word{0}, table.line_shape.width)),
      count_mask_(low_bits(~word{0}, table.shape.count_bits)),
      length_mask_(low_bits(~word{0}, table.length() + 1 -
                                          std::max(min_entry_length, table.address_bits() + 1))
                   << table.shape.count_bits),
      expected_markers_(void_markers_for(side_list, table.address_bits())) {}

void slot_validator::add_one(word position) {
  if (position > last_position_) {
    if (is_whole_table_) fail_damaged("a slot lies outside its table's range");
    return;
  }
  const bool is_entry = (position & length_mask_) != 0;
  // A valid position is an entry's first slot, the later of its two slots (whose count field is
  // then all ones), or the next void marker.
  if (position > previous_ && is_entry) {
    terminator_sum_ += position & ~count_mask_ & -(position & ~count_mask_);
  } else if (position == previous_ && is_entry && position != last_second_slot_) {
    ++second_slots_;
    last_second_slot_ = position;
  } else if (position > previous_ && markers_seen_ != expected_markers_.size() &&
             position ==
                 (table_.quotient_of(expected_markers_[markers_seen_]) << table_.line_shape.width |
                  table_.void_marker() << table_.shape.count_bits)) {
    ++markers_seen_;
  } else {
    fail_damaged("a slot is out of order or invalid");
  }
  count_sum_ += position & count_mask_;
  ++used_;
  previous_ = position | count_mask_;
}

table_totals slot_validator::finish() const {
  if (markers_seen_ != expected_markers_.size()) {
    fail_damaged("an entry in the side list lacks its slot");
  }
  return {terminator_sum_ >> table_.shape.count_bits << 1 << table_.fingerprint_shift,
          used_ - markers_seen_ + count_sum_, used_, second_slots_};
}

}  // namespace bloomery::detail::compact

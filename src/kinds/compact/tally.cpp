#include "tally.hpp"

#include <algorithm>

#include "census.hpp"

namespace bloomery::detail::compact {

slot_tally::slot_tally(const table& in, digest_range range, std::span<const entry> ledger)
    : in_(in),
      is_whole_table_(range.depth == in.range.depth),
      last_position_(in.quotient_of(range.last()) << in.own.width |
                     low_bits(~word{0}, in.own.width)),
      count_mask_(low_bits(~word{0}, in.shape.count_bits)),
      length_mask_(
          low_bits(~word{0}, in.length() + 1 - std::max(least_length, in.address_bits() + 1))
          << in.shape.count_bits),
      markers_(markers_for(ledger, in.address_bits())) {}

void slot_tally::add_one(word position) {
  if (position > last_position_) {
    if (is_whole_table_) refuse_damaged("an entry is out of place");
    return;
  }
  const bool is_entry = (position & length_mask_) != 0;
  if (position > previous_ && is_entry) {
    last_ones_ += position & ~count_mask_ & -(position & ~count_mask_);
  } else if (position == previous_ && is_entry && position != last_second_slot_) {
    ++second_slots_;
    last_second_slot_ = position;
  } else if (position > previous_ && markers_seen_ != markers_.size() &&
             position == (in_.quotient_of(markers_[markers_seen_]) << in_.own.width |
                          in_.marker() << in_.shape.count_bits)) {
    ++markers_seen_;
  } else {
    refuse_damaged("an entry is out of place");
  }
  further_inserts_ += position & count_mask_;
  ++used_;
  previous_ = position | count_mask_;
}

table_sums slot_tally::finish() const {
  if (markers_seen_ != markers_.size()) refuse_damaged("an entry is out of place");
  return {last_ones_ >> in_.shape.count_bits << 1 << in_.fingerprint_shift,
          used_ - markers_seen_ + further_inserts_, used_, second_slots_};
}

}  // namespace bloomery::detail::compact

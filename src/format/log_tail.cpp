#include "log_tail.hpp"

#include <algorithm>
#include <utility>

#include "bloomery/detail/chain/expiry.hpp"

namespace bloomery::detail {

log_tail::log_tail(std::shared_ptr<const os::file> file,
                   std::optional<std::chrono::milliseconds> lifetime)
    : file_(std::move(file)), image_bytes_(file_->regular_size("attach")), lifetime_(lifetime) {
  set_state(frame::state::logged);
}

bool log_tail::try_seal() {
  if (!begun_) set_state(frame::state::sealed);
  return !begun_;
}

bool log_tail::extend(std::uint64_t filter_bytes) {
  // Linux caches a write in folios of its size, and a sync writes all of each that a record
  // touches.
  constexpr std::uint64_t piece = frame::log_room_unit;
  // The first sync after a step has to write all of it.
  const std::uint64_t step = piece * std::clamp<std::uint64_t>(filter_bytes / 8 / piece, 1, 64);
  if (sweeps_ >= most_sweeps || (end_ != 0 && outgrows(filter_bytes, step))) return false;
  if (room_.empty()) begin();
  const std::uint64_t first = image_bytes_ + frame::log_header_bytes;
  const std::uint64_t added = first + room_.size();
  const std::vector<std::byte> zeros(piece);
  // The last word comes first, so that the file never has a length between the two.
  file_->write_at(added + step - sizeof(word), std::span(zeros).first(sizeof(word)));
  for (std::uint64_t at = 0; at < step; at += piece) file_->write_at(added + at, zeros);
  mapped_ = file_->map(os::use::update);
  room_ = {static_cast<std::byte*>(mapped_->get_address()) + first, room_.size() + step};
  return true;
}

void log_tail::append(const log_record& change) noexcept {
  encode_record(change, ++salted_place_, room_.subspan(end_));
  end_ += change.size_bytes();
  set_mark(frame::mark::written);
  const std::chrono::nanoseconds time(static_cast<std::int64_t>(change.argument));
  const std::uint64_t period = lifetime_ ? expiry{*lifetime_}.period_at(time) : 0;
  if (std::exchange(period_, period) != period || change.digests.empty()) ++sweeps_;
}

void log_tail::sync() {
  if (synced_ == end_) return;
  file_->flush(*mapped_);
  set_mark(frame::mark::synced);
  synced_ = end_;
}

// The disk has to get the state, the log's header and any room for records in this order.
void log_tail::begin() {
  set_state(frame::state::logged);  // Again: a flush that failed may have forgotten it.
  file_->flush();
  begun_ = true;
  const std::array header{frame::make_mark(frame::mark::synced, 0),
                          frame::make_mark(frame::mark::written, 0), salt_};
  file_->write_at(image_bytes_, std::as_bytes(std::span(header)));
  file_->flush();
}

void log_tail::set_state(frame::state state) {
  frame::preamble header = file_->read_preamble();
  header.kept = state;
  file_->write_at(0, header.bytes());
}

// One store, which follows those of the record, so neither a reader nor a kill finds half of it.
void log_tail::set_mark(frame::mark which) noexcept {
  word* const marks = reinterpret_cast<word*>(room_.data() - frame::log_header_bytes);
  __atomic_store_n(marks + static_cast<unsigned>(which), frame::make_mark(which, end_),
                   __ATOMIC_RELEASE);
}

}  // namespace bloomery::detail

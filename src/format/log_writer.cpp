// Preallocates, appends to and syncs a file's write-ahead log.
#include "log_writer.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "bloomery/detail/chain/expiry.hpp"

namespace bloomery::detail {

log_writer::log_writer(std::shared_ptr<const os::file> file,
                       std::optional<std::chrono::milliseconds> lifetime)
    : file_(std::move(file)), image_bytes_(file_->regular_size("attach")), lifetime_(lifetime) {
  write_state(frame::state::logged);
}

bool log_writer::try_seal() {
  if (!wrote_past_image_) write_state(frame::state::sealed);
  return !wrote_past_image_;
}

bool log_writer::extend(std::uint64_t filter_bytes) {
  // The zeros are written in small units. Linux caches a write in folios (runs of pages) as large
  // as that write, and each sync has to write out every folio that a record has touched.
  constexpr std::uint64_t unit = frame::log_growth_unit;
  // The log grows by an eighth of the filter, from 16 KiB up to 1 MiB. The step is capped because
  // the next sync has to write all of the new zeros.
  const std::uint64_t growth = unit * std::clamp<std::uint64_t>(filter_bytes / 8 / unit, 1, 64);
  if (bulk_records_ >= max_bulk_records) return false;
  if (written_bytes_ != 0 && is_oversized(filter_bytes, growth)) return false;
  if (record_area_.empty()) write_log_header();
  const std::uint64_t area_offset = image_bytes_ + frame::log_header_bytes;
  const std::uint64_t old_end = area_offset + record_area_.size();
  const std::vector<std::byte> zeros(unit);
  // Writing the last word first takes the file straight from its old size to its new size.
  file_->write_at(old_end + growth - sizeof(word), std::span(zeros).first(sizeof(word)));
  for (std::uint64_t done = 0; done < growth; done += unit) file_->write_at(old_end + done, zeros);
  mapping_ = os::map(*file_, os::access_mode::read_write);
  record_area_ = {mapping_.bytes.data() + area_offset, record_area_.size() + growth};
  return true;
}

void log_writer::append(const log_record& change) noexcept {
  encode_record(change, ++checksum_seed_, record_area_.subspan(written_bytes_));
  written_bytes_ += change.size_bytes();
  publish_mark(frame::mark::written);
  // Counts the bulk records: `clear` and `advance`, which have no digests, and an expiring filter's
  // first insert in each period, which starts a generation. expiry.hpp defines periods and
  // generations.
  const std::chrono::nanoseconds time(static_cast<std::int64_t>(change.argument));
  const std::uint64_t period = lifetime_ ? expiry{*lifetime_}.period_at(time) : 0;
  if (std::exchange(last_period_, period) != period || change.digests.empty()) ++bulk_records_;
}

void log_writer::sync() {
  if (synced_bytes_ == written_bytes_) return;
  os::sync_mapping(*file_, mapping_);
  // The mark itself needs no sync: a reader replays valid records past it too.
  publish_mark(frame::mark::synced);
  synced_bytes_ = written_bytes_;
}

/// Starts the log. Recovery relies on the disk getting first the `logged` state, then the log
/// header, and only then any record area, so there is a sync after each of the first two.
void log_writer::write_log_header() {
  write_state(frame::state::logged);  // Repeated, since a failed sync may have dropped the page.
  file_->sync();
  wrote_past_image_ = true;
  const std::array header{frame::make_mark(frame::mark::synced, 0),
                          frame::make_mark(frame::mark::written, 0), salt_};
  file_->write_at(image_bytes_, std::as_bytes(std::span(header)));
  file_->sync();
}

void log_writer::write_state(frame::state state) {
  frame::preamble preamble = frame::read_preamble(*file_);
  preamble.file_state = state;
  file_->write_at(0, preamble.bytes());
}

/// Moves a mark to the end of the last record. One atomic release store follows the stores of the
/// record, so neither a concurrent reader nor a kill can see half a mark, or a mark without its
/// record.
void log_writer::publish_mark(frame::mark which) noexcept {
  word* const marks = reinterpret_cast<word*>(record_area_.data() - frame::log_header_bytes);
  __atomic_store_n(marks + static_cast<unsigned>(which), frame::make_mark(which, written_bytes_),
                   __ATOMIC_RELEASE);
}

}  // namespace bloomery::detail

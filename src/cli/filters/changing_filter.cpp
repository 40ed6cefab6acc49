// Keeps the inserts since the last checkpoint, and writes them to the file's log or saves the
// filter.
#include "changing_filter.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "bloomery/detail/chain/expiry.hpp"
#include "key_hasher.hpp"
#include "optional_parts.hpp"

namespace bloomery::cli {

changing_filter::changing_filter(const location& where,
                                 std::optional<std::chrono::milliseconds> checkpoint_interval)
    : checkpoint_interval_(checkpoint_interval) {
  check_options_agree(where);
  if (is_url(where.name)) {
    if (checkpoint_interval) {
      throw std::invalid_argument("--checkpoint is for files; Redis has each key at once");
    }
    filter_ = open_in_redis(where.name);
  } else if (where.format == file_format::native) {
    file_.emplace(where.name);  // Locks the file before it is read, so that no update is lost.
    const native_file loaded = read_native(where.name);
    savable_ = native_ = loaded.filter.get();
    filter_ = loaded.filter;
    // A new log can only follow a file that has valid checksums and no log yet.
    can_append_ = loaded.has_cell_checksums && !loaded.logged;
  } else {
    file_.emplace(where.name);
    const std::shared_ptr<file_filter> loaded = read_filter_file(where);
    savable_ = loaded.get();
    filter_ = loaded;
  }
  check_key_type_agrees(*filter_, where);
  if (!filter_->can().insert) {
    detail::fail<std::invalid_argument>(
        where.name, " is ", detail::with_article(filter_->kind()),
        " filter, which never changes; make another from all of the keys with bloomery build");
  }
  const detail::capabilities can = filter_->can();
  counts_repeats_ =
      can.expire || can.forget || (can.erase && !detail::is_digest_set(filter_->describe()));
  saved_at_ = clock::now();
}

void changing_filter::insert(std::span<const digest> digests, bool* answers) {
  if (!checkpoint_interval_) return filter_->insert(digests, answers);
  if (native_ == nullptr) {  // A foreign format has no log, so each checkpoint saves it whole.
    filter_->insert(digests, answers);
    has_unsaved_changes_ = has_unsaved_changes_ || !digests.empty();
    return;
  }

  if (answers == nullptr) answers = answers_.resize(digests.size()).data();
  unsaved_batch batch{{}, insert_as_log_records(digests, answers)};
  const bool logs_repeats = counts_repeats();
  for (std::size_t i = 0; i < digests.size(); ++i) {
    if (logs_repeats || answers[i]) batch.digests.push_back(digests[i]);
  }
  if (batch.digests.empty()) return;
  has_unsaved_changes_ = true;
  unsaved_bytes_ += sizeof batch + batch.digests.size() * sizeof(digest);
  unsaved_.push_back(std::move(batch));
  // Once the unsaved inserts are larger than the filter, saving it whole costs less than the log.
  constexpr std::uint64_t slack_bytes = 1 << 16;
  if (unsaved_bytes_ > filter_->size_bytes() + slack_bytes) can_append_ = false;
  if (!can_append_) unsaved_.clear();
}

std::uint64_t changing_filter::insert_as_log_records(std::span<const digest> digests,
                                                     bool* answers) {
  detail::log_record change{detail::log_operation::insert};
  for (std::size_t first = 0; first < digests.size(); first += kernel::chunk_size) {
    change.digests = digests.subspan(first, std::min(kernel::chunk_size, digests.size() - first));
    // An expiring filter sets `change.argument` to the time at the first chunk. The rest reuse it.
    native_->apply(change, answers + first);
  }
  return change.argument;
}

std::optional<changing_filter::clock::time_point> changing_filter::checkpoint() {
  if (!has_unsaved_changes_) return std::nullopt;
  const clock::time_point due = saved_at_ + *checkpoint_interval_;
  if (clock::now() < due) return due;
  prepare_save_();
  if (!try_append()) save();
  unsaved_.clear();
  unsaved_bytes_ = 0;
  has_unsaved_changes_ = false;
  saved_at_ = clock::now();
  return std::nullopt;
}

void changing_filter::finish() {
  if (!file_ || (checkpoint_interval_ && !has_unsaved_changes_ && !log_)) return;
  prepare_save_();
  save();
}

bool changing_filter::try_append() {
  if (!can_append_) return false;
  if (!log_) {
    // Appending would change the file's hard links too, which may be someone's backups.
    if (file_->locked_file()->has_hard_links()) return false;
    log_.emplace(file_->locked_file(), detail::lifetime_of(filter_->describe()));
  }
  for (const unsaved_batch& batch : unsaved_) {
    for (std::span<const digest> rest = batch.digests; !rest.empty();) {
      const detail::log_record change{detail::log_operation::insert,
                                      rest.first(std::min(rest.size(), kernel::chunk_size)),
                                      batch.time};
      if (!log_->can_append(change.size_bytes()) && !log_->extend(filter_->size_bytes()))
        return false;
      log_->append(change);
      rest = rest.subspan(change.digests.size());
    }
  }
  log_->sync();
  file_->check_still_named();
  return true;
}

void changing_filter::save() {
  file_->save(*savable_);
  log_.reset();
  can_append_ = native_ != nullptr;
}

}  // namespace bloomery::cli

#include "changing_filter.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace bloomery::cli {

changing_filter::changing_filter(const location& where,
                                 std::optional<std::chrono::milliseconds> interval)
    : interval_(interval), native_(where.format == file_format::native) {
  check_options_agree(where);
  if (!is_url(where.name)) {
    file_.emplace(where.name);
  } else if (interval) {
    throw std::invalid_argument("--checkpoint is for files; Redis has each key at once");
  }
  opened_filter opened = open_filter(where);
  held_ = std::move(opened.held);
  if (!held_->can().insert) {
    detail::fail<std::invalid_argument>(
        where.name, " is ", detail::with_article(held_->kind()),
        " filter, which never changes; make another from all of the keys with bloomery build");
  }
  appends_ = native_ && opened.sealed && !opened.logged;
  saved_ = clock::now();
}

bool changing_filter::counts_repeats() const noexcept {
  const detail::capabilities can = held_->can();
  return can.erase || can.expire || can.forget;
}

void changing_filter::insert(std::span<const digest> digests, bool* answers) {
  if (!interval_) return held_->insert(digests, answers);
  if (answers == nullptr) answers = room_(digests.size()).data();
  inserted batch;
  if (native_) {
    for (std::size_t first = 0; first < digests.size(); first += kernel::chunk_size) {
      const std::size_t count = std::min(kernel::chunk_size, digests.size() - first);
      detail::log_record change{detail::log_operation::insert, digests.subspan(first, count),
                                batch.time};
      held_->apply(change, answers + first);
      batch.time = change.argument;
    }
  } else {
    held_->insert(digests, answers);
  }
  const bool all_count = counts_repeats() || !native_;  // A foreign key may have several digests.
  for (std::size_t at = 0; at < digests.size(); ++at) {
    if (all_count || answers[at]) batch.digests.push_back(digests[at]);
  }
  if (batch.digests.empty()) return;
  changed_ = true;
  pending_bytes_ += sizeof batch + batch.digests.size() * sizeof(digest);
  pending_.push_back(std::move(batch));
  constexpr std::uint64_t little = 1 << 16;
  if (pending_bytes_ > held_->size_bytes() + little) appends_ = false;  // Saving costs less.
  if (!appends_) pending_.clear();
}

std::optional<changing_filter::clock::time_point> changing_filter::checkpoint() {
  if (!changed_) return std::nullopt;
  if (clock::now() < saved_ + *interval_) return saved_ + *interval_;
  if (!try_append()) save();
  pending_.clear();
  pending_bytes_ = 0;
  changed_ = false;
  saved_ = clock::now();
  return std::nullopt;
}

void changing_filter::finish() {
  if (file_ && (!interval_ || changed_ || log_)) save();
}

bool changing_filter::try_append() {
  if (!appends_) return false;
  if (!log_ && file_->locked()->has_hard_links()) return false;  // Those keep what they have.
  if (!log_) log_.emplace(file_->locked(), held_->summary().lifetime);
  for (const inserted& batch : pending_) {
    for (std::span<const digest> rest = batch.digests; !rest.empty();) {
      const detail::log_record part{detail::log_operation::insert,
                                    rest.first(std::min(rest.size(), kernel::chunk_size)),
                                    batch.time};
      if (!log_->has_room(part.size_bytes()) && !log_->extend(held_->size_bytes())) return false;
      log_->append(part);
      rest = rest.subspan(part.digests.size());
    }
  }
  log_->sync();
  file_->check_named();
  return true;
}

void changing_filter::save() {
  file_->save(*held_);
  log_.reset();
  appends_ = native_;
}

}  // namespace bloomery::cli

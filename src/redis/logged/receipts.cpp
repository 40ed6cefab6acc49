// Keeps, searches and encodes the writers' receipts.
#include "receipts.hpp"

#include "bloomery/detail/fields.hpp"

namespace bloomery::redis {
namespace {

/// Every client has to evict the same receipts, so this number is a part of the format.
constexpr std::size_t max_writers = 1024;

}  // namespace

void receipt_book::add(const receipt& latest) {
  const auto [entry, is_new_writer] = by_writer_.try_emplace(latest.writer, latest);
  if (!is_new_writer) {
    by_age_.erase({entry->second.sequence, latest.writer});
    entry->second = latest;
  } else if (by_writer_.size() > max_writers) {
    by_writer_.erase(by_age_.begin()->second);
    by_age_.erase(by_age_.begin());
  }
  by_age_.emplace_hint(by_age_.end(), latest.sequence, latest.writer);
}

std::optional<receipt> receipt_book::find_after(word sequence, word writer) const {
  const auto entry = by_writer_.find(writer);
  if (entry == by_writer_.end() || entry->second.sequence <= sequence) return std::nullopt;
  return entry->second;
}

bool receipt_book::is_complete_after(word sequence) const {
  return by_writer_.size() < max_writers || by_age_.begin()->first <= sequence + 1;
}

receipt_book::descent receipt_book::descent_from(const receipt_book& earlier) const {
  bool last_is_found = true;
  for (const auto& [sequence, writer] : earlier.by_age_) {
    last_is_found = find_after(sequence - 1, writer).has_value();
    if (!last_is_found && is_complete_after(sequence - 1)) return descent::disproved;
  }
  return last_is_found ? descent::shown : descent::unknown;
}

std::vector<word> receipt_book::encode() const {
  std::vector<word> words;
  for (const auto& [writer, latest] : by_writer_) {
    words.insert(words.end(), {writer, latest.sequence, latest.refused});
    words.insert(words.end(), latest.answers.begin(), latest.answers.end());
  }
  return words;
}

receipt_book receipt_book::decode(std::span<const word> words) {
  receipt_book book;
  for (detail::field_reader fields(std::as_bytes(words)); !fields.rest().empty();) {
    receipt next{fields.take<word>(), fields.take<word>(), fields.take<word>(), {}};
    for (word& bits : next.answers) bits = fields.take<word>();
    book.add(next);
  }
  return book;
}

}  // namespace bloomery::redis

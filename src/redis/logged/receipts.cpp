// Keeps, searches and encodes the writers' receipts.
#include "receipts.hpp"

#include <algorithm>

#include "bloomery/detail/fields.hpp"

namespace bloomery::redis {
namespace {

/// Every client has to evict the same receipts, so this number is a part of the format.
constexpr std::size_t max_writers = 1024;

}  // namespace

void receipt_book::add(const receipt& latest) {
  if (!by_writer_.contains(latest.writer) && by_writer_.size() == max_writers) {
    by_writer_.erase(oldest().writer);
  }
  by_writer_[latest.writer] = latest;
}

std::optional<receipt> receipt_book::find_after(word sequence, word writer) const {
  const auto entry = by_writer_.find(writer);
  if (entry == by_writer_.end() || entry->second.sequence <= sequence) return std::nullopt;
  return entry->second;
}

bool receipt_book::is_complete_after(word sequence) const {
  return by_writer_.size() < max_writers || oldest().sequence <= sequence + 1;
}

bool receipt_book::descends_from(const receipt_book& earlier) const {
  return std::ranges::all_of(earlier.by_writer_, [this](const auto& entry) {
    const word previous = entry.second.sequence - 1;
    return find_after(previous, entry.first) || !is_complete_after(previous);
  });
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

const receipt& receipt_book::oldest() const {
  const auto sequence_of = [](const auto& entry) { return entry.second.sequence; };
  return std::ranges::min_element(by_writer_, {}, sequence_of)->second;
}

}  // namespace bloomery::redis

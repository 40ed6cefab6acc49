// Merges a batch's keyed and unkeyed records back into the order of the input.
#include "selection.hpp"

#include <algorithm>

namespace bloomery::cli {
namespace {

/// Returns how many of `records` precede `record` in the input.
std::size_t count_before(std::string_view record, key_batch records) {
  const auto is_earlier = [record](std::string_view other) { return other.data() < record.data(); };
  return static_cast<std::size_t>(std::ranges::partition_point(records, is_earlier) -
                                  records.begin());
}

}  // namespace

record_batch take_first(record_counts count, record_batch& batch) {
  const record_batch all = batch;
  const std::size_t integers = all.integers.empty() ? 0 : count.keyed;
  batch = {.keys = all.keys.subspan(count.keyed),
           .records = all.records.subspan(count.keyed),
           .unkeyed = all.unkeyed.subspan(count.unkeyed),
           .integers = all.integers.subspan(integers)};
  return {.keys = all.keys.first(count.keyed),
          .records = all.records.first(count.keyed),
          .header = all.header,
          .unkeyed = all.unkeyed.first(count.unkeyed),
          .integers = all.integers.first(integers)};
}

record_batch take_first(std::size_t keys, record_batch& batch) {
  const std::size_t unkeyed = keys == batch.keys.size()
                                  ? batch.unkeyed.size()
                                  : count_before(batch.records[keys], batch.unkeyed);
  return take_first(record_counts{keys, unkeyed}, batch);
}

void select_records(const record_batch& batch, std::span<const bool> answers, selection selected,
                    std::string& text) {
  text.assign(batch.header);
  std::size_t next = 0;
  const auto select_keyed_until = [&](std::size_t end) {
    for (; next < end; ++next) {
      if (answers[next] == selected.answer)
        text.append(batch.records[next]).push_back(selected.terminator);
    }
  };
  for (const std::string_view record : selected.with_unkeyed ? batch.unkeyed : key_batch()) {
    select_keyed_until(count_before(record, batch.records));
    text.append(record).push_back(selected.terminator);
  }
  select_keyed_until(batch.records.size());
}

std::size_t count_of(bool value, std::span<const bool> answers) {
  std::size_t count = 0;
  for (const bool answer : answers) count += answer == value ? 1 : 0;
  return count;
}

}  // namespace bloomery::cli

// A file's filter is a copy in memory, so the answers of its erases come in time. An erase in Redis
// cannot be taken back, so there the keys are looked up first.
#include "key_remover.hpp"

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "../filters/location.hpp"
#include "../input/number_parsing.hpp"
#include "bloomery/error.hpp"
#include "selection.hpp"

namespace bloomery::cli {
namespace {

/// Keys of one batch, of which no two are the same.
struct distinct_keys {
  std::vector<digest> digests;
  std::vector<std::string_view> records;
};

/// Returns the first occurrence of each key, then the second of each key that has one, and so on.
std::vector<distinct_keys> split_by_occurrence(std::span<const digest> digests, key_batch records) {
  std::vector<distinct_keys> rounds;
  std::unordered_map<std::uint64_t, std::size_t> occurrences(digests.size());
  for (std::size_t i = 0; i < digests.size(); ++i) {
    const std::size_t round = occurrences[digests[i].value]++;
    if (round == rounds.size()) rounds.emplace_back();
    rounds[round].digests.push_back(digests[i]);
    rounds[round].records.push_back(records[i]);
  }
  return rounds;
}

}  // namespace

key_remover::key_remover(detail::digest_filter& filter, std::string name, bool allows_absent)
    : filter_(filter), name_(std::move(name)), allows_absent_(allows_absent) {}

void key_remover::erase(std::span<const digest> digests, key_batch records) {
  if (allows_absent_ || !is_url(name_)) return erase_at_once(digests, records);
  // A key that is listed too often tests absent only after its earlier occurrences are erased.
  for (const distinct_keys& round : split_by_occurrence(digests, records)) {
    ask_and_erase(round.digests, round.records);
  }
}

void key_remover::ask_and_erase(std::span<const digest> digests, key_batch records) {
  const std::span<bool> is_present = answers_.resize(digests.size());
  filter_.contains(digests, is_present.data());
  check_all_present(is_present, records);
  erase_at_once(digests, records);
}

void key_remover::erase_at_once(std::span<const digest> digests, key_batch records) {
  const std::span<bool> was_present = answers_.resize(digests.size());
  filter_.erase(digests, was_present.data());
  const std::size_t absent = count_of(false, was_present);
  absent_keys_ += absent;
  erased_keys_ += digests.size() - absent;
  if (absent != 0 && !allows_absent_) check_all_present(was_present, records);
}

void key_remover::check_all_present(std::span<const bool> answers, key_batch records) const {
  const auto absent = std::ranges::find(answers, false);
  if (absent == answers.end()) return;
  const std::string_view record = records[static_cast<std::size_t>(absent - answers.begin())];
  const std::string outcome =
      is_url(name_) && erased_keys_ != 0
          ? detail::text(erased_keys_,
                         " of the keys had been removed by then, and must not be removed again")
          : "nothing was removed";
  detail::fail<std::runtime_error>(
      invalid_value_message(record, "in " + name_), ", or is listed more often than it was added; ",
      outcome, " (--allow-absent accepts such a list, which can lose other keys)");
}

}  // namespace bloomery::cli

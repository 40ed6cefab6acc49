// Inserts a batch of lines, without renewing those that an expiring filter has already.
#include "first_sightings.hpp"

namespace bloomery::cli {

std::span<const bool> first_sightings::insert(std::span<const digest> lines) {
  const std::span<bool> answers = is_new_.resize(lines.size());
  if (!seen_.can().expire) {
    insert_(lines, answers.data());
    return answers;
  }
  // An insert renews a key's time to live, so a line that kept coming would never be printed again.
  // Therefore only the lines that test absent are inserted.
  seen_.contains(lines, answers.data());
  absent_.clear();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!answers[i]) absent_.push_back(lines[i]);
  }
  bool* was_new = absent_is_new_.resize(absent_.size()).data();
  insert_(absent_, was_new);
  for (bool& answer : answers) answer = !answer && *was_new++;
  return answers;
}

}  // namespace bloomery::cli

// Delivers the answers of a batch, which a core gives a chunk at a time, to the caller's span,
// vector, output iterator or bitset.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <boost/dynamic_bitset/dynamic_bitset.hpp>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::detail {

// clang-format off
/// Excludes arrays, so that they take the bounds-checked span overload.
template <class Out>
concept answer_iterator = std::output_iterator<std::remove_cvref_t<Out>, bool>;

template <class Out>
concept answer_span = std::convertible_to<Out, std::span<bool>>;

/// What a caller may pass to a batch for its answers.
template <class Out>
concept answer_destination =
    answer_span<Out> || answer_iterator<Out> || std::same_as<Out, std::vector<bool>&>;
// clang-format on

/// Appends `answers` to `bits`, whose size has to be a multiple of eight.
void append_answers(boost::dynamic_bitset<>& bits, std::span<const bool> answers);

[[noreturn, gnu::cold]] void fail_too_few_answers(std::size_t answer_count, std::size_t key_count);

/// Throws `std::invalid_argument` if `answers` has fewer than `key_count` elements.
inline void check_answers_fit(std::span<bool> answers, std::size_t key_count) {
  if (key_count > answers.size()) fail_too_few_answers(answers.size(), key_count);
}

// Each `answer_batch` hashes `keys` with `hashing`, which is a `key_hashing`. For each chunk it
// calls `answer_chunk(digests, bool* answers)`, and passes those answers on to its third argument.

/// Throws as `check_answers_fit` does, before any work if the number of keys is known.
template <class Hashing, std::ranges::input_range Keys, class AnswerChunk>
void answer_batch(const Hashing& hashing, Keys& keys, std::span<bool> answers,
                  AnswerChunk answer_chunk) {
  if constexpr (std::ranges::sized_range<Keys>) {
    check_answers_fit(answers, static_cast<std::size_t>(std::ranges::size(keys)));
  }
  std::size_t answered = 0;
  hashing.for_each_chunk(keys, [&](auto digests) {
    check_answers_fit(answers, answered + digests.size());
    answer_chunk(digests, answers.data() + answered);
    answered += digests.size();
  });
}

/// Returns the iterator past the last answer.
template <class Hashing, std::ranges::input_range Keys, answer_iterator Out, class AnswerChunk>
auto answer_batch(const Hashing& hashing, Keys& keys, Out&& first, AnswerChunk answer_chunk) {
  auto out = std::forward<Out>(first);
  hashing.for_each_chunk(keys, [&](auto digests) {
    std::array<bool, kernel::chunk_size> answers;
    answer_chunk(digests, answers.data());
    for (const bool answer : std::span(answers).first(digests.size())) *out++ = answer;
  });
  return out;
}

/// Replaces the contents of `answers`.
template <class Hashing, std::ranges::input_range Keys, class AnswerChunk>
void answer_batch(const Hashing& hashing, Keys& keys, std::vector<bool>& answers,
                  AnswerChunk answer_chunk) {
  answers.clear();
  detail::answer_batch(hashing, keys, std::back_inserter(answers), answer_chunk);
}

/// Appends to `bits`, which is empty at first.
template <class Hashing, std::ranges::input_range Keys, class AnswerChunk>
void answer_batch(const Hashing& hashing, Keys& keys, boost::dynamic_bitset<>& bits,
                  AnswerChunk answer_chunk) {
  hashing.for_each_chunk(keys, [&](auto digests) {
    std::array<bool, kernel::chunk_size> answers;
    answer_chunk(digests, answers.data());
    detail::append_answers(bits, std::span(answers).first(digests.size()));
  });
}

}  // namespace bloomery::detail

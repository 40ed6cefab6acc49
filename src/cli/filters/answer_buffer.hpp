// A reusable array of `bool`, for a filter's answers to one batch after another.
#pragma once

#include <cstddef>
#include <span>

#include <boost/container/vector.hpp>

namespace bloomery::cli {

class answer_buffer {
 public:
  /// Returns space for `count` answers, which is valid until the next call.
  [[nodiscard]] std::span<bool> resize(std::size_t count) {
    answers_.resize(count);
    return {answers_.data(), count};
  }

 private:
  boost::container::vector<bool> answers_;  // `std::vector<bool>` packs its elements into bits.
};

}  // namespace bloomery::cli

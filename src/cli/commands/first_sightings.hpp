// The test at the heart of `dedup`: which lines of a batch are seen for the first time.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "../filters/answer_buffer.hpp"
#include "bloomery/detail/any/digest_filter.hpp"

namespace bloomery::cli {

class first_sightings {
 public:
  /// Inserts into the filter, as `digest_filter::insert` does.
  using inserter = std::function<void(std::span<const digest>, bool* answers)>;

  /// `seen` holds the lines so far, and `insert` adds to it.
  first_sightings(const detail::digest_filter& seen, inserter insert)
      : seen_(seen), insert_(std::move(insert)) {}

  /// Inserts the lines' digests, and returns whether each was new. An expiring filter gets only
  /// those that test absent. The result is valid until the next call.
  std::span<const bool> insert(std::span<const digest> lines);

 private:
  const detail::digest_filter& seen_;
  inserter insert_;
  answer_buffer is_new_;
  // Only for an expiring filter: the lines that tested absent, and the answers of their inserts.
  std::vector<digest> absent_;
  answer_buffer absent_is_new_;
};

}  // namespace bloomery::cli

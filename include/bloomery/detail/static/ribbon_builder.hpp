// Builds the bytes of a static filter, a ribbon, from a stream of digests. layer.hpp defines the
// terms.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "bloomery/detail/static/static_settings.hpp"
#include "bloomery/digest.hpp"
#include "bloomery/policy/allocator.hpp"

namespace bloomery::detail {
namespace ribbons {

/// Digests, each as its `position_of`.
using position_list = std::vector<word, aligned_allocator<word>>;

}  // namespace ribbons

/// Collects digests, in any order and with any repeats, and then solves their equations. The result
/// depends only on the set of digests and the rate.
class ribbon_builder {
 public:
  struct solution {
    static_settings settings;
    std::vector<std::byte> bytes;  ///< The layers, one after another.
  };

  /// Throws `std::invalid_argument` for a rate that is not possible even for one key.
  /// `expected_keys` is only a hint for reserving memory.
  explicit ribbon_builder(double error_rate, std::size_t expected_keys = 0);

  void add(std::span<const digest> digests);

  /// Forgets the digests, and keeps their memory.
  void clear() noexcept { positions_.clear(); }

  /// Solves the ribbon of all digests so far, and keeps them. Throws as `static_settings::plan`
  /// does for the number of distinct digests.
  [[nodiscard]] solution solve();

 private:
  double error_rate_;
  ribbons::position_list positions_;
};

}  // namespace bloomery::detail

// A storage policy that lets one compiled filter type serve as its own view.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "bloomery/policy/storage.hpp"

namespace bloomery::detail {

/// Holds words that it either owns or borrows. Borrowed words are read-only, though the type cannot
/// enforce that: `any_filter` does, by offering no changes on a view. A copy always owns its words.
class owned_or_borrowed {
 public:
  static constexpr bool uses_heap = true;

  owned_or_borrowed() = default;
  explicit owned_or_borrowed(std::uint64_t bit_count)
      : owned_or_borrowed(storage::owned<>(bit_count)) {}
  owned_or_borrowed(storage::owned<> owned) noexcept
      : owned_(std::move(owned)), view_(owned_.words(), nullptr) {}
  owned_or_borrowed(storage::view borrowed) noexcept : view_(std::move(borrowed)) {}

  owned_or_borrowed(const owned_or_borrowed& other)
      : owned_or_borrowed(other.words().size() * word_bits) {
    std::ranges::copy(other.words(), words().begin());
  }
  owned_or_borrowed(owned_or_borrowed&&) noexcept = default;
  owned_or_borrowed& operator=(const owned_or_borrowed& other) {
    return *this = owned_or_borrowed(other);
  }
  owned_or_borrowed& operator=(owned_or_borrowed&&) noexcept = default;
  ~owned_or_borrowed() = default;

  [[nodiscard]] std::span<const word> words() const noexcept { return view_.words(); }
  [[nodiscard]] std::span<word> words() noexcept {
    return {const_cast<word*>(view_.words().data()), view_.words().size()};
  }

 private:
  storage::owned<> owned_;  ///< Empty if the words are borrowed.
  storage::view view_;      ///< Shows the words in either case.
};

}  // namespace bloomery::detail

// A data member that a move leaves at zero, so that its owner needs no move operations of its own.
#pragma once

#include <concepts>
#include <utility>

namespace bloomery::detail {

template <std::integral T>
struct reset_on_move {
  T value{};

  reset_on_move() = default;
  explicit reset_on_move(T initial) noexcept : value(initial) {}
  reset_on_move(const reset_on_move&) = default;
  reset_on_move(reset_on_move&& other) noexcept : value(std::exchange(other.value, T{})) {}
  reset_on_move& operator=(const reset_on_move&) = default;
  reset_on_move& operator=(reset_on_move&& other) noexcept {
    value = other.value;
    other.value = T{};  // Also in a self-move, which may leave a storage without its words.
    return *this;
  }
  ~reset_on_move() = default;

  explicit operator bool() const noexcept { return value != T{}; }
};

}  // namespace bloomery::detail

// A view like `std::span`, over objects that are reached through an array of atomic pointers. It
// lets a chain use the same code for `slice_list` and `concurrent_slice_list`.
#pragma once

#include <atomic>
#include <cstddef>
#include <iterator>
#include <type_traits>

namespace bloomery::detail {

/// Each member means what it does in `std::span`. The size is fixed, but each access loads the
/// pointer again, and may find another object if a thread has replaced it.
template <class Item>
class pointer_span {
  using atomic_pointer = std::atomic<std::remove_const_t<Item>*>;

 public:
  struct iterator {
    using iterator_category = std::bidirectional_iterator_tag;
    using value_type = std::remove_const_t<Item>;
    using difference_type = std::ptrdiff_t;
    using pointer = Item*;
    using reference = Item&;

    const atomic_pointer* slot = nullptr;

    // An acquire load, because a writer can point the slot at a new object after the span was made.
    Item* operator->() const noexcept { return slot->load(std::memory_order_acquire); }
    Item& operator*() const noexcept { return *operator->(); }
    iterator& operator++() noexcept { return *this = {slot + 1}; }
    iterator& operator--() noexcept { return *this = {slot - 1}; }
    iterator operator++(int) noexcept { return {slot++}; }
    iterator operator--(int) noexcept { return {slot--}; }
    bool operator==(const iterator&) const = default;
  };

  pointer_span() = default;
  pointer_span(const atomic_pointer* first, const atomic_pointer* end) noexcept
      : first_(first), end_(end) {}

  [[nodiscard]] iterator begin() const noexcept { return {first_}; }
  [[nodiscard]] iterator end() const noexcept { return {end_}; }
  [[nodiscard]] auto rbegin() const noexcept { return std::reverse_iterator(end()); }
  [[nodiscard]] auto rend() const noexcept { return std::reverse_iterator(begin()); }

  [[nodiscard]] std::size_t size() const noexcept {
    return static_cast<std::size_t>(end_ - first_);
  }
  [[nodiscard]] bool empty() const noexcept { return first_ == end_; }
  [[nodiscard]] Item& operator[](std::size_t index) const noexcept {
    return *iterator{first_ + index};
  }
  [[nodiscard]] Item& back() const noexcept { return *iterator{end_ - 1}; }

  [[nodiscard]] pointer_span first(std::size_t count) const noexcept {
    return {first_, first_ + count};
  }
  [[nodiscard]] pointer_span last(std::size_t count) const noexcept { return {end_ - count, end_}; }
  [[nodiscard]] pointer_span subspan(std::size_t offset) const noexcept {
    return {first_ + offset, end_};
  }

 private:
  const atomic_pointer* first_ = nullptr;
  const atomic_pointer* end_ = nullptr;
};

}  // namespace bloomery::detail

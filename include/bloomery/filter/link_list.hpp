// The list of a chain's slices: a vector, or one that grows while other threads read it.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/core/descriptor.hpp"

namespace bloomery::detail {

template <class Link>
void splice_before_last(std::vector<Link>& links, std::span<Link> more) {
  links.insert(links.end() - 1, std::make_move_iterator(more.begin()),
               std::make_move_iterator(more.end()));
}

template <class Link>
class plain_list {
 public:
  plain_list() = default;
  explicit plain_list(std::vector<Link> links) noexcept : links_(std::move(links)) {}

  [[nodiscard]] std::span<Link> items() noexcept { return links_; }
  [[nodiscard]] std::span<const Link> items() const noexcept { return links_; }

  template <std::invocable Make>
  void append(std::size_t /*seen*/, Make make) {
    links_.push_back(make());
  }

  void reserve(std::size_t count) { links_.reserve(count); }

  /// Moves from `more`, for which room has been reserved.
  void insert_before_last(std::span<Link> more) noexcept { splice_before_last(links_, more); }

 private:
  std::vector<Link> links_;
};

/// Readers take no lock: room for the longest chain is set aside, so a link never moves, and a new
/// one is counted only once it is whole.
template <class Link>
class shared_list {
 public:
  shared_list() = default;
  explicit shared_list(std::vector<Link> links) {
    for (Link& each : links) append(links_.size(), [&] { return std::move(each); });
  }
  shared_list(const shared_list& other) : shared_list(other.links_) {}
  shared_list(shared_list&& other) noexcept { swap(other); }
  shared_list& operator=(shared_list&& other) noexcept {
    shared_list(std::move(other)).swap(*this);
    return *this;
  }
  shared_list& operator=(const shared_list& other) {
    *this = shared_list(other);
    return *this;
  }
  ~shared_list() = default;

  [[nodiscard]] std::span<Link> items() noexcept { return published(); }
  [[nodiscard]] std::span<const Link> items() const noexcept { return published(); }

  /// Appends `make()`, unless another thread has added to the `seen` links first.
  template <std::invocable Make>
  void append(std::size_t seen, Make make) {
    const std::scoped_lock lock(growth_);
    if (links_.size() != seen) return;
    if (links_.empty()) {
      links_.reserve(max_slices);
      first_ = links_.data();
    }
    links_.push_back(make());
    count_.store(links_.size(), std::memory_order_release);
  }

  // As on `plain_list`, and not while other threads read.

  void reserve(std::size_t /*count*/) {}
  void insert_before_last(std::span<Link> more) noexcept {
    splice_before_last(links_, more);
    count_ = links_.size();
  }

 private:
  [[nodiscard]] std::span<Link> published() const noexcept {
    const std::size_t count = count_.load(std::memory_order_acquire);
    return {count == 0 ? nullptr : first_, count};
  }

  void swap(shared_list& other) noexcept {
    links_.swap(other.links_);
    std::swap(first_, other.first_);
    count_ = other.count_.exchange(count_);
  }

  std::vector<Link> links_;
  Link* first_ = nullptr;
  std::atomic<std::size_t> count_ = 0;
  std::mutex growth_;
};

}  // namespace bloomery::detail

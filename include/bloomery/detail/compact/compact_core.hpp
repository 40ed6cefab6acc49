// The core of the compact filters: a multiset of prefixes of digests. docs/architecture.md tells
// how it works. It has no template parameter, so the library compiles it once.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/kind.hpp"
#include "bloomery/max_error_rate.hpp"
#include "bloomery/optimize_for.hpp"

namespace bloomery::detail::compact {
struct state;
}  // namespace bloomery::detail::compact

namespace bloomery::detail {

/// Some words of a storage of any type, which lives for as long as `owner` does.
struct held_words {
  std::span<word> words;
  std::shared_ptr<const void> owner;
};

struct compact_settings {
  std::uint64_t first_capacity = default_capacity;
  double error_rate = default_error_rate;
  growth_options growth{};
  optimize_for goal = optimize_for::memory;
  /// The keys that it keeps room for, however few it holds.
  std::uint64_t reserved = first_capacity;

  /// From a descriptor, or `format_error`; and into one.
  [[nodiscard]] static compact_settings of(const descriptor& stored);
  void describe(descriptor& result) const;

  /// Throws what the filter's constructor does for a value that is out of range or past a limit.
  void check() const;

  /// Throws `std::bad_alloc` unless the heap has room for the reserved keys.
  void check_heap() const;

  friend bool operator==(const compact_settings&, const compact_settings&) = default;
};

/// What the filter's type and allocator decide.
struct compact_policy {
  /// Gives so many words of zeros. It is null for a view.
  held_words (*make)(const void* allocator, std::uint64_t count) = nullptr;
  std::shared_ptr<const void> allocator{};  ///< Null unless that has state.
  bool concurrent = false;
  bool uses_heap = false;
  bool enforces_cap = true;  ///< False only while a log is replayed.
};

/// Each member means what that of `basic_compact_filter` means. One that has no cells is empty, and
/// its first insert allocates.
class compact_core {
 public:
  using digest_type = digest;
  using chunk = std::span<const digest>;

  explicit compact_core(const compact_policy& policy) noexcept;
  compact_core(const compact_policy& policy, const compact_settings& settings);
  compact_core(const compact_policy& policy, const compact_core& other);
  compact_core(const compact_policy& policy, const descriptor& stored,
               const std::function<held_words(std::size_t)>& section);

  compact_core(const compact_core& other) : compact_core(other.policy_, other) {}
  compact_core(compact_core&& other) noexcept;
  compact_core& operator=(const compact_core& other) { return *this = compact_core(other); }
  compact_core& operator=(compact_core&& other) noexcept;
  ~compact_core();

  [[nodiscard]] bool contains(digest hashed) const;
  bool insert(digest hashed);
  bool insert(digest hashed, std::uint64_t copies);
  bool erase(digest hashed);
  [[nodiscard]] std::uint64_t count(digest hashed) const;
  void prefetch(digest hashed) const;

  void contains(chunk digests, bool* answers) const;
  void insert(chunk digests, bool* answers);
  void erase(chunk digests, bool* answers);
  void count(chunk digests, std::uint64_t* counts) const;

  /// See `enforce_limits` in record.hpp.
  void enforce_limits(bool enforced) noexcept;

  void clear();
  void reserve(std::uint64_t keys);
  void shrink_to_fit();
  void optimize(optimize_for goal);
  /// Neither this one nor any of the others is unallocated.
  void merge(std::span<const compact_core* const> others, std::optional<max_error_rate> accepted);

  // Threads may race to give it its first cells.
  [[nodiscard]] bool unallocated() const noexcept { return state_ == nullptr; }
  [[nodiscard]] std::unique_lock<std::mutex> lock_allocation() const {
    return std::unique_lock(start_);
  }
  [[gnu::cold]] void allocate();
  /// Takes the cells of `made`, while `lock_allocation` holds.
  void adopt(compact_core&& made) noexcept { state_ = made.state_.exchange(nullptr); }

  [[nodiscard]] compact_settings settings() const;
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::uint64_t capacity() const;
  [[nodiscard]] std::uint64_t max_capacity() const;
  [[nodiscard]] std::uint64_t size_bytes() const noexcept;
  [[nodiscard]] double error_rate_bound() const;
  [[nodiscard]] double estimated_error_rate() const;
  [[nodiscard]] double estimated_size() const;
  [[nodiscard]] double estimated_union_size(const compact_core& other) const;
  [[nodiscard]] bool equals(const compact_core& other) const;
  void report(std::vector<report_field>& facts) const;

  /// The stored form, with a section for each table.
  void describe(descriptor& result) const;
  [[nodiscard]] std::vector<std::span<const word>> table_words() const;

  /// The stored form with a section for each stripe, while other threads write: the words that each
  /// has now, and a copy of one after another.
  [[nodiscard]] std::vector<std::uint64_t> stripe_sizes() const;
  void copy_stripes(const std::function<void(std::span<const word>)>& use) const;

 protected:
  [[nodiscard]] const compact_policy& own_policy() const noexcept { return policy_; }

 private:
  [[nodiscard]] compact::state& writable_state() {
    if (unallocated()) allocate();
    return *state_;
  }

  compact_policy policy_;
  std::atomic<compact::state*> state_ = nullptr;  ///< Owned.
  mutable std::mutex start_;
};

}  // namespace bloomery::detail

// The core of `any_filter`: it passes each call on to a `local_filter`.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "bloomery/detail/any/registry.hpp"

namespace bloomery::detail {

/// A core that holds no filter acts as `blank_filter()`. Copying a writable core copies the cells,
/// and copies of a read-only core share theirs.
template <bool Writable>
class any_core {
 public:
  using digest_type = digest;
  using batch = digest_filter::batch;
  static constexpr bool writable = Writable;
  static constexpr bool erasable = Writable;
  static constexpr bool fuses_hashing = true;

  any_core() = default;
  explicit any_core(std::shared_ptr<local_filter> filter) noexcept : filter_(std::move(filter)) {}
  any_core(const any_core& other)
      : filter_(Writable && other.filter_ ? other.filter_->clone() : other.filter_) {}
  any_core(any_core&&) noexcept = default;
  any_core& operator=(const any_core& other) {
    if (this != &other) *this = any_core(other);
    return *this;
  }
  any_core& operator=(any_core&&) noexcept = default;
  ~any_core() = default;

  /// Returns null if the core was default-constructed or moved from, and has not changed since.
  [[nodiscard]] const std::shared_ptr<local_filter>& pointer() const noexcept { return filter_; }

  /// Returns the filter, for reading.
  [[nodiscard]] const local_filter& read() const { return filter_ ? *filter_ : blank_filter(); }
  /// Returns the filter, for changing. If there is none, it first makes one.
  [[nodiscard]] local_filter& write() {
    if (!filter_) filter_ = blank_filter().clone();
    return *filter_;
  }

  // What `keyed_filter` needs.

  [[nodiscard]] bool contains(digest hashed) const { return read().contains_one(hashed); }
  void prefetch(digest hashed) const { read().prefetch(hashed); }
  void contains(batch digests, bool* answers) const { read().contains(digests, answers); }
  bool try_contains(kernel::integers keys, bool* answers) const {
    return read().try_contains(keys, answers);
  }

  bool insert(digest hashed) { return write().insert_one(hashed); }
  void insert(batch digests, bool* answers) { write().insert(digests, answers); }
  bool try_insert(kernel::integers keys, bool* answers) {
    return write().try_insert(keys, answers);
  }

  bool erase(digest hashed) { return write().erase_one(hashed); }
  void erase(batch digests, bool* answers) { write().erase(digests, answers); }
  void clear() { write().clear(); }

  [[nodiscard]] std::uint64_t size_bytes() const { return read().size_bytes(); }
  [[nodiscard]] double estimated_size() const { return read().estimated_size(); }
  [[nodiscard]] double estimated_error_rate() const { return read().estimated_error_rate(); }

  // What a log needs.

  void apply(log_record& change, bool* answers) { write().apply(change, answers); }
  void enforce_limits(bool enforced) { write().enforce_limits(enforced); }

  // What `forwarding_filter` needs.

  template <std::convertible_to<any_query> Query>
  [[nodiscard]] typename Query::result query(const Query& call) const {
    return std::get<typename Query::result>(read().query(call));
  }
  [[nodiscard]] std::uint64_t query(call::count call) const { return read().count(call.hashed); }
  [[nodiscard]] std::string query(call::kind /*call*/) const { return read().kind(); }
  [[nodiscard]] bool query(call::can_erase /*call*/) const { return read().can().erase; }
  [[nodiscard]] std::optional<optimize_for> query(call::optimized_for /*call*/) const {
    return goal_of(read().describe());
  }

  template <std::convertible_to<any_modification> Modification>
  typename Modification::result modify(const Modification& call) requires Writable {
    [[maybe_unused]] const any_result result = write().modify(call);
    if constexpr (!std::is_void_v<typename Modification::result>) {
      return std::get<typename Modification::result>(result);
    }
  }
  std::uint64_t modify(call::fold call) requires Writable { return write().fold(call.target_rate); }

 private:
  std::shared_ptr<local_filter> filter_;
};

}  // namespace bloomery::detail

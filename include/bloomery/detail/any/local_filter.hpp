// The run-time interface to a filter of a built-in kind in this process's memory.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "bloomery/detail/any/digest_filter.hpp"
#include "bloomery/detail/forwarding/calls.hpp"
#include "bloomery/detail/kernel/entry_points.hpp"
#include "bloomery/detail/log/record.hpp"
#include "bloomery/max_error_rate.hpp"

namespace bloomery::detail {

// The calls that are too rare to need a virtual function each, and what they return.

using any_query = std::variant<call::capacity, call::max_capacity, call::size, call::error_rate,
                               call::error_rate_bound, call::growth, call::shape, call::slice_count,
                               call::pending_erases, call::saturated_counters, call::generations,
                               call::horizon, call::lifetime, call::count_many, call::stats>;

using any_modification =
    std::variant<call::insert_copies, call::advance, call::reserve, call::shrink_to_fit,
                 call::optimize, call::retry_pending_erases>;

using any_result =
    std::variant<std::monostate, bool, std::uint64_t, double, growth_options, geometry,
                 std::chrono::milliseconds, std::vector<std::uint64_t>, filter_stats>;

/// A `file_filter` with the remaining members of the library's filter types. Each member has the
/// same meaning as on those types. If the kind lacks an operation, its member throws
/// `std::invalid_argument` and names the kinds that have it.
class local_filter : public file_filter {
 public:
  /// Returns a copy that owns its cells.
  [[nodiscard]] virtual std::unique_ptr<local_filter> clone() const = 0;

  // One digest.

  [[nodiscard]] virtual bool contains_one(digest hashed) const = 0;
  virtual bool insert_one(digest hashed) = 0;
  virtual bool erase_one(digest hashed) = 0;
  [[nodiscard]] virtual std::uint64_t count(digest hashed) const = 0;
  virtual void prefetch(digest hashed) const = 0;

  // Integer keys that a kernel hashes and probes in one pass. Each returns false, with nothing
  // done, if the filter has no such kernel.

  virtual bool try_contains(kernel::integers keys, bool* answers) const = 0;
  virtual bool try_insert(kernel::integers keys, bool* answers) = 0;

  // The whole filter.

  virtual void clear() = 0;
  [[nodiscard]] virtual double estimated_size() const = 0;
  [[nodiscard]] virtual double estimated_error_rate() const = 0;
  [[nodiscard]] virtual std::unique_ptr<local_filter> to_bits() const = 0;

  /// Each makes the call, and returns a value of the call's `result` type, or `std::monostate` if
  /// that type is `void`.
  [[nodiscard]] virtual any_result query(const any_query& call) const = 0;
  virtual any_result modify(const any_modification& call) = 0;

  // Several filters. Each throws `format_error` if another filter differs in kind, layout or cell.

  /// Merges all of `others` in one pass if the kind can, and otherwise one after another.
  /// `rate_limit` applies to the kinds that grow.
  virtual void merge(std::span<const local_filter* const> others,
                     std::optional<max_error_rate> rate_limit) = 0;
  virtual void intersect(const local_filter& other) = 0;
  [[nodiscard]] virtual double estimated_union_size(const local_filter& other) const = 0;

  // The stored form, and logs. record.hpp describes `apply` and `enforce_limits`.

  [[nodiscard]] virtual std::vector<std::span<const word>> slice_words() const = 0;
  void write(const byte_sink& sink) const final;
  virtual void apply(log_record& change, bool* answers) = 0;
  virtual void enforce_limits(bool enforced) = 0;

 protected:
  using file_filter::file_filter;
};

}  // namespace bloomery::detail

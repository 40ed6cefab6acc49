// The one interface to a filter whose type is known only at run time.
//
//   digest_filter           batches of digests, and reports
//     file_filter           adds `write` and `fold`
//       local_filter        any built-in kind in this process's memory; `any_filter` holds one
//       (the command's Guava and Parquet filters)
//     remote_filter         a filter in Redis
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bloomery/bytes.hpp"
#include "bloomery/descriptor.hpp"
#include "bloomery/detail/capabilities.hpp"
#include "bloomery/detail/occupancy.hpp"
#include "bloomery/detail/report_field.hpp"
#include "bloomery/filter_stats.hpp"

namespace bloomery::detail {

/// How full a filter is, as a whole and slice by slice.
struct filter_occupancy {
  filter_stats whole;
  /// One for each slice, oldest first. A kind that is not made of slices has none.
  std::vector<occupancy_stats> slices;
};

/// A filter that takes digests and not keys, so that it is compiled once for all key types.
///
/// A batch may have any length, and costs one virtual call. Guava's digests have 128 bits, so in a
/// Guava filter each key takes two elements of a batch, and has one answer.
class digest_filter {
 public:
  using batch = std::span<const digest>;

  virtual ~digest_filter() = default;

  /// Returns the kind as messages name it, such as "scalable-counting" or "guava".
  [[nodiscard]] const std::string& kind() const noexcept { return kind_; }
  [[nodiscard]] capabilities can() const noexcept { return can_; }

  /// Sets each answer to whether its digest tests present.
  virtual void contains(batch digests, bool* answers) const = 0;
  /// Sets each answer to whether its digest tested absent before. `answers` may be null. Throws
  /// `std::invalid_argument` unless `can().insert`.
  virtual void insert(batch digests, bool* answers) = 0;
  /// Sets each answer to whether its digest tested present before. `answers` may be null. Throws
  /// `std::invalid_argument` unless `can().erase`.
  virtual void erase(batch digests, bool* answers) = 0;

  /// Returns the filter's settings and the sizes of its slices, without reading any cell.
  [[nodiscard]] virtual descriptor describe() const = 0;
  /// Returns the bytes of memory that the cells take.
  [[nodiscard]] virtual std::uint64_t size_bytes() const = 0;
  /// Returns the filter's `stats()`, and the occupancy of its slices.
  [[nodiscard]] virtual filter_occupancy occupancy() const = 0;
  /// Appends the lines of `bloomery info` that the descriptor does not determine, if there are any.
  virtual void report(std::vector<report_field>& fields) const = 0;

 protected:
  digest_filter(std::string kind_name, capabilities supported)
      : kind_(std::move(kind_name)), can_(supported) {}

 private:
  std::string kind_;
  capabilities can_;
};

/// A filter in this process's memory that can be saved to a file, in its own format.
class file_filter : public digest_filter {
 public:
  /// Passes the bytes of the filter's file to `sink`.
  virtual void write(const byte_sink& sink) const = 0;
  /// Shrinks the filter as far as `error_rate` allows, and returns the factor by which it shrank.
  /// Throws `std::invalid_argument` unless `can().fold`.
  virtual std::uint64_t fold(double error_rate) = 0;

 protected:
  using digest_filter::digest_filter;
};

}  // namespace bloomery::detail

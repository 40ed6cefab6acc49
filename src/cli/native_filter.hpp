// Filters in Bloomery's own format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "any_filter.hpp"

namespace bloomery::cli {

/// It may have been saved with any key type: only the operations on keys need that to be string.
class native_filter : public local_filter {
 public:
  [[nodiscard]] virtual std::vector<std::span<const word>> slice_words() const = 0;

  void write(const byte_sink& sink) const final { write_image(describe(), slice_words(), sink); }

  /// Throws if the two differ in kind, keys, seed or geometry, and for window filters.
  virtual void merge(const native_filter& other) = 0;
  /// See `basic_filter::fold`. Throws `std::invalid_argument` unless the size is fixed.
  virtual std::uint64_t fold(double error_rate) = 0;
};

[[nodiscard]] std::unique_ptr<native_filter> make_native(const descriptor& recipe);

/// The filter of a valid descriptor, with `cells(i)` as the storage of slice i.
[[nodiscard]] std::unique_ptr<native_filter> restore_native(
    const descriptor& stored, const std::function<storage::owned<>(std::size_t)>& cells);

/// Reads and checks every word.
[[nodiscard]] std::unique_ptr<native_filter> read_native(image_reader& image);

/// Throws `format_error` unless lines of text can be keys of this filter.
void check_string_keys(const descriptor& description);

}  // namespace bloomery::cli

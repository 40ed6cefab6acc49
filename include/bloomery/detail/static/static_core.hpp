// A ribbon with its bytes in a storage.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "bloomery/detail/static/ribbon.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery::detail {

template <storage_policy Storage>
class static_core : public ribbon {
 public:
  using allocator_type = allocator_of<Storage>;

  static_core() = default;
  explicit static_core(const allocator_type& allocator)
      : cells_(make_storage<Storage>(allocator)) {}

  /// Throws `format_error` unless `cells` has the ribbon that `settings` tells of.
  static_core(const static_settings& settings, Storage cells)
      : settings_(settings), cells_(std::move(cells)) {
    if (words().size() != divide_up(settings.size_bytes, sizeof(word))) {
      fail<format_error>(settings.size_bytes, " bytes do not take ", words().size(), " words");
    }
    point_at_cells();
  }

  /// Copies the bytes.
  static_core(const static_settings& settings, std::span<const std::byte> layers,
              const allocator_type& allocator)
      : settings_(settings),
        cells_(make_storage<Storage>(allocator, round_up(layers.size() * 8, word_bits))) {
    std::ranges::copy(layers, std::as_writable_bytes(cells_.words()).begin());
    point_at_cells();
  }

  static_core(const static_core& other) : static_core(other.settings_, other.cells_) {}
  static_core(static_core&& other) noexcept : cells_(make_storage<Storage>(other.get_allocator())) {
    *this = std::move(other);
  }
  static_core& operator=(const static_core& other) { return *this = static_core(other); }
  static_core& operator=(static_core&& other) noexcept {
    if (this == &other) return *this;
    settings_ = std::exchange(other.settings_, {});
    cells_ = std::move(other.cells_);
    point_at_cells();
    other.point_at_cells();
    return *this;
  }
  ~static_core() = default;

  friend static_core copy_with(const static_core& other, const allocator_type& allocator) {
    return {other.settings_, other.bytes(), allocator};
  }

  [[nodiscard]] const static_settings& settings() const noexcept { return settings_; }
  [[nodiscard]] std::span<const word> words() const noexcept { return cells_.words(); }
  [[nodiscard]] allocator_type get_allocator() const { return allocator_in(cells_); }

  [[nodiscard]] double estimated_size() const noexcept {
    return static_cast<double>(settings_.distinct_keys);
  }
  [[nodiscard]] double estimated_error_rate() const noexcept {
    return bytes().empty() ? 0 : settings_.true_error_rate();
  }

 private:
  void point_at_cells() {
    ribbon::operator=({std::as_bytes(words()).first(settings_.size_bytes), settings_.slot_bits});
  }

  static_settings settings_;
  Storage cells_;
};

}  // namespace bloomery::detail

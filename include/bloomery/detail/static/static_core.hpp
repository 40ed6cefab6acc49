// The core of a static filter: a `ribbon`, together with the storage that holds its bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "bloomery/detail/static/ribbon.hpp"
#include "bloomery/detail/static/static_settings.hpp"
#include "bloomery/error.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery::detail {

/// The `ribbon` base points into `storage_`, so every copy and move has to point it there again.
template <storage_policy Storage>
class static_core : public ribbon {
 public:
  using allocator_type = allocator_of<Storage>;

  static_core() = default;
  explicit static_core(const allocator_type& allocator)
      : storage_(make_storage<Storage>(allocator)) {}

  /// Takes over `layers`. Throws `format_error` unless it holds a ribbon with these `settings`.
  static_core(const static_settings& settings, Storage layers)
      : settings_(settings), storage_(std::move(layers)) {
    if (words().size() != divide_up(settings.size_bytes, sizeof(word))) {
      fail<format_error>("a static filter of ", settings.size_bytes, " bytes cannot have ",
                         words().size(), " words");
    }
    point_at_storage();
  }

  /// Copies `layers` into a new storage, padded with zeros to a whole word.
  static_core(const static_settings& settings, std::span<const std::byte> layers,
              const allocator_type& allocator)
      : settings_(settings),
        storage_(make_storage<Storage>(allocator, round_up(layers.size() * 8, word_bits))) {
    std::ranges::copy(layers, std::as_writable_bytes(storage_.words()).begin());
    point_at_storage();
  }

  static_core(const static_core& other) : static_core(other.settings_, other.storage_) {}
  static_core(static_core&& other) noexcept
      : storage_(make_storage<Storage>(other.get_allocator())) {
    *this = std::move(other);
  }
  static_core& operator=(const static_core& other) { return *this = static_core(other); }
  /// Leaves `other` as the core of no keys.
  static_core& operator=(static_core&& other) noexcept {
    if (this == &other) return *this;
    settings_ = std::exchange(other.settings_, {});
    storage_ = std::move(other.storage_);
    point_at_storage();
    other.point_at_storage();
    return *this;
  }
  ~static_core() = default;

  /// Copies a core into memory from `allocator`. `allocator_aware_core`, in detail/propagation.hpp,
  /// finds this function by argument-dependent lookup.
  friend static_core copy_with(const static_core& other, const allocator_type& allocator) {
    return {other.settings_, other.bytes(), allocator};
  }

  [[nodiscard]] const static_settings& settings() const noexcept { return settings_; }
  [[nodiscard]] std::span<const word> words() const noexcept { return storage_.words(); }
  [[nodiscard]] allocator_type get_allocator() const { return allocator_in(storage_); }

  // Other cores estimate these two from their cells. Here both are exact.

  [[nodiscard]] double estimated_size() const noexcept {
    return static_cast<double>(settings_.distinct_keys);
  }
  [[nodiscard]] double estimated_error_rate() const noexcept {
    return bytes().empty() ? 0 : settings_.exact_error_rate();
  }

 private:
  void point_at_storage() {
    ribbon::operator=({std::as_bytes(words()).first(settings_.size_bytes), settings_.slot_bits});
  }

  static_settings settings_;
  Storage storage_;
};

}  // namespace bloomery::detail

// A filter of any kind, format and place, with its type erased a batch of keys at a time.
#pragma once

#include <concepts>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bloomery/io/image.hpp"
#include "lines.hpp"
#include "numbers.hpp"
#include "survey.hpp"

namespace bloomery::cli {

/// `keys` means that lines will be offered to the filter, which must then be one of strings.
enum class purpose { inspection, keys };

/// One key of a batch is not of the filter's key type.
class bad_key : public std::runtime_error {
 public:
  bad_key(std::string_view refused, const std::string& reason)
      : std::runtime_error(reason), key(refused) {}

  std::string_view key;  ///< The batch's own element.
};

/// Each operation means what it does on the library's filters, and has an answer for each key.
class any_filter {
 public:
  any_filter() = default;
  any_filter(const any_filter&) = delete;
  any_filter& operator=(const any_filter&) = delete;
  virtual ~any_filter() = default;

  virtual void may_contain(key_batch keys, std::span<bool> answers) = 0;
  /// `was_new` may be empty, which is faster.
  virtual void insert(key_batch keys, std::span<bool> was_new) = 0;
  /// Only for a filter whose cells are counters.
  virtual void erase(key_batch keys, std::span<bool> was_there) = 0;

  [[nodiscard]] virtual descriptor describe() const = 0;
  /// Reads every cell.
  [[nodiscard]] virtual survey take_survey() const = 0;
};

/// One that is held in memory, and whose changes last only if it is written to a file.
class local_filter : public any_filter {
 public:
  virtual void write(const byte_sink& sink) const = 0;
};

/// The operations on keys of an `Interface`, done by one of the library's filters.
template <std::derived_from<any_filter> Interface, class Filter>
class adapter : public Interface {
 public:
  explicit adapter(Filter filter) : filter_(std::move(filter)) {}

  void may_contain(key_batch keys, std::span<bool> answers) final {
    filter_.may_contain_many(typed(keys), answers);
  }

  void insert(key_batch keys, std::span<bool> was_new) final {
    if (was_new.empty()) {
      filter_.insert_many(typed(keys));
    } else {
      filter_.insert_many(typed(keys), was_new);
    }
  }

  void erase([[maybe_unused]] key_batch keys, [[maybe_unused]] std::span<bool> was_there) final {
    if constexpr (requires { filter_.erase_many(keys, was_there); }) {
      filter_.erase_many(keys, was_there);
    } else {
      throw std::logic_error("bits cannot forget a key");
    }
  }

 protected:
  [[nodiscard]] Filter& filter() noexcept { return filter_; }
  [[nodiscard]] const Filter& filter() const noexcept { return filter_; }

 private:
  using key_type = typename Filter::key_type;

  static auto typed(key_batch keys) {
    if constexpr (std::integral<key_type>) {
      std::vector<key_type> numbers;
      numbers.reserve(keys.size());
      for (const std::string_view key : keys) {
        try {
          numbers.push_back(static_cast<key_type>(parse_integer(key, 8 * sizeof(key_type))));
        } catch (const std::invalid_argument& error) {
          throw bad_key(key, error.what());
        }
      }
      return numbers;
    } else {
      return keys;
    }
  }

  Filter filter_;
};

}  // namespace bloomery::cli

// A filter that takes lines as keys, whether it is an `any_filter`, foreign, or on a server.
#pragma once

#include <algorithm>
#include <concepts>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bloomery/core/survey.hpp"
#include "bloomery/filter/kinds.hpp"
#include "bloomery/io/stored_filter.hpp"
#include "lines.hpp"
#include "numbers.hpp"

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

/// What a filter holds now.
struct survey {
  detail::cell_survey whole;
  std::vector<detail::cell_survey> slices;  ///< One for each slice of the descriptor.
  std::vector<detail::fact> facts{};

  /// Zero if the filter has no such fact.
  template <class Value>
  [[nodiscard]] Value fact(std::string_view name) const {
    const auto found = std::ranges::find(facts, name, &detail::fact::name);
    return found == facts.end() ? Value{} : std::get<Value>(found->value);
  }
};

/// Each operation means what it does on the library's filters, and has an answer for each key.
class filter_handle {
 public:
  virtual ~filter_handle() = default;

  virtual void may_contain(key_batch keys, std::span<bool> answers) = 0;
  /// `was_new` may be empty, which is faster.
  virtual void insert(key_batch keys, std::span<bool> was_new) = 0;
  /// Only for a filter that can erase.
  virtual void erase(key_batch keys, std::span<bool> was_there) = 0;

  [[nodiscard]] virtual descriptor describe() const = 0;
  [[nodiscard]] virtual std::uint64_t size_bytes() const = 0;
  /// Reads every cell.
  [[nodiscard]] virtual survey take_survey() const = 0;
};

/// One that is held in memory, and whose changes last only if it is written to a file.
class file_handle : public filter_handle {
 public:
  virtual void write(const byte_sink& sink) const = 0;
};

/// The operations on keys, done by one of the library's filters.
template <detail::has_file_form Filter>
class adapter : public file_handle {
 public:
  explicit adapter(Filter filter) : filter_(std::move(filter)) {}

  [[nodiscard]] std::uint64_t size_bytes() const final { return filter_.size_bytes(); }
  void write(const byte_sink& sink) const final { detail::file_form<Filter>::write(filter_, sink); }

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
      filter_.erase_many(typed(keys), was_there);
    } else {
      throw std::logic_error("bits cannot forget a key");
    }
  }

 protected:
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
    } else if constexpr (std::same_as<key_type, digest>) {
      throw std::logic_error("the filter was opened only for inspection");
      return std::span<const digest>();
    } else {
      return keys;
    }
  }

  Filter filter_;
};

}  // namespace bloomery::cli

// Finding the key within a record: a field, a CSV column, or a JSON value.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "format.hpp"

namespace bloomery::cli {

/// So many bytes after a record may be read, as simdjson requires.
inline constexpr std::size_t record_padding = 64;

struct record {
  std::string_view text;   ///< Less its line ending.
  std::string_view ended;  ///< With it.
  char* spare;             ///< Room for as many bytes, for a key that is no part of the text.
};

struct finding {
  enum class is {
    key,
    blank,
    header,
    /// The record goes on in the next line, and is to be offered again with that.
    unfinished,
    /// It is whole but has no key. `text` says why, as it does for the two below.
    keyless,
    /// There is no telling where it ends.
    malformed,
    /// No record of this input can have a key.
    hopeless,
  };

  is what;
  std::string_view text{};
};

/// Is offered the records of one input in order.
class key_finder {
 public:
  virtual ~key_finder() = default;

  [[nodiscard]] virtual finding find(const record& next) = 0;
  /// Forgets an unfinished record.
  virtual void abandon() {}

 protected:
  finding refuse(finding::is what, std::string reason) {
    reason_ = std::move(reason);
    return {what, reason_};
  }

 private:
  std::string reason_;
};

[[nodiscard]] std::unique_ptr<key_finder> field_finder(const record_format& format);
[[nodiscard]] std::unique_ptr<key_finder> csv_finder(const record_format& format);
[[nodiscard]] std::unique_ptr<key_finder> json_finder(const record_format& format);

}  // namespace bloomery::cli

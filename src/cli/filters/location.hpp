// Where a filter is, a file or a Redis URL, and what the command line says about its format.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bloomery::cli {

/// `native` is Bloomery's own format. The other two are the *foreign* formats.
enum class file_format { native, guava, parquet };

/// The type of a foreign filter's keys, which its file does not record.
enum class key_type { string, int32, int64 };

struct location {
  std::string name;  ///< A path or a URL.
  file_format format = file_format::native;
  key_type keys = key_type::string;
  /// The byte offset at which a foreign filter begins within a larger file.
  std::optional<std::uint64_t> offset{};
  /// For a filter that is created in Redis: how long until Redis deletes it.
  std::optional<std::chrono::milliseconds> expires_in{};
};

/// Tells whether `name` begins with "SCHEME://". Any scheme counts, so that a mistyped URL is never
/// taken for a path.
[[nodiscard]] bool is_url(std::string_view name);

/// Throws `std::invalid_argument` if `name` is a URL.
void check_is_path(const std::string& name);

/// Throws `std::invalid_argument` if the members of `where` conflict, as a foreign format does with
/// a URL, or `expires_in` with a path.
void check_options_agree(const location& where);

}  // namespace bloomery::cli

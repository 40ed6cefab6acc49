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

/// How the command reads keys. `integer` is any signed or unsigned number of up to 64 bits. A
/// native filter records only whether its keys are integers, since their width does not change
/// their digests. A foreign filter hashes each width differently, and records nothing.
enum class key_type { string, integer, int32, int64 };

struct location {
  std::string name;  ///< A path or a URL.
  file_format format = file_format::native;
  /// `--key-type`. Without it, a native filter's own type applies, or `string` in a new one.
  std::optional<key_type> keys{};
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

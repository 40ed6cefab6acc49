// The registry of the built-in kinds: it plans, makes and restores a filter whose kind is known
// only at run time. src/kinds/any/built_in_kinds.cpp has its entries. A program that uses anything
// here links every kind.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "bloomery/detail/any/local_filter.hpp"
#include "bloomery/detail/capabilities.hpp"
#include "bloomery/detail/compact/compact_settings.hpp"
#include "bloomery/detail/report_field.hpp"
#include "bloomery/image.hpp"
#include "bloomery/optimize_for.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery::detail {

/// What a user asks of a new filter.
struct filter_request {
  std::string_view kind;
  std::uint64_t capacity = 0;
  double error_rate = 0;
  seed salt{};
  hash_identity hashing{};
  std::optional<std::chrono::milliseconds> lifetime{};  ///< For an expiring filter.
  std::optional<optimize_for> goal{};                   ///< For a compact filter.
  compact_mode mode = compact_mode::counting;           ///< For a compact filter.
};

/// What a filter would be and cost, if it were made.
struct filter_plan {
  descriptor description;
  std::uint64_t size_bytes = 0;
  /// The cells that a lookup in the new filter reads, and the most cache lines that hold them. A
  /// compact or static filter counts as one probe, and a compact filter's overflow is left out.
  std::uint64_t probes = 0;
  std::uint64_t cache_lines = 0;
};

/// Returns the words of a stored filter's section, given its index.
template <storage_policy Storage>
using section_source = std::function<Storage(std::size_t)>;

/// One type of local filter. Types that differ only in their layout may have one name, and a
/// request for that name gets the first of them.
struct registered_kind {
  std::string_view name;
  capabilities can;
  /// The descriptor of a default-constructed filter, which has no cells.
  descriptor blank;

  /// Throws what the constructor would, but allocates no cells.
  filter_plan (*plan)(const filter_request&);
  /// Returns the kind's own lines of `bloomery info` that its descriptor determines.
  std::vector<report_field> (*report)(const descriptor&);
  /// Returns whether a filter is optimized for speed or for memory. The pointer is null if the kind
  /// does not offer that choice.
  optimize_for (*goal_of)(const descriptor&);
  /// Tells whether the type has the call whose `name` is `call_name`. The calls are those of
  /// `any_query` and `any_modification`, and `to_bits`.
  bool (*supports)(std::string_view call_name);

  std::unique_ptr<local_filter> (*make)(const registered_kind&, const filter_request&);
  std::unique_ptr<local_filter> (*restore)(const registered_kind&, const descriptor&,
                                           const section_source<storage::owned<>>&);
  std::unique_ptr<local_filter> (*restore_view)(const registered_kind&, const descriptor&,
                                                const section_source<storage::view>&);
};

// Finding a kind.

[[nodiscard]] std::span<const registered_kind> all_kinds();

/// Throws `std::invalid_argument` if no kind has the requested name, or if the request has a
/// lifetime or a goal that the kind does not take.
[[nodiscard]] const registered_kind& kind_of(const filter_request& request);
/// Throws `format_error` if the descriptor is not that of a built-in kind, layout and cell.
[[nodiscard]] const registered_kind& kind_of(const descriptor& stored);
/// As `kind_of`, but returns null in place of throwing.
[[nodiscard]] const registered_kind* find_kind(const descriptor& stored);

/// Returns the names of the kinds that have both capabilities. A null capability is ignored.
[[nodiscard]] std::vector<std::string_view> kinds_that(bool capabilities::*first,
                                                       bool capabilities::*second = nullptr);

// Refusals. The error is `std::invalid_argument`, and it names the kinds that have what is missing.

/// Throws an error that says that `filter` does not `verb`, since it lacks the capability `needed`.
[[noreturn]] void refuse_operation(const digest_filter& filter, std::string_view verb,
                                   bool capabilities::*needed);
/// Throws an error that says that `filter` lacks the call in calls.hpp with this `name`.
[[noreturn]] void refuse_call(const digest_filter& filter, std::string_view call_name);
/// Throws unless the kind can be optimized for speed or for memory.
void check_takes_goal(const registered_kind& requested);
/// Throws unless Redis can keep the kind.
void check_redis_can_keep(const registered_kind& kind);

// Local filters. Each records the `hashing` of its request or descriptor, and does not check it.

[[nodiscard]] std::unique_ptr<local_filter> make_filter(const filter_request& request);

[[nodiscard]] std::unique_ptr<local_filter> restore_filter(
    const descriptor& stored, const section_source<storage::owned<>>& sections);
/// The result borrows its words, and must not be changed.
[[nodiscard]] std::unique_ptr<local_filter> restore_filter(
    const descriptor& stored, const section_source<storage::view>& sections);

/// Returns a filter with a copy of the words that another filter's `slice_words` returned.
[[nodiscard]] std::unique_ptr<local_filter> copy_filter(
    const descriptor& description, std::span<const std::span<const word>> words);

/// Returns the scalable filter whose first slice is the fixed-size filter `fixed`. The result
/// borrows the words of `fixed`, and must not be changed.
[[nodiscard]] std::unique_ptr<local_filter> view_as_scalable(const local_filter& fixed);

/// Reads the rest of a file, and replays its log.
[[nodiscard]] std::shared_ptr<local_filter> load_filter(image_reader& reader);
/// Maps a file without checking its cells. The result must not be changed.
[[nodiscard]] std::shared_ptr<local_filter> map_filter(const std::filesystem::path& path);

/// Returns a scalable filter that has no cells, which is what a default `any_filter` acts as.
[[nodiscard]] const local_filter& blank_filter();

// Reports.

/// Returns what the filter is optimized for, or `std::nullopt` if its kind offers no such choice.
[[nodiscard]] std::optional<optimize_for> goal_of(const descriptor& description);

/// Tells whether the filter is a compact filter that keeps each whole digest once.
[[nodiscard]] bool is_digest_set(const descriptor& description);

/// Returns all of the lines in `bloomery info` that are particular to the filter's kind.
[[nodiscard]] std::vector<report_field> report_of(const digest_filter& filter);

/// Returns the value of the field with this name, or zero if there is none.
template <class Value>
[[nodiscard]] Value value_of(std::string_view name, const std::vector<report_field>& fields) {
  for (const report_field& field : fields) {
    if (field.name == name) return std::get<Value>(field.value);
  }
  return 0;
}

}  // namespace bloomery::detail

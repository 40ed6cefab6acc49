// The table of the built-in kinds, whose rows are in src/kinds/any/table.cpp. A program that uses
// anything here links every kind.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "bloomery/detail/digest_filter.hpp"

namespace bloomery::detail {

/// A filter that has not been made yet.
struct filter_plan {
  descriptor made;
  std::uint64_t size_bytes = 0;
  /// The most that a lookup reads, and the cache lines that they are in.
  std::uint64_t probes = 0;
  std::uint64_t cache_lines = 0;
};

/// One type of local filter. Those that differ only in a layout may share a name, and a
/// filter_request then gets the first of them.
struct kind {
  std::string_view name;
  capabilities can;
  /// That of such a filter without cells.
  descriptor blank;
  /// It takes no memory for the cells.
  filter_plan (*plan)(const filter_request&);
  std::vector<report_field> (*facts)(const descriptor&);
  /// What such a filter is optimized for. Null if the kind has only one form.
  optimize_for (*goal_of)(const descriptor&);
  std::unique_ptr<digest_filter> (*make)(const kind&, const filter_request&);
  std::unique_ptr<digest_filter> (*restore)(const kind&, const descriptor&,
                                            const section_source<storage::owned<>>&);
  std::unique_ptr<digest_filter> (*view)(const kind&, const descriptor&,
                                         const section_source<storage::view>&);
};

[[nodiscard]] std::span<const kind> all_kinds();

/// Throws `std::invalid_argument` if there is none of that name, or if the filter_request has a
/// lifetime or a goal that the kind does not take.
[[nodiscard]] const kind& kind_of(const filter_request& wanted);
/// Throws `format_error` if there is none.
[[nodiscard]] const kind& kind_of(const descriptor& stored);
/// Null if there is none.
[[nodiscard]] const kind* find_kind(const descriptor& stored);

/// The names of the kinds that have an ability, and of those that have a second one too.
[[nodiscard]] std::vector<std::string_view> kinds_that(bool capabilities::*able,
                                                       bool capabilities::*also = nullptr);

/// Throws `std::invalid_argument`, naming the kinds that Redis can keep, unless this is one.
void check_shares(const kind& given);

/// The fact of that name, or zero.
template <class Value>
[[nodiscard]] Value value_of(std::string_view name, const std::vector<report_field>& facts) {
  for (const report_field& each : facts) {
    if (each.name == name) return std::get<Value>(each.value);
  }
  return 0;
}

}  // namespace bloomery::detail

// The subcommands info and verify, which report on an existing filter. `info` builds its report as
// JSON, and prints that or a text rendering of it.
#include <algorithm>

#include <nlohmann/json.hpp>

#include "../filters/open_filter.hpp"
#include "../terminal/console.hpp"
#include "../terminal/quantities.hpp"
#include "../terminal/sanitize.hpp"
#include "columns.hpp"
#include "commands.hpp"

namespace bloomery::cli {
namespace {

using json = nlohmann::ordered_json;

constexpr const char* no_checksum =
    "the cells have no checksum: the file is attached, or was when a process died";

/// Adds how many cells a slice or a whole filter has, and what share of them is occupied.
void add_cells(json& report, const geometry& shape, std::uint64_t occupied_cells) {
  report["cells"] = shape.cells;
  if (shape.probes != 0) report["probes"] = shape.probes;
  report["fill"] = static_cast<double>(occupied_cells) /
                   static_cast<double>(std::max<std::uint64_t>(shape.cells, 1));
}

/// Adds the capacity and the rate that a slice or a whole filter was made for, if it records them.
void add_target(json& report, std::uint64_t capacity, double error_rate) {
  if (capacity == 0) return;
  report["capacity"] = capacity;
  report["error_rate"] = error_rate;
}

json slice_report(const slice_descriptor& slice, unsigned cell_bits,
                  const detail::occupancy_stats& occupancy) {
  json report;
  add_target(report, slice.capacity, slice.error_rate);
  report["size_bytes"] = size_bytes(slice.shape, cell_bits);
  add_cells(report, slice.shape, occupancy.occupied_cells);
  report["estimated_keys"] = detail::whole_keys(occupancy.estimated_size);
  report["current_error_rate"] = occupancy.estimated_error_rate;
  return report;
}

json make_report(const std::string& name, const opened_filter& opened) {
  const digest_filter& filter = *opened.filter;
  const detail::filter_occupancy occupancy = filter.occupancy();
  const descriptor description = filter.describe();
  const bool has_cells = !description.layout.empty();

  const filter_stats& stats = occupancy.whole;
  geometry all_cells;
  json slices = json::array();
  // `occupancy` and `description` can differ in their number of slices, if another client has just
  // changed a filter in Redis.
  for (std::size_t i = 0; i < std::min(occupancy.slices.size(), description.slices.size()); ++i) {
    const slice_descriptor& slice = description.slices[i];
    slices.push_back(slice_report(slice, description.cell_bits, occupancy.slices[i]));
    all_cells.cells += slice.shape.cells;
    if (filter.can().fills_up()) all_cells.probes = slice.shape.probes;
  }

  json report{{"name", without_credentials(name)}, {"kind", stats.kind}};
  if (has_cells) report["layout"] = description.layout;
  if (const std::optional<optimize_for> goal = detail::goal_of(description)) {
    report["optimized_for"] = std::string(detail::name_of(*goal));
  }
  if (!opened.has_cell_checksums) report["unsealed"] = no_checksum;
  report["hasher"] = description.hashing.hasher;
  if (!description.hashing.key_encoding.empty()) {
    report["key_type"] = description.hashing.key_encoding;
    report["seed"] = description.hash_seed.value;
  }
  for (const detail::report_field& field : detail::report_of(filter)) {
    std::visit([&](auto value) { report[std::string(field.name)] = value; }, field.value);
  }
  add_target(report, description.capacity, stats.error_rate);
  if (filter.can().grow && !filter.can().expire) report["current_capacity"] = stats.capacity;
  report["size_bytes"] = filter.size_bytes();
  report["total_bytes"] = stats.size_bytes;
  if (has_cells) add_cells(report, all_cells, detail::combined(occupancy.slices).occupied_cells);
  report["estimated_keys"] = stats.keys;
  report["current_error_rate"] = stats.current_error_rate;
  report["overfull"] = stats.overfull;
  report["slices"] = std::move(slices);
  return report;
}

// The text rendering.

std::string label_of(std::string field) {
  if (field == "size_bytes") return "size";
  if (field == "total_bytes") return "total memory";
  std::ranges::replace(field, '_', ' ');
  return field;
}

/// The name of a field tells whether its number is a size or a fraction.
std::string format_value(std::string_view field, const json& value) {
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (field.ends_with("_bytes")) return format_bytes(value.get<std::uint64_t>());
  if (field == "fill" || field.find("error_rate") != std::string_view::npos) {
    return format_rate(value.get<double>());
  }
  return value.dump();
}

/// Returns a heading, and a row for each slice.
std::string format_slices(const json& slices) {
  text_rows rows{{"slice"}};
  for (const auto& field : slices.front().items()) rows.front().push_back(label_of(field.key()));
  for (const json& slice : slices) {
    rows.push_back({std::to_string(rows.size() - 1)});
    for (const auto& field : slice.items()) {
      rows.back().push_back(format_value(field.key(), field.value()));
    }
  }
  return align_columns(rows);
}

std::string format_report(const json& report) {
  text_rows rows;
  for (const auto& field : report.items()) {
    if (field.value().is_array()) continue;
    rows.push_back({label_of(field.key()), format_value(field.key(), field.value())});
  }
  // A fixed-size filter's one slice is already in the rows above, with its probes.
  const bool is_chain = !report.contains("probes") && !report["slices"].empty();
  return align_columns(rows) + (is_chain ? '\n' + format_slices(report["slices"]) : "");
}

}  // namespace

exit_status info(const arguments& args) {
  const json report = make_report(args.filter.name, open_filter(args.filter));
  // A file's name need not be UTF-8, but JSON must be, so invalid bytes are replaced.
  print(args.json ? report.dump(2, ' ', true, json::error_handler_t::replace) + '\n'
                  : format_report(report));
  return exit_status::success;
}

exit_status verify(const arguments& args) {
  const native_file file = read_native(args.filter.name);
  print(detail::text(printable(args.filter.name),
                     file.has_cell_checksums ? ": OK, " : ": the header is sound, of ",
                     detail::with_article(file.filter->kind()), " filter of ",
                     format_bytes(file.filter->size_bytes()),
                     file.has_cell_checksums ? "" : detail::text(", but ", no_checksum), '\n'));
  return exit_status::success;
}

}  // namespace bloomery::cli

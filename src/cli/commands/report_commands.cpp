// The subcommands that only report: info, verify and plan.
#include <algorithm>
#include <cmath>
#include <iomanip>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "../filters/store.hpp"
#include "../terminal/console.hpp"
#include "commands.hpp"

namespace bloomery::cli {
namespace {

using json = nlohmann::ordered_json;
constexpr const char* no_checksum =
    "the cells have no checksum: the file is attached, or was when a process died";

using table = std::vector<std::vector<std::string>>;

/// All rows have the same number of cells.
std::string aligned(const table& rows) {
  constexpr std::size_t gap = 2;
  std::vector<std::size_t> widths(rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      widths[at] = std::max(widths[at], row[at].size() + gap);
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t at = 0; at + 1 < row.size(); ++at) {
      text.append(row[at]).append(widths[at] - row[at].size(), ' ');
    }
    text.append(row.back()).push_back('\n');
  }
  return text;
}

/// The fields that a whole filter and each of its slices have in common.
void put_contents(json& into, const detail::filter_summary& made, const slice_descriptor& part,
                  std::uint64_t bytes, const detail::occupancy_stats& found) {
  if (part.capacity != 0) {
    into["capacity"] = part.capacity;
    into["error_rate"] = part.error_rate;
  }
  into["size_bytes"] = bytes;
  if (!made.layout.empty()) {
    into["cells"] = part.shape.cells;
    if (part.shape.probes != 0) into["probes"] = part.shape.probes;
    into["fill"] = static_cast<double>(found.occupied_cells) /
                   static_cast<double>(std::max<std::uint64_t>(part.shape.cells, 1));
  }
  into["estimated_keys"] = std::llround(found.estimated_size);
  into["current_error_rate"] = found.estimated_error_rate;
}

json facts_of(const std::string& name, const opened_filter& opened) {
  const digest_filter& filter = *opened.held;
  const detail::filter_occupancy found = filter.occupancy();
  const detail::filter_summary made = filter.summary();
  slice_descriptor whole{.capacity = made.capacity, .error_rate = made.error_rate};
  json slices = json::array();
  // Another client may change a shared filter between the two looks at it.
  for (std::size_t at = 0; at < std::min(found.slices.size(), made.slices.size()); ++at) {
    const slice_descriptor& each = made.slices[at];
    put_contents(slices.emplace_back(), made, each, size_bytes(each.shape, made.cell_bits),
                 found.slices[at]);
    whole.shape.cells += each.shape.cells;
    if (filter.can().fills_up()) whole.shape.probes = each.shape.probes;
  }
  json facts{{"name", without_credentials(name)}, {"kind", std::string(made.kind)}};
  if (!made.layout.empty()) facts["layout"] = made.layout;
  if (made.goal) facts["optimized_for"] = std::string(detail::name_of(*made.goal));
  if (!opened.sealed) facts["unsealed"] = no_checksum;
  facts["hasher"] = made.hashing.hasher;
  if (!made.hashing.key_encoding.empty()) {
    facts["key_type"] = made.hashing.key_encoding;
    facts["seed"] = made.salt.value;
  }
  for (const detail::report_field& each : filter.facts()) {
    std::visit([&](auto value) { facts[std::string(each.name)] = value; }, each.value);
  }
  put_contents(facts, made, whole, filter.size_bytes(), found.whole);
  facts["slices"] = std::move(slices);
  return facts;
}

std::string label_of(std::string field) {
  std::ranges::replace(field, '_', ' ');
  return field == "size bytes" ? "size" : field;
}

std::string text_of(std::string_view field, const json& value) {
  if (value.is_string()) return printable(value.get<std::string>());
  if (field == "size_bytes") return bytes_text(value.get<std::uint64_t>());
  if (field == "fill" || field.find("error_rate") != std::string_view::npos) {
    return rate_text(value.get<double>());
  }
  return value.dump();
}

std::string slices_text(const json& slices) {
  table rows{{"slice"}};
  for (const auto& field : slices.front().items()) rows.front().push_back(label_of(field.key()));
  for (const json& slice : slices) {
    rows.push_back({std::to_string(rows.size() - 1)});
    for (const auto& field : slice.items()) {
      rows.back().push_back(text_of(field.key(), field.value()));
    }
  }
  return aligned(rows);
}

std::string facts_text(const json& facts) {
  table rows;
  for (const auto& field : facts.items()) {
    if (field.value().is_array()) continue;
    rows.push_back({label_of(field.key()), text_of(field.key(), field.value())});
  }
  const bool chained = !facts.contains("probes") && !facts["slices"].empty();
  return aligned(rows) + (chained ? '\n' + slices_text(facts["slices"]) : "");
}

std::vector<std::string> planned_row(const detail::kind& row, const detail::filter_plan& planned) {
  const double bits_per_key =
      8 * static_cast<double>(planned.size_bytes) / static_cast<double>(planned.made.capacity);
  return {std::string(row.name),
          bytes_text(planned.size_bytes),
          detail::text(std::fixed, std::setprecision(1), bits_per_key),
          std::to_string(planned.probes),
          std::to_string(planned.cache_lines),
          row.can.erase ? "yes" : "no",
          row.can.grow     ? "grows"
          : row.can.forget ? "forgets"
          : row.can.insert ? "errs more"
                           : "is built once"};
}

}  // namespace

exit_status info(const arguments& given) {
  const json facts = facts_of(given.filter.name, open_filter(given.filter));
  // A file's name need not be UTF-8, but JSON must be.
  print(given.json ? facts.dump(2, ' ', true, json::error_handler_t::replace) + '\n'
                   : facts_text(facts));
  return exit_status::success;
}

exit_status verify(const arguments& given) {
  const opened_filter opened = read_native(given.filter.name);
  print(detail::text(printable(given.filter.name),
                     opened.sealed ? ": OK, " : ": the header is sound, of ",
                     detail::with_article(opened.held->kind()), " filter of ",
                     bytes_text(opened.held->size_bytes()),
                     opened.sealed ? "" : detail::text(", but ", no_checksum), '\n'));
  return exit_status::success;
}

exit_status plan(const arguments& given) {
  table rows{{"kind", "memory", "bits per key", "probes", "cache lines", "deletes", "when full"}};
  std::vector<std::string> refusals;
  std::string limits;
  for (const std::string_view kind : detail::kinds_that(nullptr)) {
    try {
      detail::filter_request wanted{kind, *given.capacity, *given.error_rate};
      const detail::kind& row = detail::kind_of(wanted);
      if (row.goal_of != nullptr) wanted.goal = given.goal;
      const detail::filter_plan planned = row.plan(wanted);
      rows.push_back(planned_row(row, planned));
      if (const auto most =
              detail::value_of<std::uint64_t>("max_capacity", row.facts(planned.made))) {
        limits +=
            detail::text('A', detail::with_article(kind).substr(1), " filter can grow to ", most,
                         row.can.expire ? " keys in each quarter of its lifetime.\n" : " keys.\n");
      }
    } catch (const std::logic_error& out_of_reach) {
      // The first is the smallest, so the others are out of reach too.
      if (rows.size() == 1) throw;
      refusals.push_back(detail::text(kind, ": ", out_of_reach.what()));
    }
  }
  print(aligned(rows) + (limits.empty() ? "" : '\n' + limits));
  for (const std::string& refusal : refusals) complain(refusal);
  return exit_status::success;
}

}  // namespace bloomery::cli

// The subcommands that only report: info, verify and plan.
#include <algorithm>
#include <cmath>
#include <iomanip>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "bloomery/filter/growth.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "filter_files.hpp"
#include "kinds.hpp"
#include "store.hpp"

namespace bloomery::cli {
namespace {

using json = nlohmann::ordered_json;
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
void put_contents(json& into, const descriptor& made, const slice_descriptor& part,
                  const slice_survey& found) {
  if (part.capacity != 0) {
    into["capacity"] = part.capacity;
    into["error_rate"] = part.error_rate;
  }
  into["size_bytes"] = size_bytes(part.shape, made.cell_bits);
  into["cells"] = part.shape.cells;
  if (part.shape.probes != 0) into["probes"] = part.shape.probes;
  into["fill"] = static_cast<double>(found.occupied_cells) /
                 static_cast<double>(std::max<std::uint64_t>(part.shape.cells, 1));
  into["estimated_keys"] = std::llround(found.now.keys);
  into["current_error_rate"] = found.now.error_rate;
}

void put_parameters(json& into, const descriptor& made) {
  if (!made.hashing.key_encoding.empty()) {
    into["key_type"] = made.hashing.key_encoding;
    into["seed"] = made.hash_seed.value;
  }
  if (made.kind == filter_kind::window) into["generations"] = made.window.generations;
  if (made.kind == filter_kind::scalable) {
    into["growth_factor"] = made.growth.growth_factor;
    into["tightening_ratio"] = made.growth.tightening_ratio;
    into["error_rate_bound"] = error_rate_bound(made);
    into["max_capacity"] = *growth_limit(made);
    if (made.cell_bits != cell::bit::bits) into["pending_erases"] = made.pending_erases.size();
  }
}

json facts_of(const std::string& name, const any_filter& filter) {
  const survey found = filter.take_survey();
  const descriptor made = filter.describe();
  slice_descriptor whole{.capacity = made.capacity, .error_rate = made.error_rate};
  slice_survey whole_found{.now = found.now};
  json slices = json::array();
  // Another client may change a shared filter between the two looks at it.
  for (std::size_t at = 0; at < std::min(found.slices.size(), made.slices.size()); ++at) {
    put_contents(slices.emplace_back(), made, made.slices[at], found.slices[at]);
    whole.shape.cells += made.slices[at].shape.cells;
    whole_found.occupied_cells += found.slices[at].occupied_cells;
    if (made.kind == filter_kind::fixed) whole.shape.probes = made.slices[at].shape.probes;
  }
  json facts{{"name", without_credentials(name)},
             {"kind", name_of_kind(made)},
             {"layout", made.layout},
             {"hasher", made.hashing.hasher}};
  put_parameters(facts, made);
  put_contents(facts, made, whole, whole_found);
  facts["size_bytes"] = total_bytes(made);  // Each slice is rounded up to words by itself.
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

std::vector<std::string> planned_row(const named_kind& kind, descriptor recipe) {
  recipe.slices = planned_slices(recipe);
  const std::uint64_t bytes = total_bytes(recipe);
  const double bits_per_key = 8 * static_cast<double>(bytes) / static_cast<double>(recipe.capacity);
  const std::uint64_t probes = recipe.slices.front().shape.probes * recipe.slices.size();
  const bool blocked = kind.layout == layout::blocked::name;
  return {std::string(kind.name),
          bytes_text(bytes),
          detail::text(std::fixed, std::setprecision(1), bits_per_key),
          std::to_string(probes),
          std::to_string(blocked ? probes / layout::blocked::lanes : probes),
          kind.cell_bits == cell::bit::bits ? "no" : "yes",
          kind.kind == filter_kind::fixed    ? "errs more"
          : kind.kind == filter_kind::window ? "forgets"
                                             : "grows"};
}

}  // namespace

exit_status info(const arguments& given) {
  const json facts = facts_of(given.filter.name, *open_filter(given.filter, purpose::inspection));
  // A file's name need not be UTF-8, but JSON must be.
  print(given.json ? facts.dump(2, ' ', true, json::error_handler_t::replace) + '\n'
                   : facts_text(facts));
  return exit_status::success;
}

exit_status verify(const arguments& given) {
  const descriptor made = load_native(given.filter.name)->describe();
  print(detail::text(printable(given.filter.name), ": OK, a ", name_of_kind(made), " filter of ",
                     bytes_text(total_bytes(made)), '\n'));
  return exit_status::success;
}

exit_status plan(const arguments& given) {
  table rows{{"kind", "memory", "bits per key", "probes", "cache lines", "deletes", "when full"}};
  std::vector<std::string> refusals;
  std::string limits;
  for (const named_kind& kind : kinds) {
    try {
      const descriptor recipe = recipe_for(kind.name, *given.capacity, *given.error_rate);
      rows.push_back(planned_row(kind, recipe));
      if (const std::optional<std::uint64_t> most = growth_limit(recipe)) {
        limits += detail::text("A ", kind.name, " filter can grow to ", *most, " keys.\n");
      }
    } catch (const std::logic_error& out_of_reach) {
      if (&kind == &kinds.front()) throw;  // The smallest, so the others are out of reach too.
      refusals.push_back(detail::text(kind.name, ": ", out_of_reach.what()));
    }
  }
  print(aligned(rows) + (limits.empty() ? "" : '\n' + limits));
  for (const std::string& refusal : refusals) complain(refusal);
  return exit_status::success;
}

}  // namespace bloomery::cli

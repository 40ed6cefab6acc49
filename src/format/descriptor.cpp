// What makes a descriptor of any kind valid, and when a stored one opens as a given type.
#include "bloomery/descriptor.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "bloomery/mix.hpp"

namespace bloomery {
namespace {

using detail::fail;
using detail::stored_kind;

constexpr double max_growth_factor = 1024;
constexpr std::uint32_t max_generations = 64;
constexpr std::size_t max_name_bytes = 4096;

// Names end up in messages on terminals, so they hold no control characters.
void validate_name(std::string_view field, std::string_view name) {
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (name.empty() || name.size() > max_name_bytes ||
      !std::all_of(name.begin(), name.end(), printable)) {
    fail<format_error>("the ", field, " must be named by 1 to ", max_name_bytes,
                       " printable ASCII characters");
  }
}

void validate_shared_fields(const descriptor& d) {
  validate_name("kind", stored_kind(d));
  if (detail::of_kind(stored_kind(d)).own_kind != d.own_kind) {
    fail<format_error>("the kind ", stored_kind(d), " has both a number and a name");
  }
  if (!std::has_single_bit(d.cell_bits) || d.cell_bits > max_cell_bits) {
    fail<format_error>("cells of ", unsigned{d.cell_bits}, " bits do not pack into words");
  }
  if (d.own_kind.empty() || !d.layout.empty() || !d.slices.empty())
    validate_name("layout", d.layout);
  validate_name("hasher", d.hashing.hasher);
  validate_name("key encoding", d.hashing.key_encoding);
  check_options(d.growth);
  check_options(d.window);
  if (d.slices.size() > max_slices) fail<format_error>("a chain of ", d.slices.size(), " slices");
  if (d.sections > max_sections) fail<format_error>("a filter of ", d.sections, " sections");
  for (const slice_descriptor& slice : d.slices) check_geometry(slice.shape, d.cell_bits);
}

void validate_numbered(const descriptor& d) {
  const bool counts = detail::has_counters(d) && d.kind != filter_kind::window;
  if (!d.pending_erases.empty() && !(counts && d.kind == filter_kind::scalable)) {
    fail<format_error>("pending erases in a ", kind_name(d), " filter");
  }
  if (!std::ranges::is_sorted(d.pending_erases)) {
    fail<format_error>("the pending erases are out of order");
  }
  if (d.sections != 0 || (!d.parameters.empty() && !counts)) {
    fail<format_error>("a ", kind_name(d), " filter has no further parameters or sections");
  }
  if (d.kind != filter_kind::fixed) return;
  if (d.slices.size() > 1) fail<format_error>("a fixed filter with ", d.slices.size(), " slices");
  if (d.capacity != 0 || d.error_rate != 0) check_target(d.capacity, d.error_rate);
}

void validate_chain(const descriptor& d) {
  check_target(d.capacity, d.error_rate);
  for (const slice_descriptor& slice : d.slices) {
    check_target(slice.capacity, slice.error_rate);
    // Even at a rate close to 1, a cell holds fewer keys than this.
    if (slice.capacity / word_bits > slice.shape.cells) {
      fail<format_error>("a capacity of ", slice.capacity, " in ", slice.shape.cells, " cells");
    }
    if (slice.load > (detail::has_counters(d) ? slice.shape.cells : slice.capacity)) {
      fail<format_error>("a load of ", slice.load, " is more than its slice can hold");
    }
  }
}

void validate_window(const descriptor& d) {
  if (!d.slices.empty() && d.slices.size() != d.window.generations) {
    fail<format_error>(d.slices.size(), " slices for ", d.window.generations, " generations");
  }
  for (const slice_descriptor& slice : d.slices) {
    check_same(d.slices.front().shape, slice.shape);
    if (slice.capacity != detail::divide_up(d.capacity, d.window.generations - 1)) {
      fail<format_error>("a generation of ", slice.capacity, " in a window of ", d.capacity);
    }
  }
}

}  // namespace

void check_options(const growth_options& options) {
  if (!(options.growth_factor >= 1 && options.growth_factor <= max_growth_factor)) {
    fail<std::invalid_argument>("the growth factor must be from 1 to ", max_growth_factor, ", not ",
                                options.growth_factor);
  }
  if (!(options.tightening_ratio > 0 && options.tightening_ratio < 1)) {
    fail<std::invalid_argument>("the tightening ratio must be above 0 and below 1, not ",
                                options.tightening_ratio);
  }
}

void check_options(const window_options& options) {
  if (options.generations < 2 || options.generations > max_generations) {
    fail<std::invalid_argument>("generations must be from 2 to ", max_generations, ", not ",
                                options.generations);
  }
}

std::uint64_t size_bytes(const descriptor& description) noexcept {
  std::uint64_t total = 0;
  for (const slice_descriptor& each : description.slices) {
    total += size_bytes(each.shape, description.cell_bits);
  }
  return total;
}

std::string kind_name(const descriptor& description) {
  const descriptor& d = description;
  std::string name(stored_kind(d));
  if (d.layout.empty()) return name;
  name = d.kind == filter_kind::fixed ? d.layout : name + ' ' + d.layout;
  if (detail::has_counters(d)) name += " counting";
  if (d.cell_bits != 1 && d.cell_bits != 4) name += detail::text(" (", +d.cell_bits, " bits)");
  return name == "classic" ? "standard" : name;
}

void detail::check_stored_fields(const std::function<void()>& check, std::string_view complaint) {
  try {
    check();
  } catch (const std::logic_error& bad_field) {
    fail<format_error>(complaint, ": ", bad_field.what());
  }
}

void validate(const descriptor& description) {
  const descriptor& d = description;
  detail::check_stored_fields([&] {
    validate_shared_fields(d);
    if (d.kind != filter_kind::named) validate_numbered(d);
    if (d.kind != filter_kind::fixed && !d.layout.empty()) validate_chain(d);
    if (d.kind == filter_kind::window) validate_window(d);
  });
}

void check_opens_as(const descriptor& stored, const descriptor& wanted) {
  if (stored_kind(stored) != stored_kind(wanted) || stored.layout != wanted.layout ||
      stored.cell_bits != wanted.cell_bits) {
    fail<format_error>("the stored filter is ", detail::with_article(kind_name(stored)),
                       " filter, not ", detail::with_article(kind_name(wanted)), " filter");
  }
  detail::check_hashes_as(stored, wanted);
}

}  // namespace bloomery

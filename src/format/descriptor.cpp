// Validates a descriptor, and checks that a stored one matches the type of filter that opens it.
#include "bloomery/descriptor.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "bloomery/error.hpp"
#include "bloomery/mix.hpp"

namespace bloomery {
namespace {

using detail::fail;
using detail::stored_kind;

constexpr std::size_t max_name_bytes = 4096;

/// Names appear in error messages on terminals, so they must not hold control characters.
void validate_name(std::string_view field, std::string_view name) {
  const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (name.empty() || name.size() > max_name_bytes ||
      !std::all_of(name.begin(), name.end(), is_printable)) {
    fail<format_error>("the ", field, " must be named by 1 to ", max_name_bytes,
                       " printable ASCII characters");
  }
}

void validate_common_fields(const descriptor& description) {
  validate_name("kind", stored_kind(description));
  if (detail::descriptor_of_kind(stored_kind(description)).own_kind != description.own_kind) {
    fail<format_error>("the kind ", stored_kind(description), " has both a number and a name");
  }
  if (!std::has_single_bit(description.cell_bits) || description.cell_bits > max_cell_bits) {
    fail<format_error>("cells of ", unsigned{description.cell_bits},
                       " bits do not pack into words");
  }
  // Only a named kind without slices may lack a layout.
  if (description.own_kind.empty() || !description.layout.empty() || !description.slices.empty()) {
    validate_name("layout", description.layout);
  }
  validate_name("hasher", description.hashing.hasher);
  validate_name("key encoding", description.hashing.key_encoding);
  check_options(description.growth);
  check_options(description.window);
  if (description.slices.size() > max_slices) {
    fail<format_error>("a filter has at most ", max_slices, " slices, not ",
                       description.slices.size());
  }
  if (description.sections > max_sections) {
    fail<format_error>("a filter has at most ", max_sections, " sections, not ",
                       description.sections);
  }
  for (const slice_descriptor& slice : description.slices)
    check_geometry(slice.shape, description.cell_bits);
}

/// Checks that a fixed-size, scalable or window filter uses only the fields of its kind. Counting
/// filters may have `parameters`, in which they store counts of 15 or more, and a scalable one also
/// part of its `erase_ledger`.
void validate_numbered_kind(const descriptor& description) {
  const bool is_counting =
      detail::has_counters(description) && description.kind != filter_kind::window;
  if (!description.pending_erases.empty() &&
      !(is_counting && description.kind == filter_kind::scalable)) {
    fail<format_error>("pending erases in a ", kind_name(description), " filter");
  }
  if (!std::ranges::is_sorted(description.pending_erases)) {
    fail<format_error>("the pending erases are out of order");
  }
  if (description.sections != 0 || (!description.parameters.empty() && !is_counting)) {
    fail<format_error>("a ", kind_name(description),
                       " filter has no further parameters or sections");
  }
  if (description.kind != filter_kind::fixed) return;
  if (description.slices.size() > 1) {
    fail<format_error>("a fixed filter with ", description.slices.size(), " slices");
  }
  if (description.capacity != 0 || description.error_rate != 0)
    check_target(description.capacity, description.error_rate);
}

/// Checks the capacities, rates and loads of any kind that has a chain of slices.
void validate_chain(const descriptor& description) {
  check_target(description.capacity, description.error_rate);
  for (const slice_descriptor& slice : description.slices) {
    check_target(slice.capacity, slice.error_rate);
    // Even at a false-positive rate close to 1, a slice holds fewer than 64 keys per cell.
    if (slice.capacity / word_bits > slice.shape.cells) {
      fail<format_error>("a capacity of ", slice.capacity, " in ", slice.shape.cells, " cells");
    }
    if (slice.load > (detail::has_counters(description) ? slice.shape.cells : slice.capacity)) {
      fail<format_error>("a load of ", slice.load, " is more than its slice can hold");
    }
  }
}

/// Checks that a window filter has one slice per generation, and that the slices are alike.
void validate_window(const descriptor& description) {
  if (!description.slices.empty() && description.slices.size() != description.window.generations) {
    fail<format_error>(description.slices.size(), " slices for ", description.window.generations,
                       " generations");
  }
  for (const slice_descriptor& slice : description.slices) {
    check_same(description.slices.front().shape, slice.shape);
    if (slice.capacity !=
        detail::divide_up(description.capacity, description.window.generations - 1)) {
      fail<format_error>("a generation of ", slice.capacity, " in a window of ",
                         description.capacity);
    }
  }
}

}  // namespace

std::uint64_t size_bytes(const descriptor& description) noexcept {
  std::uint64_t total = 0;
  for (const slice_descriptor& slice : description.slices) {
    total += size_bytes(slice.shape, description.cell_bits);
  }
  return total;
}

std::string kind_name(const descriptor& description) {
  std::string name(stored_kind(description));
  if (description.layout.empty()) return name;
  name =
      description.kind == filter_kind::fixed ? description.layout : name + ' ' + description.layout;
  if (detail::has_counters(description)) name += " counting";
  if (description.cell_bits != 1 && description.cell_bits != 4)
    name += detail::text(" (", +description.cell_bits, " bits)");
  return name == "classic" ? "standard" : name;
}

void validate(const descriptor& description) {
  detail::check_stored_fields([&] {
    validate_common_fields(description);
    if (description.kind != filter_kind::named) validate_numbered_kind(description);
    if (description.kind != filter_kind::fixed && !description.layout.empty())
      validate_chain(description);
    if (description.kind == filter_kind::window) validate_window(description);
  });
}

void check_opens_as(const descriptor& stored, const descriptor& expected) {
  if (stored_kind(stored) != stored_kind(expected) || stored.layout != expected.layout ||
      stored.cell_bits != expected.cell_bits) {
    fail<format_error>("the stored filter is ", detail::with_article(kind_name(stored)),
                       " filter, not ", detail::with_article(kind_name(expected)), " filter");
  }
  detail::check_same_hashing(stored, expected);
}

}  // namespace bloomery

// What makes a descriptor valid, and when a stored one opens as a given type.
#include "bloomery/core/descriptor.hpp"

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include "bloomery/core/error.hpp"

namespace bloomery {
namespace {

using detail::fail;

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

void validate_fixed(const descriptor& d) {
  if (d.slices.size() > 1) fail<format_error>("a fixed filter with ", d.slices.size(), " slices");
  if (d.capacity != 0 || d.error_rate != 0) check_target(d.capacity, d.error_rate);
}

void validate_chain(const descriptor& d) {
  check_target(d.capacity, d.error_rate);
  if (d.slices.size() > max_slices) fail<format_error>("a chain of ", d.slices.size(), " slices");
  for (const slice_descriptor& slice : d.slices) {
    check_target(slice.capacity, slice.error_rate);
    // Even at a rate close to 1, a cell holds fewer keys than this.
    if (slice.capacity / word_bits > slice.shape.cells) {
      fail<format_error>("a capacity of ", slice.capacity, " in ", slice.shape.cells, " cells");
    }
    if (slice.load > (d.cell_bits == 1 ? slice.capacity : slice.shape.cells)) {
      fail<format_error>("a load of ", slice.load, " is more than its slice can hold");
    }
  }
}

void validate_window(const descriptor& d) {
  if (d.slices.empty()) return;
  if (d.slices.size() != d.window.generations) {
    fail<format_error>(d.slices.size(), " slices for ", d.window.generations, " generations");
  }
  for (const slice_descriptor& slice : d.slices) {
    check_same(d.slices.front().shape, slice.shape);
    if (slice.capacity != detail::divide_up(d.capacity, d.window.generations - 1)) {
      fail<format_error>("a generation of ", slice.capacity, " in a window of ", d.capacity);
    }
  }
}

void validate_fields(const descriptor& d) {
  if (d.cell_bits != 1 && d.cell_bits != 4) {
    fail<format_error>("cells of ", unsigned{d.cell_bits}, " bits are not known");
  }
  validate_name("layout", d.layout);
  validate_name("hasher", d.hashing.hasher);
  validate_name("key encoding", d.hashing.key_encoding);
  check_options(d.growth);
  check_options(d.window);
  for (const slice_descriptor& slice : d.slices) check_geometry(slice.shape, d.cell_bits);
  const bool defers_erases = d.kind == filter_kind::scalable && d.cell_bits != 1;
  if (!d.pending_erases.empty() && !defers_erases) {
    fail<format_error>("pending erases in a ", kind_name(d), " filter");
  }
  if (!std::is_sorted(d.pending_erases.begin(), d.pending_erases.end())) {
    fail<format_error>("the pending erases are out of order");
  }
  switch (d.kind) {
    case filter_kind::fixed:
      return validate_fixed(d);
    case filter_kind::scalable:
      return validate_chain(d);
    case filter_kind::window:
      validate_chain(d);
      return validate_window(d);
  }
  fail<format_error>("filter kind ", static_cast<unsigned>(d.kind), " is not known");
}

bool refines(std::uint64_t fingerprint, std::uint64_t earlier) {
  return static_cast<std::uint8_t>(fingerprint) == detail::refined_mark && earlier % 2 == 1 &&
         fingerprint >> 32 == earlier >> 32;
}

bool fingerprints_agree(const hash_identity& a, const hash_identity& b) {
  const bool ours = a.hasher == "bloomery-1";  // Another hasher's fingerprints have no known form.
  return a.fingerprint == b.fingerprint ||
         (ours && (refines(a.fingerprint, b.fingerprint) || refines(b.fingerprint, a.fingerprint)));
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

std::string kind_name(const descriptor& description) {
  std::string name;
  if (description.kind == filter_kind::scalable) name = "scalable ";
  if (description.kind == filter_kind::window) name = "window ";
  name += description.layout;
  if (description.cell_bits != 1) name += " counting";
  return name == "classic" ? "standard" : name;
}

void validate(const descriptor& description) {
  try {
    validate_fields(description);
  } catch (const std::logic_error& bad_field) {
    fail<format_error>("the descriptor is not valid: ", bad_field.what());
  }
}

void check_opens_as(const descriptor& stored, const descriptor& wanted) {
  if (stored.kind != wanted.kind || stored.layout != wanted.layout ||
      stored.cell_bits != wanted.cell_bits) {
    fail<format_error>("the stored filter is a ", kind_name(stored), " filter, not a ",
                       kind_name(wanted), " filter");
  }
  const hash_identity& theirs = stored.hashing;
  const hash_identity& ours = wanted.hashing;
  if (theirs.hasher != ours.hasher) {
    fail<format_error>("the stored filter uses the hasher ", theirs.hasher, ", not ", ours.hasher);
  }
  if (theirs.key_encoding != ours.key_encoding) {
    fail<format_error>("the stored filter has ", theirs.key_encoding, " keys, not ",
                       ours.key_encoding, " keys");
  }
  if (ours.fingerprint != 0 && !fingerprints_agree(ours, theirs)) {
    fail<format_error>(
        "the stored filter's keys went through another boost::hash (fingerprint ",
        theirs.fingerprint, ", here ", ours.fingerprint,
        "): rebuild it, or declare key_traits<Key>::stable if hash_value does not depend on Boost");
  }
}

}  // namespace bloomery

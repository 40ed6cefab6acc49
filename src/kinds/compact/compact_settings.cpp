// Validating the settings of a compact filter, and converting them to and from a descriptor.
#include "bloomery/detail/compact/compact_settings.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "bloomery/detail/fields.hpp"
#include "bloomery/error.hpp"
#include "sizing.hpp"

namespace bloomery::detail {
namespace {

/// A value of the last byte of a descriptor's parameters, and its meaning.
struct stored_form {
  std::uint8_t value;
  compact_sections sections;
  optimize_for goal;
  compact_mode mode = compact_mode::counting;
};

constexpr std::array<stored_form, 10> stored_forms{{
    {1, compact_sections::tables, optimize_for::memory},
    {2, compact_sections::tables, optimize_for::speed},
    {3, compact_sections::entry_array, optimize_for::memory},
    {4, compact_sections::entry_array, optimize_for::speed},
    {0, compact_sections::regions, optimize_for::memory},
    {6, compact_sections::regions, optimize_for::memory},
    {9, compact_sections::tables, optimize_for::memory, compact_mode::digest_set},
    {10, compact_sections::tables, optimize_for::speed, compact_mode::digest_set},
    {11, compact_sections::entry_array, optimize_for::memory, compact_mode::digest_set},
    {12, compact_sections::entry_array, optimize_for::speed, compact_mode::digest_set},
}};

[[noreturn]] void fail_parameters() {
  fail<format_error>("the parameters are not those of a compact filter");
}

stored_form stored_form_of(std::uint8_t value) {
  const auto match = std::ranges::find(stored_forms, value, &stored_form::value);
  if (match == stored_forms.end()) fail_parameters();
  return *match;
}

}  // namespace

compact_settings compact_settings::of(std::uint64_t first_capacity, double error_rate,
                                      optimize_for goal, const growth_options& growth) {
  first_capacity = checked_capacity(first_capacity, error_rate);
  compact::check_capacity_and_rate(first_capacity, error_rate);
  check_goal(goal);
  if (growth != growth_options{.max_bytes = growth.max_bytes}) {
    fail<std::invalid_argument>("of the growth options, a compact filter takes only max_bytes");
  }
  return {first_capacity, error_rate, growth.max_bytes, goal};
}

compact_settings compact_settings::of(const descriptor& stored) {
  check_stored_fields(
      [&] { compact::check_capacity_and_rate(stored.capacity, stored.error_rate); });
  field_reader fields(stored.parameters);
  compact_settings settings{stored.capacity, stored.error_rate, fields.take<std::uint64_t>()};
  settings.reserved = fields.take<std::uint64_t>();
  const stored_form form = stored_form_of(fields.take<std::uint8_t>());
  settings.goal = form.goal;
  settings.mode = form.mode;
  if (!fields.rest().empty()) fail_parameters();
  return settings;
}

compact_sections compact_settings::sections_of(const descriptor& stored) {
  return stored_form_of(std::to_integer<std::uint8_t>(stored.parameters.back())).sections;
}

void compact_settings::describe(descriptor& result, compact_sections sections) const {
  result.capacity = first_capacity;
  result.error_rate = error_rate;
  result.parameters.clear();
  result.parameters.reserve(2 * sizeof(word) + 1);
  append_field(result.parameters, max_bytes);
  append_field(result.parameters, reserved);
  const auto is_ours = [&](stored_form form) {
    return form.sections == sections && form.goal == goal && form.mode == mode;
  };
  append_field(result.parameters, std::ranges::find_if(stored_forms, is_ours)->value);
}

void compact_settings::check_goal(optimize_for value) {
  if (value == optimize_for::memory || value == optimize_for::speed) return;
  fail<std::invalid_argument>("optimize_for is memory or speed, not ", static_cast<int>(value));
}

void compact_settings::check_cap() const {
  compact::check_reserved_memory(*this, {.uses_heap = false, .enforces_cap = true});
}

void compact_settings::check_heap() const {
  compact::check_reserved_memory(*this, {.uses_heap = true, .enforces_cap = false});
}

}  // namespace bloomery::detail

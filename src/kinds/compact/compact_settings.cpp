// Validating the settings of a compact filter, and converting them to and from a descriptor.
#include "bloomery/detail/compact/compact_settings.hpp"

#include <stdexcept>

#include "bloomery/detail/fields.hpp"
#include "bloomery/error.hpp"
#include "sizing.hpp"

namespace bloomery::detail {
namespace {

/// The values of the last byte of a descriptor's parameters.
constexpr std::uint8_t tables_for_memory = 1;
constexpr std::uint8_t tables_for_speed = 2;

/// Tells whether the last byte has one of the two values that release 1.1 wrote. That release
/// stored *regions*, an older data structure, in place of tables.
bool means_regions(std::uint8_t form) { return form == 0 || form == 6; }

}  // namespace

compact_settings compact_settings::of(const descriptor& stored) {
  check_stored_fields(
      [&] { compact::check_capacity_and_rate(stored.capacity, stored.error_rate); });
  field_reader fields(stored.parameters);
  compact_settings settings{
      stored.capacity, stored.error_rate, {.max_bytes = fields.take<std::uint64_t>()}};
  settings.reserved = fields.take<std::uint64_t>();
  const auto form = fields.take<std::uint8_t>();
  if (!fields.rest().empty() ||
      (form != tables_for_memory && form != tables_for_speed && !means_regions(form))) {
    fail<format_error>("the parameters are not those of a compact filter");
  }
  if (form == tables_for_speed) settings.goal = optimize_for::speed;
  return settings;
}

bool compact_settings::has_legacy_regions(const descriptor& stored) {
  return means_regions(std::to_integer<std::uint8_t>(stored.parameters.back()));
}

void compact_settings::describe(descriptor& result) const {
  result.capacity = first_capacity;
  result.error_rate = error_rate;
  append_field(result.parameters, growth.max_bytes);
  append_field(result.parameters, reserved);
  append_field(result.parameters,
               goal == optimize_for::speed ? tables_for_speed : tables_for_memory);
}

void compact_settings::check_goal(optimize_for value) {
  if (value == optimize_for::memory || value == optimize_for::speed) return;
  fail<std::invalid_argument>("optimize_for is memory or speed, not ", static_cast<int>(value));
}

void compact_settings::check_values() const {
  compact::check_capacity_and_rate(first_capacity, error_rate);
  check_goal(goal);
  if (growth != growth_options{.max_bytes = growth.max_bytes}) {
    fail<std::invalid_argument>("of the growth options, a compact filter takes only max_bytes");
  }
}

void compact_settings::check() const {
  check_values();
  compact::check_reserved_memory(*this, {.uses_heap = false, .enforces_cap = true});
}

void compact_settings::check_heap() const {
  compact::check_reserved_memory(*this, {.uses_heap = true, .enforces_cap = false});
}

}  // namespace bloomery::detail

// Sizes a static filter, and converts its settings to and from a descriptor.
#include "bloomery/detail/static/static_settings.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "../../policy/sizing.hpp"
#include "bloomery/detail/fields.hpp"
#include "bloomery/detail/static/layer.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail {

// With a thirteenth more slots than keys, about one key in 250 is bumped. Fewer slots would save
// little memory, and each bumped key costs its lookup a second cache miss.
std::uint64_t ribbons::groups_for_keys(std::uint64_t keys) noexcept {
  return std::max(min_groups, (keys + keys / 13 + 40) / slots_per_group);
}

static_settings static_settings::plan(std::uint64_t keys, double error_rate) {
  constexpr std::uint64_t max_keys = 100'000'000'000;  // Keeps a layer's `group_count` in 32 bits.
  check_error_rate(error_rate);
  if (keys > max_keys) {
    fail<std::length_error>("a capacity of ", keys, " is past a static filter's limit of ",
                            max_keys);
  }
  layout::check_rate_achievable(std::max<std::uint64_t>(keys, 1), error_rate);
  static_settings settings{.distinct_keys = keys, .error_rate = error_rate, .slot_bits = 1};
  while (settings.exact_error_rate() > error_rate) ++settings.slot_bits;
  if (keys == 0) return settings;
  // The later layers are estimated as more keys in the first.
  const std::uint64_t bumped_keys = keys / 320;
  settings.size_bytes =
      ribbons::layer_bytes(ribbons::groups_for_keys(keys + bumped_keys), settings.slot_bits);
  return settings;
}

static_settings static_settings::of(const descriptor& stored) {
  static_settings settings;
  check_stored_fields([&] { settings = plan(stored.capacity, stored.error_rate); });
  field_reader fields(stored.parameters);
  settings.slot_bits = fields.take<std::uint8_t>();
  settings.size_bytes = fields.take<std::uint64_t>();
  if (!fields.rest().empty() || !stored.slices.empty() ||
      (settings.size_bytes == 0) != (settings.distinct_keys == 0)) {
    fail<format_error>("the parameters are not valid for a static filter of ", stored.capacity,
                       " keys");
  }
  return settings;
}

void static_settings::describe(descriptor& result) const {
  result.capacity = distinct_keys;
  result.error_rate = error_rate;
  result.sections = size_bytes == 0 ? 0 : 1;
  append_field(result.parameters, static_cast<std::uint8_t>(slot_bits));
  append_field(result.parameters, size_bytes);
}

double static_settings::exact_error_rate() const noexcept {
  return std::ldexp(1.0, -static_cast<int>(slot_bits)) +
         layout::digest_floor(static_cast<double>(distinct_keys));
}

}  // namespace bloomery::detail

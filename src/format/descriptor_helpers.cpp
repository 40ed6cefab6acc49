// The names and numbers of stored kinds, the choice of format version, and other small helpers.
#include "bloomery/detail/descriptor_helpers.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <stdexcept>
#include <string>

#include "bloomery/descriptor.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail {
namespace {

/// Element i is the name of the `filter_kind` whose number is i + 1.
constexpr std::array<std::string_view, 3> numbered_kind_names{"fixed", "scalable", "window"};

}  // namespace

std::string_view stored_kind(const descriptor& description) {
  const auto number = static_cast<std::size_t>(description.kind);
  if (number > numbered_kind_names.size()) {
    fail<format_error>("filter kind ", number, " is not known");
  }
  return number == 0 ? description.own_kind : numbered_kind_names[number - 1];
}

descriptor descriptor_of_kind(std::string_view name) {
  const auto match = std::ranges::find(numbered_kind_names, name);
  if (match == numbered_kind_names.end()) {
    return {.kind = filter_kind::named, .own_kind = std::string(name)};
  }
  return {.kind = static_cast<filter_kind>(match - numbered_kind_names.begin() + 1)};
}

std::uint32_t min_format_version(const descriptor& description) noexcept {
  const bool fits_format_1 = description.kind != filter_kind::named &&
                             (description.cell_bits == 1 || description.cell_bits == 4) &&
                             description.parameters.empty() && description.sections == 0;
  return fits_format_1 ? 1 : 2;
}

bool has_counters(const descriptor& description) noexcept { return description.cell_bits > 1; }

void check_stored_fields(const std::function<void()>& check, std::string_view message_prefix) {
  try {
    check();
  } catch (const std::logic_error& error) {
    fail<format_error>(message_prefix, ": ", error.what());
  }
}

}  // namespace bloomery::detail

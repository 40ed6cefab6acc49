// One named number in a filter's report, which `bloomery info` prints.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>

namespace bloomery::detail {

/// A `double` is shown as a percentage if the name is "fill" or contains "error_rate".
struct report_field {
  std::string_view name;
  std::variant<std::uint64_t, double> value;
};

}  // namespace bloomery::detail

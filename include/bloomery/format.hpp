// `std::format` for filters and for `filter_stats`, where the standard library has it. This is a
// header of its own because <format> takes long to compile.
#pragma once

#include <version>

#include "bloomery/filter_stats.hpp"
#include "bloomery/keyed_filter.hpp"

// libc++ has `std::format` from release 17 on, but defines the standard's macro only from 19 on.
#if defined(__cpp_lib_format) || (defined(_LIBCPP_VERSION) && _LIBCPP_VERSION >= 170000)

#include <format>
#include <string_view>

/// Formats `to_string(stats)`, and takes the fill, alignment and width of a string.
template <>
struct std::formatter<bloomery::filter_stats> : std::formatter<std::string_view> {
  template <class Context>
  typename Context::iterator format(const bloomery::filter_stats& stats, Context& context) const {
    return std::formatter<std::string_view>::format(bloomery::to_string(stats), context);
  }
};

/// Formats the filter's `stats()`.
template <bloomery::detail::filter_with_stats Filter>
struct std::formatter<Filter> : std::formatter<bloomery::filter_stats> {
  template <class Context>
  typename Context::iterator format(const Filter& filter, Context& context) const {
    return std::formatter<bloomery::filter_stats>::format(filter.stats(), context);
  }
};

#endif
